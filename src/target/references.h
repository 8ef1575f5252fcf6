/*
 * The addresses that machine code names outright: of its variables, its strings and its callees.
 * Code is read backwards, without knowing where instructions begin, so the result may have a few
 * addresses too many. Ask whether a given one is among them, or check what is there.
 */
#pragma once

#include "target/target.h"

/*
 * Those within the module of the `size` bytes before `pc`, the nearest first, as a heap vector. A
 * call of another library's function is followed by the slot that it goes through.
 */
address_list target_references_before(struct target *target, uint64_t pc, uint64_t size);

bool address_list_contains(const address_list *list, uint64_t address);
