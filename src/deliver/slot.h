/*
 * A small file that holds only the latest message, as Kubernetes' termination log does. The
 * kubelet mounts that file into the container, so it is written in place and never replaced.
 */
#pragma once

#include "base/error.h"
#include "base/slice.h"

/*
 * If the path leads to a stream that this process was given to write to, as /dev/stdout does, it is
 * no such file: returns a copy of that descriptor. Otherwise returns -1.
 */
int slot_copy_stream(const char *path);

/* Takes disk space for a message while there still is some. The file, if any, stays as it is. */
void slot_reserve(const char *path, size_t size);

/* Whether a message could be written now. The file, if any, is not opened. */
bool slot_check(const char *path, struct error *error);

bool slot_write(const char *path, struct slice message, struct error *error);
