/*
 * A runtime prints why it gives up, and keeps no copy. But the message is nearly always a literal,
 * whose address the caller loads just before the call.
 */
#include "capture/boundary/boundary.h"
#include "names/interface.h"
#include "target/references.h"

enum { DEEPEST_CALL = 12, ARGUMENT_SETUP = 40, LONGEST_MESSAGE = 400 };

static bool gives_up(const struct native_frame *frame)
{
    const struct dialect *dialect = frame->module ? dialect_of_module(frame->module->path) : NULL;
    const char *const *functions = dialect_interface(dialect)->fatal_errors;
    return functions && name_matches_any(native_frame_symbol(frame), functions);
}

/* Not a function's name, nor a format whose arguments are gone. */
static const char *read_message(struct target *target, uint64_t address, struct arena *arena)
{
    const struct target_mapping *mapping = target_mapping_at(target, address);
    const char *text = target_string(target, address, LONGEST_MESSAGE, arena);
    struct slice rest = slice_of(text);
    slice_take_while(&rest, char_is_printable);
    bool is_sentence = rest.size == 0 && string_contains(text, " ") && !string_contains(text, "%");
    return mapping && !mapping->writable && is_sentence ? text : NULL;
}

void fatal_error_examine(const struct crash *crash)
{
    const struct native_frame *caller = NULL;
    for (const struct native_frame *frame = crash->top;
         frame + 1 < crash->end && frame - crash->top < DEEPEST_CALL; frame++)
        if (gives_up(frame))
            caller = frame + 1;
    if (!caller)
        return;

    AUTO_ARENA struct arena scratch = {0};
    AUTO_VECTOR address_list references =
        target_references_before(crash->target, caller->pc, ARGUMENT_SETUP);
    vector_for_each (address, &references) {
        /* An earlier call of the same function has a message of its own. */
        if (address > references.items && *address == references.items[0])
            return;
        const char *message = read_message(crash->target, *address, &scratch);
        if (message) {
            report_add_message(crash->report, MESSAGE_FATAL, slice_of(message));
            return;
        }
    }
}
