#include "runtimes/hotspot/stream.h"

enum { LONGEST_NUMBER = 5, BITS_PER_BYTE = 6, FIRST_CONTINUING_BYTE = 192 };

uint8_t vm_stream_byte(struct vm_stream *stream)
{
    uint8_t byte = 0;
    if (stream->failed || stream->position >= stream->end ||
        !target_read(stream->target, stream->position++, &byte, sizeof byte))
        stream->failed = true;
    return byte;
}

uint32_t vm_stream_unsigned(struct vm_stream *stream)
{
    uint32_t sum = 0;
    for (unsigned i = 0; i < LONGEST_NUMBER; i++) {
        uint32_t byte = vm_stream_byte(stream);
        sum += (byte - stream->excludes_zero) << (i * BITS_PER_BYTE);
        if (byte < FIRST_CONTINUING_BYTE)
            break;
    }
    return stream->failed ? 0 : sum;
}

int32_t vm_stream_signed(struct vm_stream *stream)
{
    uint32_t zigzag = vm_stream_unsigned(stream);
    return (int32_t)((zigzag >> 1) ^ -(zigzag & 1));
}
