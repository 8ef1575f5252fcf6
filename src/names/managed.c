/* The names of Java's and Julia's methods. */
#include "names/names.h"

#include "base/buffer.h"

/* "LOADER/MODULE@VERSION/", of which all but the module's slash may be missing, comes first. */
static struct slice without_loader_and_module(struct slice method)
{
    if (slice_contains(method, "//"))
        return slice_after(method, "//");
    struct slice rest = method;
    if (slice_skip_past(&rest, "@") && slice_skip_past(&rest, "/"))
        return rest;
    struct slice module = slice_before(method, "/");
    bool has_module = module.size < method.size && slice_contains(module, ".") &&
                      !char_is_digit(slice_at(method, module.size + 1));
    return has_module ? slice_after(method, "/") : method;
}

const char *name_java(struct arena *arena, struct slice method)
{
    method = without_loader_and_module(slice_trim(slice_before(method, "(")));

    /* A slash before a digit belongs to a hidden class: "Main$$Lambda/0x000076a8". */
    char *name = arena_slice(arena, method);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        if (!char_is_digit(slash[1]))
            *slash = '.';
    return *name ? name : NULL;
}

/* How system images spell the characters that a linker would refuse. */
static const struct julia_escape {
    const char *code;
    char character;
} julia_escapes[] = {
    {"YY.", '#'},   {"NOT.", '!'}, {"EQ.", '='},  {"LT.", '<'},   {"GT.", '>'},  {"SUM.", '+'},
    {"SUB.", '-'},  {"MUL.", '*'}, {"DIV.", '/'}, {"RDV.", '\\'}, {"POW.", '^'}, {"AND.", '&'},
    {"OR.", '|'},   {"TLD.", '~'}, {"COL.", ':'}, {"AT.", '@'},   {"REM.", '%'}, {"DOT.", '.'},
    {"SQT.", '\''}, {"DQT.", '"'}, {"LPR.", '('}, {"RPR.", ')'},  {"LBR.", '['}, {"RBR.", ']'},
    {"LCR.", '{'},  {"RCR.", '}'}, {"QQ.", '?'},
};

static char take_julia_character(struct slice *name)
{
    array_for_each (escape, julia_escapes)
        if (slice_skip(name, escape->code))
            return escape->character;
    char plain = name->data[0];
    *name = slice_from(*name, 1);
    return plain;
}

/* Drops "_123" or ".1" from the end, if it is there. */
static bool drop_number(struct slice *name, const char *separator)
{
    struct slice rest = *name;
    while (rest.size > 0 && char_is_digit(rest.data[rest.size - 1]))
        rest.size--;
    if (rest.size == name->size || !slice_drop_suffix(&rest, separator))
        return false;
    *name = rest;
    return true;
}

static bool skip_any(struct slice *text, const char *const *prefixes)
{
    while (*prefixes && !slice_skip(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

const char *name_julia(struct arena *arena, struct slice symbol, bool *wrapper)
{
    if (slice_at(symbol, 0) != 'j')
        return NULL;
    bool wraps = skip_any(&symbol, WORDS("jfptr_", "jlcapi_", "jlplt_", "jlcall_", "j_", "j1_"));
    if (!wraps && !skip_any(&symbol, WORDS("julia_", "japi1_", "japi3_", "jsys1_", "jsysw_")))
        return NULL;

    /* After the serial number may come that of a clone for another CPU. */
    symbol = slice_before(symbol, ".clone_");
    slice_drop_suffix(&symbol, "_gfthunk");
    drop_number(&symbol, ".");
    if (!drop_number(&symbol, "_") || symbol.size == 0)
        return NULL;

    AUTO_BUFFER struct buffer name = {0};
    while (symbol.size > 0)
        buffer_add_char(&name, take_julia_character(&symbol));
    if (wrapper)
        *wrapper = wraps;
    return arena_slice(arena, buffer_slice(&name));
}
