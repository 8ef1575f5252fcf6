#include "names/meaning.h"

#include "names/packages.h"

/* glibc gives one function several names: raise, __GI_raise, __GI___assert_fail. */
static const char *without_alias_prefix(const char *function)
{
    function += strspn(function, "_");
    if (string_starts_with(function, "GI_"))
        function += strlen("GI_");
    return function + strspn(function, "_");
}

static enum part part_in_dialect(const struct dialect *dialect, const char *function)
{
    if (!function)
        return PART_NONE;
    const char *plain = without_alias_prefix(function);
    for (enum part part = 0; part < PART_COUNT; part++)
        if (name_matches_any(plain, dialect->parts[part]) ||
            (plain != function && name_matches_any(function, dialect->parts[part])))
            return part;
    return PART_NONE;
}

/* The system's libraries come without lines, so a frame that has lines is not taken for theirs. */
static const char *sign_of_dialect(const struct dialect *dialect, const struct frame *frame)
{
    bool is_system = dialect->role == ROLE_SYSTEM;
    if (frame->module && !is_system)
        return NULL;
    if (name_matches_any(frame->file, dialect->sources))
        return "its source file";
    if (frame->module && frame->file)
        return NULL;
    if (name_matches_any(frame->function, dialect->functions))
        return "its name";
    if (is_system && !frame->file && part_in_dialect(dialect, frame->function))
        return "its name, and no lines";
    return NULL;
}

static struct meaning meaning_in_dialect(const struct dialect *dialect, const struct frame *frame,
                                         const char *reason)
{
    enum part part = part_in_dialect(dialect, frame->function) ?: dialect->part;
    return (struct meaning){dialect->role, part, dialect->title, reason};
}

static struct meaning native_meaning(const struct frame *frame, enum linkage linkage)
{
    const struct dialect *owner = dialect_of_module(frame->archive ?: frame->module);
    if (owner)
        return meaning_in_dialect(owner, frame, "its module");
    if (frame->module && (linkage == LINKAGE_DYNAMIC || path_is_shared_library(frame->module)))
        return (struct meaning){0};

    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++) {
        const char *sign = sign_of_dialect(*dialect, frame);
        if (sign)
            return meaning_in_dialect(*dialect, frame, sign);
    }
    return (struct meaning){0};
}

static bool meets(const char *name, const char *const *patterns)
{
    return !patterns || name_matches_any(name, patterns);
}

static bool rule_applies(const struct frame_rule *rule, const struct frame *frame)
{
    bool in_language =
        rule->language ? rule->language == frame->language : !frame_is_managed(frame);
    return in_language && (!rule->native_method || frame->native_method) &&
           meets(frame->function, rule->functions) && meets(frame->symbol, rule->symbols) &&
           meets(frame->file, rule->files) && !name_matches_any(frame->file, rule->unless_files);
}

/* Adds what a dialect knows of code outside its modules, where nothing is known yet. */
static void apply_dialect(const struct dialect *dialect, const struct frame *frame,
                          struct meaning *meaning)
{
    if (!meaning->part && !frame_is_managed(frame) &&
        name_matches_any(frame->function, dialect->functions))
        meaning->part = part_in_dialect(dialect, frame->function);

    for (const struct frame_rule *rule = dialect->rules; rule && (rule->role || rule->part);
         rule++) {
        bool gives_role = rule->role && !meaning->role;
        bool gives_part = rule->part && !meaning->part;
        if ((!gives_role && !gives_part) || !rule_applies(rule, frame))
            continue;
        if (gives_part)
            meaning->part = rule->part;
        if (gives_role)
            *meaning = (struct meaning){rule->role, meaning->part, rule->package ?: dialect->title,
                                        "a rule for its name or file"};
    }
}

/* Generated code with no source, unless the thread stopped in it or a JIT's own map names it. */
static bool is_generated_stub(const struct frame *frame)
{
    if (frame->language != LANGUAGE_JIT || frame->file || frame->found_by == FOUND_BY_CONTEXT)
        return false;
    return !frame->function || frame->found_by == FOUND_BY_RUNTIME ||
           frame->found_by == FOUND_BY_LOG;
}

struct meaning frame_meaning(const struct frame *frame, enum linkage linkage)
{
    if (is_generated_stub(frame))
        return (struct meaning){ROLE_GLUE, PART_NONE, "generated code", "having no source"};

    struct meaning meaning = {0};
    if (!frame_is_managed(frame))
        meaning = native_meaning(frame, linkage);
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        apply_dialect(*dialect, frame, &meaning);
    return meaning;
}
