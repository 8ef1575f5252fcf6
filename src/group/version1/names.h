/*
 * What version 1 knew of names. The fingerprints that users have stored depend on every word, so
 * nothing here may be mended or added to, and none of it is shared with names/.
 */
#pragma once

#include "report/frame.h"

enum v1_role { V1_USER, V1_SYSTEM, V1_RUNTIME, V1_GLUE };

enum v1_role v1_role(const struct frame *frame);
bool v1_is_managed(const struct frame *frame);
/* The way to abort, the allocator, and the start of a thread. */
bool v1_is_machinery(const struct frame *frame);
/* A standard library's templates and managed methods. */
bool v1_is_library_code(const struct frame *frame);
