#include "report/verdict.h"

void report_derive_from_diagnosis(struct report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    if (report->kind == KIND_DUMP && diagnosis->cause != CAUSE_UNKNOWN &&
        diagnosis->confidence >= CONFIDENCE_LIKELY) {
        report->kind = KIND_HANG;
        report->kind_derived = true;
    }
    vector_for_each (index, &diagnosis->deadlocked) {
        struct thread *thread = &report->threads.items[*index];
        if (!thread->failing)
            thread->failing = thread->failing_derived = true;
    }
}

void report_forget_diagnosis(struct report *report)
{
    report->diagnosis = (struct diagnosis){0};
    if (report->kind_derived && report->kind == KIND_HANG)
        report->kind = KIND_DUMP;
    report->kind_derived = false;
    vector_for_each (thread, &report->threads)
        if (thread->failing_derived)
            thread->failing = thread->failing_derived = false;
}
