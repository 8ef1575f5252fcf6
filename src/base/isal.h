/*
 * ISA-L's inflation and CRC, for their speed (bench/bench_logs.py has zlib beside it). Debian ships
 * no static ISA-L and no sound one for arm64, so those builds get the few functions that inquest
 * uses from zlib, under the same names. With either, a state may be saved by copying it, and
 * resumed by copying it back to where it was.
 */
#pragma once

#ifndef INQUEST_WITHOUT_ISAL

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#else

#include "base/macros.h"

#include <zlib.h>

/* As zlib's window bits. */
enum { ISAL_ZLIB = MAX_WBITS, ISAL_GZIP = MAX_WBITS + 16 };
enum { ISAL_DECOMP_OK, ISAL_INVALID_BLOCK };
enum { ISAL_BLOCK_NEW_HDR, ISAL_BLOCK_FINISH };

struct inflate_state {
    uint8_t *next_in, *next_out;
    uint32_t avail_in, avail_out;
    int crc_flag, block_state;

    /* zlib allocates its window and tables from `memory`, so that a copy takes them along. */
    z_stream zlib;
    size_t used;
    _Alignas(max_align_t) char memory[48 * KIB];
};

void isal_inflate_init(struct inflate_state *state);
int isal_inflate(struct inflate_state *state);

static inline uint32_t crc32_gzip_refl(uint32_t crc, const unsigned char *bytes, uint64_t size)
{
    return (uint32_t)crc32_z(crc, bytes, size);
}

#endif
