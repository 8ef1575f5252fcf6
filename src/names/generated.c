#include "names/generated.h"

#include "base/buffer.h"
#include "base/cstring.h"

/* Takes a name that follows its length, as both spell them: "6lookup". */
static bool take_counted(struct slice *text, struct slice *name)
{
    struct slice rest = *text;
    uint64_t length;
    if (!slice_take_decimal(&rest, &length) || length == 0 || length > rest.size)
        return false;
    *name = slice_head(rest, length);
    *text = slice_from(rest, length);
    return true;
}

static bool is_class_name(struct slice name)
{
    slice_skip(&name, "_");
    return slice_at(name, 0) >= 'A' && slice_at(name, 0) <= 'Z';
}

/* What stands between Cython's last scope and the function's name. */
enum counter { COUNTER_NONE, COUNTER_ALWAYS, COUNTER_EVEN_UNLESS_ZERO };

/* "4load_rows" is either `rows` in the scope `load`, or `load_rows` with the counter 4. */
static bool is_scope(struct slice name, struct slice rest, enum counter counter,
                     struct slice module)
{
    if (counter == COUNTER_NONE || char_is_digit(slice_at(rest, 0)))
        return true;
    return counter == COUNTER_EVEN_UNLESS_ZERO &&
           (name.size % 2 == 1 || is_class_name(name) || slice_equals(name, module));
}

const char *name_cython(struct arena *arena, const char *function, const char *module)
{
    struct slice rest = slice_before(slice_of(function), ".");
    if (slice_starts_with(rest, "__pyx_pymod_exec_"))
        return "<module>";
    if (slice_skip(&rest, "__pyx_fuse_")) /* one of a function's versions, for some types */
        rest = slice_from(rest, slice_find(rest, "__pyx_"));

    enum counter counter = COUNTER_NONE;
    if (slice_skip(&rest, "__pyx_pw_") || slice_skip(&rest, "__pyx_gb_"))
        counter = COUNTER_ALWAYS;
    else if (slice_skip(&rest, "__pyx_pf_"))
        counter = COUNTER_EVEN_UNLESS_ZERO;
    else if (!slice_skip(&rest, "__pyx_f_"))
        return NULL;

    struct slice name;
    if (!take_counted(&rest, &name) || !slice_skip(&rest, "_"))
        return NULL;
    struct slice own_module = slice_before(slice_of(path_basename(module)), ".");
    AUTO_BUFFER struct buffer text = {0};
    for (struct slice after = rest; take_counted(&after, &name) && slice_skip(&after, "_") &&
                                    after.size > 0 && is_scope(name, after, counter, own_module);) {
        rest = after;
        if (is_class_name(name) && !slice_equals(name, own_module))
            buffer_format(&text, "%.*s.", SLICE_ARGUMENTS(name));
    }
    slice_take_while(&rest, char_is_digit);
    buffer_add_slice(&text, rest);
    return rest.size ? arena_slice(arena, buffer_slice(&text)) : NULL;
}

/* numba mangles as C++ does, and tags each function with its version: "B2v1". */
const char *name_numba(struct arena *arena, struct slice symbol)
{
    struct slice rest = slice_from(symbol, slice_find(symbol, "_ZN")), name = {0}, tag;
    uint64_t version;
    if (!slice_skip(&rest, "_ZN"))
        return NULL;
    for (struct slice scope; take_counted(&rest, &scope);)
        name = scope;
    if (!slice_skip(&rest, "B") || !take_counted(&rest, &tag) || !slice_skip(&tag, "v") ||
        !slice_take_decimal(&tag, &version) || tag.size > 0 || !slice_starts_with(rest, "B"))
        return NULL;
    /* The body of a parallel loop is named after its address, which differs in each run. */
    if (slice_contains(name, "numba_parfor_gufunc"))
        return "<parallel loop>";
    return slice_is(name, "_3clambda_3e") ? "<lambda>" : arena_slice(arena, name);
}
