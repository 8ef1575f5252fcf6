/*
 * The C++ exception that nothing caught: its type and its message. std::terminate runs with that
 * exception at the head of the thread's list of caught ones, which libstdc++ and libc++abi keep
 * in a thread-local variable or under a pthread key. The layouts are the Itanium ABI's.
 */
#include "base/memory.h"
#include "names/names.h"
#include "runtimes/cxx/statics.h"
#include "target/cxx_string.h"
#include "target/libc.h"

enum {
    WORD = sizeof(uint64_t),
    TERMINATE_DEPTH = 64,
    TLS_SCAN_SIZE = 2048,
    DESCRIPTOR_SCAN_SIZE = 2048,
    TYPE_BEFORE_HEADER = 80, /* from `exceptionType` to the unwinder's header */
    HEADER_SIZE = 32,        /* the thrown object follows it */
    BASE_LIMIT = 16,
    MEMBER_LIMIT = 8,
    WHAT_INSTRUCTION_LIMIT = 8,
    TEXT_LIMIT = 2048,
};

/* The header begins with a tag. Its last byte is 1 where an exception_ptr was thrown again. */
static const struct library {
    uint64_t tag;
    uint64_t header_offset, primary_before_header;
} libraries[] = {
    {0x474e5543432b2b00, 80, 80}, /* "GNUCC++" */
    {0x434c4e47432b2b00, 96, 88}, /* "CLNGC++" */
};

/* The object that a `__cxa_exception` carries, or 0 if there is none at this address. */
static uint64_t thrown_object(struct target *target, uint64_t exception)
{
    array_for_each (library, libraries) {
        uint64_t header = exception + library->header_offset, tag = target_u64(target, header);
        if (tag == library->tag)
            return header + HEADER_SIZE;
        if (tag == library->tag + 1)
            return target_u64(target, header - library->primary_before_header);
    }
    return 0;
}

/* Only the linker knows where the variable lies, so each module's block is searched for it. */
static uint64_t find_thrown_object(struct target *target, const struct target_thread *thread)
{
    AUTO_VECTOR address_list blocks = target_tls_blocks(target, thread, NULL);
    vector_for_each (block, &blocks) {
        for (uint64_t offset = 0; offset < TLS_SCAN_SIZE; offset += WORD) {
            uint64_t pointer = target_u64(target, *block + offset);
            uint64_t object =
                target_mapping_at(target, pointer) ? thrown_object(target, pointer) : 0;
            if (object)
                return object;
        }
    }
    return 0;
}

/* The values of a thread's first keys lie in its descriptor. */
static uint64_t find_under_key(struct target *target, const struct target_thread *thread)
{
    uint64_t object = 0;
    for (uint64_t offset = 0; !object && offset < DESCRIPTOR_SCAN_SIZE; offset += WORD) {
        uint64_t list = target_u64(target, thread->pthread + offset);
        if (target_mapping_at(target, list))
            object = thrown_object(target, target_u64(target, list));
    }
    return object;
}

/* A `type_info` is a vtable, the mangled name, and for a class with one base that base's. */
static const char *mangled_name(struct target *target, uint64_t type, struct arena *arena)
{
    const char *name = target_string(target, target_u64(target, type + WORD), TEXT_LIMIT, arena);
    return name && name[0] == '*' ? name + 1 : name; /* a star marks a type of one file */
}

static bool derives_from(struct target *target, uint64_t type, const char *const *mangled_bases)
{
    AUTO_ARENA struct arena scratch = {0};
    for (unsigned depth = 0; type && depth < BASE_LIMIT; depth++) {
        if (slice_is_any(slice_of(mangled_name(target, type, &scratch)), mangled_bases))
            return true;
        /* With several bases, flags and a count come before the first. */
        uint64_t base = target_u64(target, type + 2 * (uint64_t)WORD);
        type = mangled_name(target, base, &scratch) ? base
                                                    : target_u64(target, type + 3 * (uint64_t)WORD);
    }
    return false;
}

static const char *read_message(struct target *target, uint64_t address, struct arena *arena)
{
    const char *text = target_string(target, address, TEXT_LIMIT, arena);
    return text && char_is_printable(text[0]) ? text : NULL;
}

/* A what() that only returns a literal loads its address, and calls nothing. */
static const char *literal_message(struct target *target, uint64_t object, struct arena *arena)
{
    uint64_t pc = target_u64(target, target_u64(target, object) + 2 * (uint64_t)WORD), literal = 0;
    for (unsigned seen = 0; seen < WHAT_INSTRUCTION_LIMIT; seen++) {
        struct registers registers = {.cpu = target->cpu};
        registers_set(&registers, target->cpu->pc, pc);
        struct instruction instruction;
        uint8_t code[INSTRUCTION_LIMIT], window[REFERENCE_WINDOW];
        if (!target_instruction(target, &registers, 0, code, &instruction))
            break;
        if (instruction.kind != INSTRUCTION_OTHER)
            return instruction.kind == INSTRUCTION_RETURN ? read_message(target, literal, arena)
                                                          : NULL;
        if (instruction.has_address && instruction.access == ACCESS_UNKNOWN)
            literal = instruction.address;
        else if (!literal && target_read(target, pc, window, sizeof window))
            literal = target->cpu->find_reference(window, pc);
        pc += instruction.length;
    }
    return NULL;
}

/* The first member that is a std::string with some text in it. */
static const char *member_message(struct target *target, uint64_t object, struct arena *arena)
{
    for (uint64_t member = object + WORD; member <= object + (uint64_t)MEMBER_LIMIT * WORD;
         member += WORD) {
        const char *text = target_libstdcxx_string(target, member, TEXT_LIMIT, arena)
                               ?: target_libcxx_string(target, member, TEXT_LIMIT, arena);
        if (text && char_is_printable(text[0]) && text[1])
            return text;
    }
    return NULL;
}

static const char *find_message(struct target *target, uint64_t object, uint64_t type,
                                struct arena *arena)
{
    if (derives_from(target, type, WORDS("PKc", "Pc")))
        return read_message(target, target_u64(target, object), arena);
    if (derives_from(target, type, WORDS("St13runtime_error", "St11logic_error")))
        return read_message(target, target_u64(target, object + WORD), arena);
    if (derives_from(target, type, WORDS("St9exception")))
        return literal_message(target, object, arena) ?: member_message(target, object, arena);
    return NULL;
}

/* A thread that fails inside a `catch` block has a caught exception too, but is not terminating. */
static bool is_terminating(const struct stack *stack)
{
    return stack_find_symbol(stack, 0, TERMINATE_DEPTH,
                             WORDS("_ZSt9terminatev", "__cxxabiv111__terminate", "__cxa_throw",
                                   "__cxa_rethrow", "_call_terminate", "__gxx_personality",
                                   "_ZSt17rethrow_exception", "_ZSt11__terminate")) <
           stack->frames.count;
}

static void read_exception(const struct workspace *workspace, const struct stack *stack)
{
    struct target *target = workspace->target;
    struct arena *arena = &workspace->report->arena;
    uint64_t object =
        find_thrown_object(target, stack->thread) ?: find_under_key(target, stack->thread);
    uint64_t type = object ? target_u64(target, object - HEADER_SIZE - TYPE_BEFORE_HEADER) : 0;
    const char *mangled = type ? mangled_name(target, type, arena) : NULL;
    if (!mangled)
        return;
    workspace->report->exception = (struct exception){
        .type = name_type(arena, mangled),
        .message = find_message(target, object, type, arena),
    };
}

struct cxx {
    const struct workspace *workspace;
    struct map guard_owners;
};

static void describe(void *state, const struct stack *stack, struct thread *thread)
{
    struct cxx *cxx = state;
    if (!stack->thread)
        return;
    if (thread->failing && is_terminating(stack))
        read_exception(cxx->workspace, stack);
    if (!thread->waits_for.kind)
        thread->waits_for = static_guard_wait(cxx->workspace, stack, &cxx->guard_owners);
}

/* Any module may have the C++ library linked into it. */
static void *detect(struct workspace *workspace)
{
    struct cxx *cxx = heap_new(struct cxx);
    cxx->workspace = workspace;
    return cxx;
}

static void destroy(void *state)
{
    struct cxx *cxx = state;
    map_free(&cxx->guard_owners);
    free(cxx);
}

DEFINE_RUNTIME(cxx) = {.detect = detect, .describe = describe, .destroy = destroy};
