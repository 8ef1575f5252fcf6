/* Fills a report from a core file, by the same steps as from a live process. */
#pragma once

#include "base/error.h"
#include "capture/capture.h"

/*
 * `descriptor` must be seekable, and stays the caller's; `path` is for the report. The result is a
 * crash if a signal killed the process, and otherwise a dump. Its frames are named.
 */
bool capture_core(int descriptor, const char *path, struct module_set *modules,
                  const struct capture_options *options, struct report *report,
                  struct error *error);
