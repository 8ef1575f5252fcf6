/* The libraries that dlclose() has removed, by what the dynamic loader's records left behind. */
#pragma once

#include "runtimes/crash.h"

/* Counts them, and records the one that lay at the fault's address if the heap still shows it. */
void glibc_find_unloaded(const struct crash *crash);
