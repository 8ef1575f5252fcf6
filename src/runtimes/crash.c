#include "runtimes/crash.h"

#include "names/names.h"
#include "names/roles.h"
#include "target/references.h"

enum { LONGEST_WAY = 2 * KIB, WAY_WITHOUT_SYMBOL = 160 };
enum {
    WORD = sizeof(uint64_t),
    MOST_WRAPPERS = 3,       /* of a header's or a library's own, between a variable and its use */
    CALLERS_ARGUMENTS = 512, /* how far above a native method its arguments may lie */
    STACK_SEARCHED = 4 * KIB,
    FIELDS_SEARCHED = 512,
    LARGEST_OBJECT = 64 * KIB,
    MOST_WORDS = 8192,
    CHUNK_FLAGS = 7,
};

bool module_is_application(const struct target_module *module)
{
    return module && !module->generated && module_role(module->path) == ROLE_USER;
}

const struct native_frame *crash_application_frame(const struct crash *crash)
{
    const struct target_module *previous = NULL;
    for (const struct native_frame *frame = crash->top; frame < crash->end; frame++) {
        if (frame->module != previous && module_is_application(frame->module))
            return frame;
        previous = frame->module;
    }
    return NULL;
}

address_list crash_references(const struct crash *crash, const struct native_frame *frame)
{
    struct symbol function;
    uint64_t way = WAY_WITHOUT_SYMBOL;
    if (target_symbol_covering(crash->target, native_frame_address(frame), &function))
        way = MIN(frame->pc - function.address, (uint64_t)LONGEST_WAY);
    return target_references_before(crash->target, frame->pc, way);
}

const struct registers *crash_registers(const struct crash *crash, const struct native_frame *frame)
{
    size_t index = (size_t)(frame - crash->stack->frames.items);
    return index < crash->stack->registers.count ? &crash->stack->registers.items[index] : NULL;
}

/* An exported variable is reached through a slot that points at it. */
static void add_variables(const struct crash *crash, const struct native_frame *frame,
                          kept_words *words)
{
    struct target *target = crash->target;
    AUTO_VECTOR address_list references = crash_references(crash, frame);
    vector_for_each (address, &references) {
        uint64_t inner = target_u64(target, *address);
        uint64_t place = target_module_at(target, inner) ? inner : *address;
        const struct target_mapping *mapping = target_mapping_at(target, place);
        if (mapping && mapping->writable)
            vector_append(NULL, words, ((struct kept_word){place, target_u64(target, place)}));
    }
}

/* malloc keeps a block's size in the word before it. */
static void add_fields(const struct crash *crash, uint64_t object, kept_words *words)
{
    struct target *target = crash->target;
    const struct target_mapping *mapping = target_mapping_at(target, object);
    if (object % (2 * (uint64_t)WORD) || !mapping || !mapping->writable || mapping->module ||
        mapping == target_mapping_at(target, crash->top->sp))
        return;
    uint64_t size = target_u64(target, object - WORD) & ~(uint64_t)CHUNK_FLAGS;
    if (words->count > MOST_WORDS || size > LARGEST_OBJECT || size % (2 * (uint64_t)WORD))
        return;
    for (uint64_t at = object; at + WORD < object + MIN(size, (uint64_t)FIELDS_SEARCHED);
         at += WORD)
        vector_append(NULL, words, ((struct kept_word){at, target_u64(target, at), true}));
}

kept_words crash_kept_words(const struct crash *crash)
{
    kept_words words = {0};
    const struct native_frame *first = crash_application_frame(crash), *end = first;
    if (!first)
        return words;
    for (; end < crash->end && end < first + MOST_WRAPPERS && end->module == first->module; end++)
        add_variables(crash, end, &words);

    size_t variables = words.count;
    for (size_t i = 0; i < variables; i++)
        add_fields(crash, words.items[i].value, &words);
    const struct registers *registers = crash_registers(crash, first);
    for (int number = 0; registers && number < registers->cpu->register_count; number++)
        add_fields(crash, registers_get(registers, number), &words);
    uint64_t last = MIN(end[-1].end + CALLERS_ARGUMENTS, first->sp + STACK_SEARCHED);
    for (uint64_t slot = first->sp; slot < last; slot += WORD)
        add_fields(crash, target_u64(crash->target, slot), &words);

    for (size_t i = variables, fields = words.count; i < fields; i++)
        add_fields(crash, words.items[i].value, &words);
    return words;
}

struct kept_pointer crash_kept_pointer(const struct crash *crash, const struct kept_word *word,
                                       enum lapse lapse)
{
    return (struct kept_pointer){KNOWN(word->value), crash_variable(crash, word->place),
                                 .on_heap = word->on_heap, .lapse = lapse};
}

address_list crash_find_operands(const struct crash *crash)
{
    address_list operands = {0};
    const struct native_frame *caller = crash_application_frame(crash);
    if (!caller)
        return operands;
    const struct registers *inherited = caller > crash->top ? crash_registers(crash, caller) : NULL;
    for (const struct native_frame *frame = crash->top; frame < MAX(caller, crash->top + 1);
         frame++) {
        const struct registers *own = crash_registers(crash, frame);
        for (int number = 0; own && number < own->cpu->register_count; number++) {
            uint64_t value = registers_get(own, number);
            if (value && !(inherited && registers_get(inherited, number) == value))
                vector_append(NULL, &operands, value);
        }
    }
    return operands;
}

bool crash_involves(const struct crash *crash, uint64_t operand)
{
    return address_list_contains(&crash->operands, operand);
}

bool crash_is_in_call_of(const struct crash *crash, const struct target_module *module)
{
    const struct native_frame *caller = crash_application_frame(crash);
    return caller && caller > crash->top && caller[-1].module == module;
}

const char *crash_variable(const struct crash *crash, uint64_t address)
{
    uint64_t offset;
    return name_native(&crash->report->arena,
                       slice_of(target_symbol_at(crash->target, address, &offset)));
}
