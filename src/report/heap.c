#include "report/heap.h"

#include "report/fields.h"

static const struct field heap_fields[] = {
    FIELD(heap, allocator, TEXT, "The allocator that the process uses."),
};
const struct record heap_record = RECORD(heap);
