/* musl by name, for runtimes/musl/. */
#pragma once

#include "libc/libc.h"

extern const struct libc musl_description;
