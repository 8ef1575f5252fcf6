/* What a word that should have been a pointer or a size looks like instead. */
#pragma once

#include "diagnose/rule.h"

/* Whether no program on the report's processor could have such an address, nor its kernel. */
bool address_is_noncanonical(const struct judgement *judgement, uint64_t address);

/* `the text "learning"`, "the double 0.1", "jemalloc's filler for freed memory"; or NULL. */
const char *describe_garbage(const struct judgement *judgement, uint64_t word);
