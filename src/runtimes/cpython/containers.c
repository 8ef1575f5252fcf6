#include "runtimes/cpython/containers.h"

#include "runtimes/cpython/object.h"
#include "runtimes/ring.h"

enum { MOST_MEMBERS = 1 << 22, MOST_TRACKED = 1 << 23 };

/* Words of an object's body. They have been the same since 3.8, but for SimpleQueue's. */
enum { SET_MASK = 2, SET_TABLE = 3 };
enum { DEQUE_SIZE = 0, DEQUE_FIRST_BLOCK = 1, DEQUE_FIRST_INDEX = 3, DEQUE_BLOCK_ITEMS = 64 };
enum { QUEUE_LIST = 2 };
enum { RING_FIRST = 2, RING_ITEMS = 3, RING_CAPACITY = 4, RING_COUNT = 5 }; /* from 3.13 */

/* The end of a list that is garbage soon runs into memory that reads as 0. */
static void add_items(struct cpython *python, address_list *members, struct cpython_array items)
{
    uint64_t item;
    for (uint64_t i = 0; i < MOST_MEMBERS && (item = cpython_item(python, items, i)); i++)
        vector_append(NULL, members, item);
}

/* An entry is a key and its hash, which is -1 where the key was removed. */
static void add_set(struct cpython *python, address_list *members, uint64_t set)
{
    uint64_t table = cpython_body(python, set, SET_TABLE);
    uint64_t last = MIN(cpython_body(python, set, SET_MASK), MOST_MEMBERS);
    struct {
        uint64_t key;
        int64_t hash;
    } entry;
    for (uint64_t i = 0;
         i <= last && target_read(python->target, table + i * sizeof entry, &entry, sizeof entry);
         i++)
        if (entry.key && entry.hash != -1)
            vector_append(NULL, members, entry.key);
}

/* A block is its items between two links. */
static void add_deque(struct cpython *python, address_list *members, uint64_t deque)
{
    uint64_t block = cpython_body(python, deque, DEQUE_FIRST_BLOCK);
    uint64_t index = cpython_body(python, deque, DEQUE_FIRST_INDEX);
    uint64_t left = MIN(cpython_body(python, deque, DEQUE_SIZE), MOST_MEMBERS);
    for (; left > 0 && block && index < DEQUE_BLOCK_ITEMS; left--) {
        vector_append(NULL, members, cpython_word(python, block + ++index * CPYTHON_WORD));
        if (index == DEQUE_BLOCK_ITEMS) {
            block = cpython_word(python, block + (index + 1) * CPYTHON_WORD);
            index = 0;
        }
    }
}

address_list cpython_members(struct cpython *python, uint64_t container)
{
    address_list members = {0};
    if (cpython_is(python, container, "set"))
        add_set(python, &members, container);
    else if (cpython_is(python, container, "collections.deque"))
        add_deque(python, &members, container);
    else
        add_items(python, &members, cpython_items(python, container));
    return members;
}

address_list cpython_queued(struct cpython *python, uint64_t queue)
{
    address_list members = {0};
    if (!cpython_is(python, queue, "_queue.SimpleQueue"))
        return members;
    if (python->minor <= 12)
        return cpython_members(python, cpython_body(python, queue, QUEUE_LIST));

    struct cpython_array ring = {cpython_body(python, queue, RING_ITEMS),
                                 cpython_body(python, queue, RING_CAPACITY)};
    uint64_t first = cpython_body(python, queue, RING_FIRST);
    uint64_t count = MIN(cpython_body(python, queue, RING_COUNT), MOST_MEMBERS);
    for (uint64_t i = 0; i < count && i < ring.count; i++)
        vector_append(NULL, &members, cpython_item(python, ring, (first + i) % ring.count));
    return members;
}

address_list cpython_captured(struct cpython *python, uint64_t function)
{
    if (!cpython_is(python, function, "function"))
        return (address_list){0};
    address_list cells =
        cpython_members(python, cpython_word(python, function + python->at.function_closure));
    vector_for_each (cell, &cells)
        *cell = cpython_body(python, *cell, 0);
    return cells;
}

/* The collector's two links precede an object, and keep flags in their low bits. */
enum { LINKS_SIZE = 2 * CPYTHON_WORD, LINK_FLAGS = 3 };

/* Generations come and go between releases, so each head of a list in the state is taken for one.
 */
address_list cpython_instances(struct cpython *python, uint64_t interpreter, const char *type_name)
{
    enum { STATE_SIZE = 20 * CPYTHON_WORD, HEAD_ALIGNMENT = 4 /* in Debian's 3.13 */ };
    const struct cpython_offsets *at = &python->at;
    uint64_t state = at->runtime_collector ? python->runtime + at->runtime_collector
                                           : interpreter + at->interpreter_collector;
    address_list instances = {0};
    size_t seen = 0;
    for (uint64_t head = state; head < state + STATE_SIZE; head += HEAD_ALIGNMENT)
        for (uint64_t node = ring_next(python->target, head, LINK_FLAGS);
             node && node != head && seen++ < MOST_TRACKED;
             node = ring_next(python->target, node, LINK_FLAGS))
            if (cpython_derives_from(python, node + LINKS_SIZE, type_name))
                vector_append(NULL, &instances, node + LINKS_SIZE);
    if (seen > MOST_TRACKED)
        report_add_note(python->workspace->report,
                        "Some objects of type %s may be missing: Python's heap is too large to "
                        "search whole.",
                        type_name);
    return instances;
}
