#include "runtimes/hotspot/collections.h"

#include "runtimes/hotspot/object.h"

enum { MEMBER_LIMIT = 1 << 22 };

struct walk {
    struct vm *vm;
    address_list members;
    size_t steps;
};

static void add(struct walk *walk, uint64_t member)
{
    if (member)
        vector_append(NULL, &walk->members, member);
}

/* A list that loops meets the node that was marked at the last power of two. */
static void add_linked(struct walk *walk, uint64_t node, const char *field)
{
    uint64_t marked = 0;
    for (size_t i = 1; node && node != marked && walk->steps++ < MEMBER_LIMIT; i++) {
        add(walk, object_reference(walk->vm, node, field));
        if ((i & (i - 1)) == 0)
            marked = node;
        node = object_reference(walk->vm, node, "next");
    }
}

/* A bin that has become a tree still keeps its nodes in a list. */
static void add_table(struct walk *walk, uint64_t table)
{
    size_t length = MIN(object_array_length(walk->vm, table), MEMBER_LIMIT);
    for (size_t i = 0; i < length; i++) {
        uint64_t bin = object_array_reference(walk->vm, table, i);
        add_linked(walk, object_reference(walk->vm, bin, "first") ?: bin, "key");
    }
}

static void add_array(struct walk *walk, uint64_t array)
{
    size_t length = MIN(object_array_length(walk->vm, array), MEMBER_LIMIT);
    for (size_t i = 0; i < length; i++)
        add(walk, object_array_reference(walk->vm, array, i));
}

address_list collection_members(struct vm *vm, uint64_t collection)
{
    struct walk walk = {vm};
    uint64_t map = object_reference(vm, collection, "map");
    add_table(&walk, object_reference(vm, map, "table"));
    add_table(&walk, object_reference(vm, map, "nextTable"));
    add_linked(&walk,
               object_reference(vm, collection, "head")
                   ?: object_reference(vm, collection, "first"),
               "item");
    add_array(&walk, object_reference(vm, collection, "items")
                         ?: object_reference(vm, collection, "queue"));
    return walk.members;
}
