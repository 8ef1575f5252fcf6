/* A report's title: what went wrong, and in which function. */
#pragma once

#include "diagnose/rule.h"

/* Sets the diagnosis's title and the frame that it names, unless a rule has given one. */
void give_title(struct judgement *judgement);
