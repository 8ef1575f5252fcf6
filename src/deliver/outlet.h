/*
 * A descriptor that many forked workers write to. They take turns, so one report is never inside
 * another, and they can give up on a reader that has stopped reading. Nothing here needs a disk.
 */
#pragma once

#include "base/slice.h"

struct outlet;

/*
 * Call it before forking; the outlet lasts as long as the process. A write gives up once the
 * reader has taken nothing for `patience_ms`, or never if that is 0.
 */
struct outlet *outlet_share(int fd, int64_t patience_ms);

/* Sets the static bytes that go before the first write; an outlet with no write stays empty. */
void outlet_set_opening(struct outlet *outlet, struct slice opening);

/* Leaves the cause of a failure in errno. */
bool outlet_write(struct outlet *outlet, struct slice bytes);

/*
 * Writes what a descriptor will take by a deadline, without changing its flags, which belong to
 * whoever else has it open. Returns how much that was, or -1.
 */
ssize_t write_some(int fd, struct slice bytes, int64_t deadline);
