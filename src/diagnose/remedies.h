/* Which of the usual remedies would work for this process. Several rules advise them. */
#pragma once

#include "diagnose/rule.h"

/* False where --guard-heap could not guard the heap: it needs glibc's malloc, linked dynamically.
 */
bool guard_would_apply(const struct judgement *judgement);

/* The setting that gives the failing thread a larger stack, in its backquotes. */
const char *say_stack_setting(const struct judgement *judgement);
