/* UTF-16, as PowerShell and Notepad write it, and UTF-32, turned into UTF-8 as they are read. */
#pragma once

#include "logs/streams/stream.h"

/* NULL if the source is in neither. It needs no byte order mark if it begins with ASCII. */
struct stream *transcode_open(struct stream *source);
