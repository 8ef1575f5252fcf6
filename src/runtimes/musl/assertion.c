#include "runtimes/musl/assertion.h"

#include "target/references.h"

#define FORMAT "Assertion failed: %s (%s: %s: %d)\n"

enum { FUNCTION_SIZE = 64, PRINTF_FRAME_SIZE = 256, TEXT_LIMIT = 1024, LINE_LIMIT = 1000 * 1000 };

bool musl_is_failed_assertion(struct target *target, const struct native_frame *frame)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_VECTOR address_list named = target_references_before(target, frame->pc, FUNCTION_SIZE);
    vector_for_each (address, &named)
        if (string_equals(target_string(target, *address, sizeof FORMAT, &scratch), FORMAT))
            return true;
    return false;
}

static const char *literal_at(struct target *target, uint64_t address, struct arena *arena)
{
    const struct target_mapping *mapping = target_mapping_at(target, address);
    const char *text = mapping && mapping->module && !mapping->writable
                           ? target_string(target, address, TEXT_LIMIT, arena)
                           : NULL;
    struct slice rest = slice_of(text);
    return slice_take_while(&rest, char_is_printable).size > 0 && rest.size == 0 ? text : NULL;
}

/* fprintf() saved its variable arguments in a row, where abort() has since had no reason to write.
 */
void musl_record_assertion(struct target *target, const struct native_frame *frame,
                           struct report *report)
{
    AUTO_ARENA struct arena scratch = {0};
    struct {
        uint64_t condition, file, function;
        uint32_t line;
    } saved;
    for (uint64_t slot = frame->sp - sizeof saved; frame->sp - slot < PRINTF_FRAME_SIZE;
         slot -= sizeof slot) {
        if (!target_read(target, slot, &saved, sizeof saved))
            return;
        const char *condition = literal_at(target, saved.condition, &scratch);
        const char *file = literal_at(target, saved.file, &scratch);
        const char *function = literal_at(target, saved.function, &scratch);
        if (condition && file && function && saved.line > 0 && saved.line < LINE_LIMIT) {
            const char *text =
                arena_format(&scratch, FORMAT, condition, file, function, (int)saved.line);
            report_add_message(report, MESSAGE_FATAL, slice_of(text));
            return;
        }
    }
}
