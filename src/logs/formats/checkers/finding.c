#include "logs/formats/checkers/finding.h"

#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"
#include "names/roles.h"

struct thread *finding_thread(struct report *report, enum finding_stack stack)
{
    size_t index = stack == STACK_EARLIER_ACCESS;
    while (report->threads.count <= index)
        log_add_thread(report);
    report->threads.items[0].failing = true;
    return &report->threads.items[index];
}

bool finding_read_heading(const struct stack_heading *headings, struct slice line,
                          enum finding_stack *stack)
{
    for (; headings->pattern; headings++) {
        if (pattern_find(line, headings->pattern, NULL)) {
            *stack = headings->stack;
            return true;
        }
    }
    return false;
}

void finding_add_frame(struct report *report, enum finding_stack stack, struct frame frame)
{
    if (stack == STACK_FREED)
        log_add_heap_frame(report, &report->heap.block.freed, frame);
    else if (stack == STACK_ALLOCATED)
        log_add_heap_frame(report, &report->heap.block.allocated, frame);
    else if (stack != STACK_IGNORED)
        log_add_frame(report, finding_thread(report, stack), frame);
}

void finding_doubt_jumper(struct report *report)
{
    struct thread *thread = report_failing_thread(report);
    if (report->fault.access == ACCESS_EXECUTE && thread && thread->frames.count > 1)
        thread->frames.items[1].found_by = FOUND_BY_SCAN;
}

static const struct frame *failing_frame(const struct report *report)
{
    const struct thread *thread = report_failing_thread(report);
    return thread ? thread_blamed_frame(thread) ?: thread_top_frame(thread) : NULL;
}

bool findings_share_place(const struct report *earlier, const struct report *later)
{
    const struct frame *a = failing_frame(earlier), *b = failing_frame(later);
    if (!a || !b)
        return false;
    if (a->line && b->line)
        return a->line == b->line && string_equals(path_basename(a->file), path_basename(b->file));
    return a->address.known && a->address.value == b->address.value;
}

bool finding_is_mere_abort(const struct report *report)
{
    return report->kind == KIND_CRASH && report->defect.checker && !report->defect.type &&
           (string_equals(report->signal.name, "SIGABRT") ||
            string_equals(report->defect.description, "deadly signal"));
}
