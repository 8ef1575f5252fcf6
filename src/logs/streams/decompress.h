/* gzip, zstd and xz, told apart by their first bytes and unpacked as they are read. */
#pragma once

#include "logs/streams/stream.h"

/* NULL if the source is not compressed. */
struct stream *decompress_open(struct stream *source);
