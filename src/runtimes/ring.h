/* The circular, doubly linked lists of runtimes: a node is its next link, and then its previous. */
#pragma once

#include "target/target.h"

/*
 * The next node, or 0 unless it links back. So even in garbage, a walk either ends or comes round
 * to where it began. `flags` are the low bits of a link that are no part of the address.
 */
static inline uint64_t ring_next(struct target *target, uint64_t node, uint64_t flags)
{
    uint64_t next = target_u64(target, node) & ~flags;
    return (target_u64(target, next + sizeof next) & ~flags) == node ? next : 0;
}
