/* Files of inquest's own reports: JSON Lines as it writes them, or indented, or in an array. */
#pragma once

#include "logs/scan.h"

/* Whether a file that begins so is one. */
bool saved_detect(struct slice head);

/* Reads one report at a time. A damaged one gets a warning, and the rest are still read. */
void saved_read(struct stream *stream, const struct scan_listener *listener);
