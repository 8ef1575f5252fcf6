#include "target/libc.h"

#include "target/source.h"

enum { DTV_LIMIT = 1024 };

static struct target_module *find_module(const struct target *target, const struct libc *libc)
{
    struct target_module *module = NULL;
    for (const char *const *name = libc->modules; *name && !module; name++)
        module = target_module_named(target, *name);
    return module;
}

static bool has_signature(const struct target *target, const struct target_module *program,
                          const struct libc *libc)
{
    struct slice signature = libc_abi(libc, target->cpu)->signature;
    struct slice code = module_bytes_at(program->file, module_file(program->file)->header.e_entry);
    return signature.size > 0 && code.size > 0 &&
           memmem(code.data, code.size, signature.data, signature.size);
}

static const struct libc *find_libc_inside(const struct target *target,
                                           const struct target_module *program)
{
    for (const struct libc *const *libc = libc_table; *libc && program->file; libc++)
        if (has_signature(target, program, *libc))
            return *libc;
    return libc_of_static_programs;
}

const struct libc *target_libc(const struct target *target)
{
    for (const struct libc *const *libc = libc_table; *libc; libc++)
        if (find_module(target, *libc))
            return *libc;
    if (target->modules.count == 0)
        return libc_of_static_programs;
    struct target_module *program = target->modules.items[0];
    if (!program->libc)
        program->libc = find_libc_inside(target, program);
    return program->libc;
}

const struct libc_abi *target_libc_abi(const struct target *target)
{
    return libc_abi(target_libc(target), target->cpu);
}

struct target_module *target_libc_module(const struct target *target)
{
    if (target->modules.count == 0)
        return NULL;
    return find_module(target, target_libc(target)) ?: target->modules.items[0];
}

bool target_is_thread_exit(struct target *target, uint64_t pc)
{
    struct slice wanted = target_libc_abi(target)->thread_exit;
    uint8_t code[INSTRUCTION_LIMIT];
    return wanted.size > 0 && target_read(target, pc, code, wanted.size) &&
           memcmp(code, wanted.data, wanted.size) == 0;
}

bool target_knows_every_pthread(const struct target *target)
{
    vector_for_each (thread, &target->threads)
        if (!thread->pthread)
            return false;
    return true;
}

static uint64_t exported_address(const struct target *target, const char *name)
{
    return name ? target_symbol(target_module_exporting(target, name), name) : 0;
}

/* A list of robust mutexes tells the kernel how far before its links the lock words lie. */
static uint64_t measure_descriptor(struct target *target, uint64_t end, uint64_t list_offset)
{
    enum { ALIGNMENT = 16, LINK_TO_LOCK = -32 };
    for (uint64_t size = ALIGNMENT; end && size < TARGET_PAGE_SIZE; size += ALIGNMENT)
        if ((int64_t)target_u64(target, end - size + list_offset + sizeof end) == LINK_TO_LOCK &&
            size > list_offset)
            return size;
    return 0;
}

/* Of a descriptor that ends at the thread pointer, which may be 0 here; 0 if it is not known. */
static uint64_t descriptor_size(struct target *target, uint64_t thread_pointer)
{
    if (target->descriptor_size)
        return target->descriptor_size;
    const struct libc_abi *abi = target_libc_abi(target);
    uint64_t field = exported_address(target, target_libc(target)->descriptor_size_field);
    uint64_t size = field ? target_u32(target, field) : abi->descriptor_size;
    target->descriptor_size =
        size ?: measure_descriptor(target, thread_pointer, abi->robust_list_offset);
    return target->descriptor_size;
}

uint64_t target_pthread_at(struct target *target, uint64_t thread_pointer)
{
    if (!thread_pointer || target_libc_abi(target)->pointer_is_pthread)
        return thread_pointer;
    uint64_t size = descriptor_size(target, thread_pointer);
    return size ? thread_pointer - size : 0;
}

static bool is_descriptor(struct target *target, uint64_t address)
{
    return address &&
           (!target_libc_abi(target)->pointer_is_pthread || target_u64(target, address) == address);
}

uint64_t target_thread_pointer_near(struct target *target, uint64_t robust_list)
{
    const struct libc_abi *abi = target_libc_abi(target);
    if (!abi->pointer_is_pthread) {
        uint64_t size = robust_list && abi->robust_list_offset ? descriptor_size(target, 0) : 0;
        return size ? robust_list - abi->robust_list_offset + size : 0;
    }
    uint64_t alignment = target_libc(target)->descriptor_alignment;
    for (uint64_t address = robust_list & -alignment; robust_list - address < TARGET_PAGE_SIZE;
         address -= alignment)
        if (is_descriptor(target, address))
            return address;
    return 0;
}

pid_t target_descriptor_thread_id(struct target *target, uint64_t thread_pointer)
{
    uint64_t pthread = target_pthread_at(target, thread_pointer);
    if (!is_descriptor(target, pthread))
        return 0;
    uint64_t field = exported_address(target, target_libc(target)->thread_id_field);
    uint32_t offset = field ? target_u32(target, field + 2 * sizeof offset) : 0;
    return offset ? (pid_t)target_u32(target, pthread + offset) : 0;
}

uint64_t target_stack_start(struct target *target)
{
    return target_u64(target, exported_address(target, target_libc(target)->stack_start));
}

static uint64_t dtv_entry(struct target *target, const struct libc *libc, uint64_t dtv,
                          int64_t index)
{
    return target_u64(target, dtv + (uint64_t)index * libc->dtv_entry_size);
}

address_list target_tls_blocks(struct target *target, const struct target_thread *thread,
                               struct arena *arena)
{
    const struct libc *libc = target_libc(target);
    int64_t offset = libc_abi(libc, target->cpu)->dtv_offset;
    uint64_t dtv = target_u64(target, thread->thread_pointer + (uint64_t)offset);
    int64_t count = (int64_t)MIN(dtv_entry(target, libc, dtv, libc->dtv_count_index), DTV_LIMIT);
    address_list blocks = {0};
    for (int64_t module = 1; module <= count; module++) {
        uint64_t block = dtv_entry(target, libc, dtv, module);
        if (target_mapping_at(target, block))
            vector_append(arena, &blocks, block);
    }
    return blocks;
}

static uint64_t rotate_right(uint64_t value, unsigned bits)
{
    return value >> bits | value << (-bits & 63);
}

bool target_read_jump_buffer(struct target *target, const struct target_thread *thread,
                             uint64_t address, struct registers *registers)
{
    const struct jump_buffer *buffer = &target_libc_abi(target)->jump_buffer;
    uint64_t guard = target_u64(target, thread->thread_pointer + buffer->guard_offset);
    *registers = (struct registers){.cpu = target->cpu};
    for (size_t i = 0; i < buffer->register_count; i++) {
        const struct jump_buffer_register *saved = &buffer->registers[i];
        uint64_t value;
        if (!target_read(target, address + saved->offset, &value, sizeof value))
            return false;
        if (saved->mangled)
            value = rotate_right(value, buffer->rotation) ^ guard;
        registers_set(registers, saved->number, value);
    }
    return buffer->register_count > 0;
}
