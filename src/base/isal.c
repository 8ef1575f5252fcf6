#include "base/isal.h"

#ifdef INQUEST_WITHOUT_ISAL

static void *allocate_within(void *opaque, unsigned count, unsigned size)
{
    struct inflate_state *state = opaque;
    size_t start = roundup(state->used, _Alignof(max_align_t));
    state->used = start + (size_t)count * size;
    return state->used <= sizeof state->memory ? state->memory + start : NULL;
}

static void free_nothing(UNUSED void *opaque, UNUSED void *block)
{
}

void isal_inflate_init(struct inflate_state *state)
{
    memset(state, 0, offsetof(struct inflate_state, memory));
    state->zlib = (z_stream){.zalloc = allocate_within, .zfree = free_nothing, .opaque = state};
}

int isal_inflate(struct inflate_state *state)
{
    z_stream *zlib = &state->zlib;
    /* The caller chooses the wrapping only after isal_inflate_init(). */
    if (!zlib->state && inflateInit2(zlib, state->crc_flag) != Z_OK)
        return ISAL_INVALID_BLOCK;

    zlib->next_in = state->next_in;
    zlib->avail_in = state->avail_in;
    zlib->next_out = state->next_out;
    zlib->avail_out = state->avail_out;
    int status = inflate(zlib, Z_NO_FLUSH);
    state->next_in = zlib->next_in;
    state->avail_in = zlib->avail_in;
    state->next_out = zlib->next_out;
    state->avail_out = zlib->avail_out;

    state->block_state = status == Z_STREAM_END ? ISAL_BLOCK_FINISH : ISAL_BLOCK_NEW_HDR;
    bool sound = status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
    return sound ? ISAL_DECOMP_OK : ISAL_INVALID_BLOCK;
}

#endif
