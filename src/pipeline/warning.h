/*
 * A report of a death that is only foreseen, for when inquest may die in the same instant. It goes
 * only to the places from which it can be taken back: --save, and a --termination-log that is a
 * file. At most one stands at a time.
 */
#pragma once

#include "pipeline/publish.h"

/* Call it before forking. What it returns is shared with the workers, and is never freed. */
struct warning *warning_open(const struct publisher *publisher);

/* Prepares a report, and puts it in the place of the warning that stands. */
void warning_post(struct warning *warning, struct report *report);
bool warning_stands(const struct warning *warning);

/* Leaves both places as they would be without it. */
void warning_withdraw(struct warning *warning);
