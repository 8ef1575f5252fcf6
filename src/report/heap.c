#include "report/heap.h"

#include "report/fields.h"

static const char *const damage_names[] = {
    [HEAP_OVERRUN] = "overrun",
    [HEAP_UNDERRUN] = "underrun",
    [HEAP_WRITE_AFTER_FREE] = "write-after-free",
    [HEAP_READ_AFTER_FREE] = "read-after-free",
    [HEAP_DOUBLE_FREE] = "double-free",
    [HEAP_INVALID_FREE] = "invalid-free",
};

static const char *const allocator_names[] = {
    [ALLOCATOR_LIBC] = "libc",
    [ALLOCATOR_GUARD] = "guard",
    [ALLOCATOR_OTHER] = "other",
};

static const struct field heap_call_fields[] = {
    FIELD(heap_call, thread, INTEGER, "The id of the thread that made the call."),
    FIELD(heap_call, frames, RECORDS, "The innermost native frames.", .record = &frame_record),
};
static const struct record heap_call_record = RECORD(heap_call);

static const struct field heap_block_fields[] = {
    FIELD(heap_block, address, ADDRESS, "What malloc returned."),
    FIELD(heap_block, size, NUMBER, "Its size: exact from the guard, otherwise rounded up."),
    FIELD(heap_block, allocated, RECORD, "Where it was allocated.", .record = &heap_call_record),
    FIELD(heap_block, freed, RECORD, "Where it was freed.", .record = &heap_call_record),
};
static const struct record heap_block_record = RECORD(heap_block);

static const struct field heap_fields[] = {
    FIELD(heap, allocator, TEXT, "glibc, musl, guard, or the library of another allocator."),
    FIELD(heap, allocator_type, CHOICE, "Which it is, for programs.", CHOICES(allocator_names)),
    FIELD(heap, damage, CHOICE, "What was done to it.", CHOICES(damage_names)),
    FIELD(heap, block, RECORD, "The block that was overrun or freed.",
          .record = &heap_block_record),
    FIELD(heap, address, ADDRESS, "The bad access, or the first damaged word."),
    FIELD(heap, field, TEXT, "glibc's name for that word."),
    FIELD(heap, expected, ADDRESS, "What it should hold."),
    FIELD(heap, found, ADDRESS, "What it does hold."),
    FIELD(heap, points_into, TEXT, "Where that points, if it is a pointer into a module."),
    FIELD(heap, repeats, INTEGER, "How many words in a row hold it."),
    FIELD(heap, blocks_checked, NUMBER, "How many blocks were walked, or guarded."),
    FIELD(heap, blocks_skipped, NUMBER, "How many the guard left out to stay within its budget."),
    FIELD(heap, incomplete, FLAG, "The walk did not cover the whole heap."),
    FIELD(heap, faulted, FLAG, "The allocator faulted on its own records of the heap."),
    FIELD(heap, check_failed, FLAG, "It did so on purpose, since one of its checks failed."),
};
const struct record heap_record = RECORD(heap);
