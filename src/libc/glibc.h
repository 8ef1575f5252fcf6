/* glibc by name, for runtimes/glibc/. */
#pragma once

#include "libc/libc.h"

extern const struct libc glibc_description;
