/* The loader gave a library another symbol, or another library, than the one it came with. */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "names/names.h"
#include "names/roles.h"

static bool is_whole(const struct mislink *mislink)
{
    return mislink->name && mislink->user && mislink->chosen && mislink->meant;
}

/* "libz" for libz.so.1.3, and for the libz-1a2b3c4d.so.1 of a wheel. */
static struct slice library_stem(const char *path)
{
    struct slice name = slice_before(slice_of(path_basename(path)), ".");
    struct slice suffix = slice_from(name, slice_find_last(name, "-"));
    struct slice stem = slice_head(name, name.size - suffix.size);
    slice_skip(&suffix, "-");
    slice_take_while(&suffix, char_is_hex);
    return suffix.size == 0 ? stem : name;
}

static bool are_copies(const char *one, const char *other)
{
    const struct dialect *dialect = dialect_of_module(one);
    return slice_equals(library_stem(one), library_stem(other)) ||
           (dialect_interface(dialect)->sole_copies && dialect == dialect_of_module(other));
}

/* Two files of one name need their folders. */
static const char *say_file(const struct judgement *judgement, const char *path, const char *other)
{
    return string_equals(path_basename(path), path_basename(other)) ? say_path(judgement, path)
                                                                    : path_basename(path);
}

static const char *say_why_symbol_won(const struct judgement *judgement,
                                      const struct mislink *symbol, const char *chosen)
{
    switch (symbol->precedence) {
    case PRECEDENCE_PRELOAD:
        return say(judgement, "LD_PRELOAD puts %s first", chosen);
    case PRECEDENCE_PROGRAM:
        return "the program's own symbols come first";
    case PRECEDENCE_LINK_ORDER:
        return say(judgement, "%s comes first among the libraries of %s", chosen,
                   path_basename(symbol->chosen_by) ?: "the program");
    default:
        return say(judgement, "%s was loaded first and globally", chosen);
    }
}

static const char *say_clash_fix(const struct judgement *judgement, const struct mislink *symbol,
                                 const char *chosen)
{
    const char *user = path_basename(symbol->user);
    const char *relink =
        string_equals(symbol->user, symbol->meant)
            ? say(judgement, "link %s with `-Wl,-Bsymbolic` or `-fvisibility=hidden`", user)
            : say(judgement, "load %s with RTLD_DEEPBIND", user);
    if (symbol->precedence == PRECEDENCE_PRELOAD)
        return say(judgement, "Take %s out of LD_PRELOAD, or %s.", chosen, relink);
    if (symbol->precedence == PRECEDENCE_LOADED_FIRST)
        return say(judgement, "Load %s without RTLD_GLOBAL, or %s.", chosen, relink);
    return say(judgement, "Rename or hide one of the two, or %s.", relink);
}

/* A preloaded library, or the user's own program, may well override a function on purpose. */
static bool is_accident(const struct mislink *symbol)
{
    return symbol->precedence != PRECEDENCE_PRELOAD &&
           (symbol->precedence != PRECEDENCE_PROGRAM ||
            module_role(symbol->chosen) == ROLE_RUNTIME);
}

static bool blame_second_destruction(struct judgement *judgement, const struct mislink *symbol,
                                     const char *name, struct finding *finding)
{
    const char *chosen = say_file(judgement, symbol->chosen, symbol->user);
    const char *user = say_file(judgement, symbol->user, symbol->chosen);
    *finding = (struct finding){
        .root_cause = are_copies(symbol->chosen, symbol->user) ? ROOT_CAUSE_DUPLICATE_LIBRARY
                                                               : ROOT_CAUSE_SYMBOL_CLASH,
        .confidence = CONFIDENCE_LIKELY,
        .title = say(judgement, "%s was destroyed twice, by %s and %s", name, chosen, user),
        .summary = say(judgement,
                       "%s and %s both define %s, and so each runs its destructor at exit. Both "
                       "were bound to the one in the former: %s.",
                       chosen, user, name, say_why_symbol_won(judgement, symbol, chosen)),
        .fix = "Link the code that defines it into one shared library only, or hide each copy "
               "with `-fvisibility=hidden` or `-Wl,--exclude-libs,ALL`.",
    };
    return true;
}

bool symbol_clash_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct mislink *symbol = &judgement->report->boundary.symbol;
    if (!is_own_crash(judgement) || !is_whole(symbol) || !symbol->involvement ||
        (symbol->weak && symbol->involvement != INVOLVEMENT_CALL))
        return false;

    const char *name =
        name_native(&judgement->report->arena, slice_of(symbol->name)) ?: symbol->name;
    if (symbol->involvement == INVOLVEMENT_DESTRUCTION)
        return blame_second_destruction(judgement, symbol, name, finding);
    const char *chosen = say_file(judgement, symbol->chosen, symbol->meant);
    const char *meant = say_file(judgement, symbol->meant, symbol->chosen);
    const char *user = say_file(judgement, symbol->user, symbol->chosen);
    bool copies = are_copies(symbol->chosen, symbol->meant);
    bool proved = symbol->involvement == INVOLVEMENT_CALL && symbol->basis == BASIS_READ &&
                  !symbol->weak && string_equals(symbol->user, symbol->meant) &&
                  is_accident(symbol);
    if (symbol->other_symbols > 0)
        add_evidence(judgement, "So did %s.",
                     text_count((uint64_t)symbol->other_symbols, "other symbol").text);
    *finding = (struct finding){
        .root_cause = copies ? ROOT_CAUSE_DUPLICATE_LIBRARY : ROOT_CAUSE_SYMBOL_CLASH,
        .confidence = proved ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "%s's %s %s went to %s", user,
                     symbol->involvement == INVOLVEMENT_CALL ? "call to" : "use of", name, chosen),
        .summary = say(judgement, "%s and %s%s both define %s. It was bound to the former: %s.",
                       chosen, meant, copies ? " are two copies of one library, and" : "", name,
                       say_why_symbol_won(judgement, symbol, chosen)),
        .fix = say_clash_fix(judgement, symbol, chosen),
        .fallback =
            copies ? "Better, build all that uses this library against one version of it." : NULL,
    };
    return true;
}

void symbol_clash_advice(struct judgement *judgement)
{
    const struct mislink *symbol = &judgement->report->boundary.symbol;
    if (is_whole(symbol) && !symbol->weak)
        add_evidence(judgement,
                     "%s's %s is bound to %s, and not to the one in %s. This stack does not show "
                     "that it matters, but an earlier call may have gone there.",
                     path_basename(symbol->user), symbol->name, path_basename(symbol->chosen),
                     path_basename(symbol->meant));
}

static const char *say_why_file_won(const struct judgement *judgement,
                                    const struct mislink *library)
{
    if (library->precedence == PRECEDENCE_PRELOAD)
        return "LD_PRELOAD names it";
    if (library->precedence == PRECEDENCE_LIBRARY_PATH)
        return say(judgement, "LD_LIBRARY_PATH has %s", library->chosen_by ?: "its folder");
    if (library->chosen_by)
        return say(judgement, "it had been loaded already, for %s",
                   path_basename(library->chosen_by));
    return "a library of that name had been loaded already";
}

static const char *say_place_fix(const struct judgement *judgement, const struct mislink *library)
{
    const char *user = path_basename(library->user);
    if (library->precedence == PRECEDENCE_PRELOAD)
        return say(judgement, "Take %s out of LD_PRELOAD.", library->name);
    if (library->precedence == PRECEDENCE_LIBRARY_PATH)
        return say(judgement,
                   "Take %s out of LD_LIBRARY_PATH, or link %s with `-Wl,--disable-new-dtags` so "
                   "that its own path comes first.",
                   library->chosen_by ?: "that folder", user);
    return say(judgement, "Use one version of %s for all, or give %s's copy a soname of its own.",
               library->name, user);
}

bool wrong_library_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct mislink *library = &judgement->report->boundary.library;
    if (!is_own_crash(judgement) || !is_whole(library) || !library->involvement)
        return false;
    const char *user = path_basename(library->user);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_WRONG_LIBRARY,
        .confidence = CONFIDENCE_LIKELY,
        .title = say(judgement, "%s got the wrong %s", user, library->name),
        .summary =
            say(judgement, "%s comes with %s. The loader took another build, %s, because %s.", user,
                say_path(judgement, library->meant), say_path(judgement, library->chosen),
                say_why_file_won(judgement, library)),
        .fix = say_place_fix(judgement, library),
    };
    return true;
}

static string_list find_copies(const struct judgement *judgement, const struct dialect *dialect)
{
    string_list copies = {0};
    vector_for_each (module, &judgement->report->modules)
        if (name_matches_any(path_basename(module->path), dialect_interface(dialect)->sole_copies))
            vector_append(&judgement->report->arena, &copies, say_path(judgement, module->path));
    return copies;
}

bool second_copy_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct frame *failed = thread_blamed_frame(judgement->thread);
    const struct dialect *complainer = find_complaint(judgement, ROOT_CAUSE_DUPLICATE_LIBRARY);
    const struct dialect *dialect = complainer ?: failed ? dialect_of_frame(failed) : NULL;
    if (!is_own_crash(judgement) || !dialect)
        return false;
    string_list copies = find_copies(judgement, dialect);
    if (!complainer && (copies.count < 2 || !name_matches_any(frame_file_name(failed),
                                                              dialect->interface->sole_copies)))
        return false;

    AUTO_BUFFER struct buffer files = {0};
    text_add_list(&files, &copies, copies.count);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_DUPLICATE_LIBRARY,
        .confidence = complainer ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "Two copies of %s are loaded", dialect->title),
        .summary =
            say(judgement, "%s can be in a process only once, and here it is there twice%s%s.",
                dialect->title, copies.count > 1 ? ": as " : "",
                copies.count > 1 ? buffer_string(&files) : ""),
        .fix = dialect_fix(dialect, ROOT_CAUSE_DUPLICATE_LIBRARY),
    };
    return true;
}
