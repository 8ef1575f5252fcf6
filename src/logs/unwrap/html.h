/*
 * Logs that were saved from a web page, or pasted with HTML's tags or entities. Plain logs are full
 * of angle brackets too, as in `Vec<code>::at` and `0x404040 <table>`, so a line has to show that
 * it is markup before anything is taken out of it.
 */
#pragma once

#include "base/buffer.h"

/* Adds the line without tags and entities. False, with nothing added, if it is not markup. */
bool html_undo(struct slice line, struct buffer *out);
