/* What a word that should have been a pointer or a size looks like instead. */
#pragma once

#include "diagnose/rule.h"

/* Whether no x86-64 program could have such an address: bits 47 to 63 differ. */
bool address_is_noncanonical(uint64_t address);

/* `the text "learning"`, "the double 0.1", "jemalloc's filler for freed memory"; or NULL. */
const char *describe_garbage(const struct judgement *judgement, uint64_t word);
