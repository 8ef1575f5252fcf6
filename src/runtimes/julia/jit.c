#include "runtimes/julia/jit.h"

#include "base/memory.h"

#include <elf.h>
#include <zlib.h>

enum { TREE_DEPTH_LIMIT = 128, MAP_ROOT = 16 };
#define OBJECT_LIMIT (256 * MIB)

/* A node of the registry's first member, a std::map of libstdc++ in descending order of `start`. */
struct node {
    uint64_t color, parent, higher, lower;
    uint64_t start;
    uint64_t object, size;
    uint64_t slide; /* 0 when the object's section headers hold run-time addresses */
};

/* What a node points to: LLVM's ObjectFile, or in newer versions bytes that may be compressed. */
union object {
    struct {
        uint64_t vtable, kind, data, size;
    } file;
    struct {
        uint64_t data, size, capacity;
        uint64_t expanded_size; /* 0 once Julia has expanded it itself, to print a backtrace */
    } lazy;
};

uint64_t jit_registry_find(const struct target *target)
{
    return target_symbol(target_module_named(target, "libjulia-codegen"), "_ZL13DebugRegistry");
}

static bool find_node(struct target *target, uint64_t registry, uint64_t address, struct node *node)
{
    uint64_t next = target_u64(target, target_u64(target, registry) + MAP_ROOT);
    for (int depth = 0; depth < TREE_DEPTH_LIMIT; depth++) {
        if (!target_read(target, next, node, sizeof *node))
            break;
        if (address - node->start < node->size)
            return true;
        next = address > node->start ? node->higher : node->lower;
    }
    return false;
}

static void *read_bytes(struct target *target, uint64_t address, uint64_t size)
{
    if (size == 0 || size > OBJECT_LIMIT)
        return NULL;
    AUTO_FREE void *bytes = xmalloc(size);
    return target_read(target, address, bytes, size) ? TAKE(bytes) : NULL;
}

static void *read_image(struct target *target, const union object *object, size_t *size)
{
    char magic[SELFMAG];
    if (target_read(target, object->file.data, magic, SELFMAG) &&
        memcmp(magic, ELFMAG, SELFMAG) == 0)
        return read_bytes(target, object->file.data, *size = object->file.size);

    AUTO_FREE void *stored = read_bytes(target, object->lazy.data, *size = object->lazy.size);
    if (!stored || object->lazy.expanded_size == 0)
        return TAKE(stored);
    uLongf expanded_size = MIN(object->lazy.expanded_size, OBJECT_LIMIT);
    AUTO_FREE void *expanded = xmalloc(expanded_size);
    if (uncompress(expanded, &expanded_size, stored, object->lazy.size) != Z_OK)
        return NULL;
    *size = expanded_size;
    return TAKE(expanded);
}

struct target_module *jit_object_add(struct target *target, uint64_t registry, uint64_t address)
{
    struct node node;
    union object object;
    if (!find_node(target, registry, address, &node) || node.slide || node.size > OBJECT_LIMIT ||
        !target_read(target, node.object, &object, sizeof object))
        return NULL;
    size_t size;
    void *image = read_image(target, &object, &size);
    if (!image)
        return NULL;
    return target_add_object(target, "[julia-jit]", image, size, node.start,
                             node.start + node.size);
}
