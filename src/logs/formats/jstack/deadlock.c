#include "logs/formats/jstack/deadlock.h"

#include "logs/formats/java.h"
#include "logs/parse/pattern.h"
#include "logs/parse/stack.h"

/* Each entry costs a search of all threads. Longer cycles are still found from the stacks. */
enum { ENTRY_LIMIT = 64, DEADLOCK_LIMIT = 64 };

static size_t find_or_add_waiter(struct report *report, const struct deadlock_entry *entry)
{
    vector_for_each (thread, &report->threads)
        if (string_equals(thread->name, entry->waiter) &&
            string_equals(thread->waits_for.id, entry->lock.id))
            return (size_t)(thread - report->threads.items);
    /* A thread that was notified but has not woken up looks idle in the dump. */
    vector_for_each (thread, &report->threads) {
        if (thread->handle && string_equals(thread->name, entry->waiter) &&
            !thread->waits_for.kind) {
            thread->waits_for = entry->lock;
            return (size_t)(thread - report->threads.items);
        }
    }
    struct thread *thread = log_add_thread(report);
    *thread = (struct thread){.name = entry->waiter, .waits_for = entry->lock};
    return report->threads.count - 1;
}

static bool read_entry(struct deadlock_section *section, struct report *report, struct slice line)
{
    struct deadlock_entry *entry = vector_last(&section->entries);
    struct match match;
    if (pattern_match(line, "\"%S\":%$", &match)) {
        if (section->entries.count < ENTRY_LIMIT && section->deadlock_count <= DEADLOCK_LIMIT)
            vector_push(&report->arena, &section->entries)->waiter =
                report_text(report, match.text[0]);
    } else if (pattern_match_any(line,
                                 WORDS("waiting to lock monitor %s(object %x, a %s)",
                                       "waiting to lock Monitor@%s(Object@%x, a %s)",
                                       "waiting for ownable %s %x, (a %s)"),
                                 &match)) {
        if (entry && !entry->lock.kind) {
            entry->lock = java_lock(report, slice_starts_with(line, "waiting to lock"),
                                    match.number[1], match.text[2]);
            entry->thread = find_or_add_waiter(report, entry);
            report->threads.items[entry->thread].waits_for.basis = BASIS_READ;
        }
    } else if (pattern_find(line, "which is held by \"%S\"", &match)) {
        if (entry && !entry->holder)
            entry->holder = report_text(report, match.text[0]);
    } else {
        return false;
    }
    return true;
}

/* The stacks come in the order of the entries. */
static struct thread *next_stack(struct deadlock_section *section, const struct report *report)
{
    if (section->stacks_seen >= section->entries.count)
        return NULL;
    const struct deadlock_entry *entry = &section->entries.items[section->stacks_seen++];
    struct thread *thread = entry->lock.kind ? &report->threads.items[entry->thread] : NULL;
    return thread && thread->frames.count == 0 ? thread : NULL;
}

bool deadlock_section_read(struct deadlock_section *section, struct report *report,
                           struct slice line, struct thread **thread)
{
    if (slice_starts_with(line, "Found one Java-level deadlock")) {
        deadlock_section_finish(section, report);
        section->part = DEADLOCK_ENTRIES;
        section->deadlock_count++;
        *thread = NULL;
        return true;
    }
    if (section->part == DEADLOCK_NONE)
        return false;
    if (slice_starts_with(line, "Java stack information for"))
        section->part = DEADLOCK_STACKS;
    else if (section->part == DEADLOCK_ENTRIES)
        return read_entry(section, report, line);
    else if (pattern_match(line, "\"%S\":%$", NULL))
        *thread = next_stack(section, report);
    else
        return pattern_match(line, "Found %s deadlock", NULL);
    return true;
}

/* Each entry's holder is the next entry, and the last one's is where the cycle began. */
static const struct deadlock_entry *find_holder(const struct deadlock_section *section,
                                                size_t waiter)
{
    size_t count = section->entries.count;
    for (size_t step = 1; step < count; step++) {
        const struct deadlock_entry *entry = &section->entries.items[(waiter + step) % count];
        if (entry->lock.kind && string_equals(entry->waiter, section->entries.items[waiter].holder))
            return entry;
    }
    return NULL;
}

static bool is_held(const struct report *report, const struct lock *lock)
{
    vector_for_each (thread, &report->threads)
        vector_for_each (held, &thread->holds)
            if (string_equals(held->id, lock->id))
                return true;
    return false;
}

void deadlock_section_finish(struct deadlock_section *section, struct report *report)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        const struct lock *lock = &section->entries.items[i].lock;
        const struct deadlock_entry *holder = find_holder(section, i);
        if (lock->kind && holder && !is_held(report, lock))
            java_hold(report, &report->threads.items[holder->thread], *lock);
    }
    section->entries.count = 0;
    section->stacks_seen = 0;
}
