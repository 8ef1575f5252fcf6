/*
 * HotSpot packs line tables, inlining records and field lists into streams of variable-length
 * numbers, in a coding that it calls UNSIGNED5. A stream is read straight from the target; once a
 * read fails or passes the end, it stays failed and yields zeros.
 */
#pragma once

#include "target/target.h"

struct vm_stream {
    struct target *target;
    uint64_t position, end;
    bool excludes_zero; /* from JDK 20, every byte of a number is stored plus one */
    bool failed;
};

uint8_t vm_stream_byte(struct vm_stream *stream);
uint32_t vm_stream_unsigned(struct vm_stream *stream);
int32_t vm_stream_signed(struct vm_stream *stream);
