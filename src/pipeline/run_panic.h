/*
 * A Rust panic that unwinds. Its report is made as it begins, and kept until it is known whether
 * the program dies of it. See supervise/run/tripwire.h.
 */
#pragma once

#include "pipeline/inspect.h"
#include "supervise/worker.h"

/* For a TRIGGER_UNWINDING. */
enum outcome panic_keep(const struct trigger *trigger, const struct holder *holder,
                        struct module_set *modules);

/* For the report of an abort at which Rust has dropped the place of the panic that led to it. */
void panic_recall_place(const struct trigger *trigger, struct report *report);

/* For a death: the report of the panic by which the process is exiting, or NULL. */
struct report *panic_take_fatal(const struct trigger *trigger, const struct holder *holder,
                                struct module_set *modules);
