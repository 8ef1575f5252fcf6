#include "target/environment.h"

#include "target/libc.h"
#include "target/proc.h"

enum { WORD = sizeof(uint64_t), MOST_VARIABLES = 4096, LONGEST_VARIABLE = 32 * KIB };

static char *value_of(struct slice variable, const char *name, struct arena *arena)
{
    return slice_skip(&variable, name) && slice_skip(&variable, "=") ? arena_slice(arena, variable)
                                                                     : NULL;
}

static char *read_from_proc(pid_t id, const char *name, struct arena *arena)
{
    char *value = NULL;
    struct slice text = proc_read(arena, id, "environ");
    for (struct slice variable; !value && slice_take_field(&text, '\0', &variable);)
        value = value_of(variable, name, arena);
    return value;
}

/* The first stack begins with argc, the arguments and a null pointer. */
static char *read_from_stack(struct target *target, const char *name, struct arena *arena)
{
    uint64_t start = target_stack_start(target);
    uint64_t variables = start + (target_u64(target, start) + 2) * WORD;
    char *value = NULL;
    for (uint64_t i = 0; start && !value && i < MOST_VARIABLES; i++) {
        uint64_t variable = target_u64(target, variables + i * WORD);
        if (!variable)
            break;
        if (string_equals(target_string(target, variable, strlen(name), arena), name))
            value = value_of(slice_of(target_string(target, variable, LONGEST_VARIABLE, arena)),
                             name, arena);
    }
    return value;
}

char *target_variable(struct target *target, const char *name, struct arena *arena)
{
    return target->proc_id ? read_from_proc(target->proc_id, name, arena)
                           : read_from_stack(target, name, arena);
}
