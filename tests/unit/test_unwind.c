/*
 * Unwinds stacks that are built by hand, for every processor on any machine. The process has one
 * page of code, with the functions below, and one page of stack.
 */
#include "unit.h"

#include <dwarf.h>
#include <elf.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "capture/state.h"
#include "cpu/aarch64.h"
#include "cpu/x86_64.h"
#include "target/libc.h"
#include "target/source.h"

enum {
    WORD = sizeof(uint64_t),
    CODE = 0x10000,
    STACK = 0x70000,
    STACK_END = STACK + TARGET_PAGE_SIZE,
    FUNCTION_SIZE = 64,
    FRAME_SIZE = 4 * WORD,
    AFTER_CALL = 32, /* the offset in each function to which its one call returns */
};

enum function {
    START = CODE,                   /* its CFI says that it has no caller */
    FRAMED = START + FUNCTION_SIZE, /* has CFI, and a frame record at the top of its frame */
    LEAF = FRAMED + FUNCTION_SIZE,  /* has CFI, and no frame */
    NO_CFI = LEAF + FUNCTION_SIZE,
    TRAMPOLINE = NO_CFI + FUNCTION_SIZE,
};

static const struct {
    const struct cpu *cpu;
    struct slice code;
} indirect_calls[] = {
    {&cpu_x86_64, {"\xff\xd0", 2}},          /* call rax */
    {&cpu_aarch64, {"\x00\x00\x3f\xd6", 4}}, /* blr x0 */
};

struct machine {
    struct target_source source;
    const struct cpu *cpu;
    struct target *target;
    uint8_t code[TARGET_PAGE_SIZE], stack[TARGET_PAGE_SIZE];
    struct registers registers; /* of the innermost frame so far */
};

static bool read_page(struct target *target, uint64_t address, void *buffer, size_t size)
{
    const struct machine *machine = (const struct machine *)target->source;
    if (address != CODE && address != STACK)
        return false;
    memcpy(buffer, address == CODE ? machine->code : machine->stack, size);
    return true;
}

static void close_source(UNUSED struct target_source *source)
{
}

static uint8_t return_column(const struct cpu *cpu)
{
    return (uint8_t)(cpu->link < 0 ? cpu->pc : cpu->link);
}

static void add_u32(struct buffer *buffer, size_t value)
{
    buffer_add_bytes(buffer, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

/* The entry of .eh_frame for one function. The common entry is at the section's start. */
static void add_fde(struct buffer *cfi, uint64_t function, const uint8_t *rules, size_t size)
{
    uint64_t range[] = {function, FUNCTION_SIZE};
    add_u32(cfi, sizeof(uint32_t) + sizeof range + size);
    add_u32(cfi, cfi->size);
    buffer_add_bytes(cfi, range, sizeof range);
    buffer_add_bytes(cfi, rules, size);
}

static struct buffer make_cfi(const struct cpu *cpu)
{
    enum { VERSION = 1, MINUS_WORD = 0x78 };
    uint8_t sp = (uint8_t)cpu->sp, fp = (uint8_t)cpu->fp, column = return_column(cpu);
    const uint8_t common[] = {0,  0, 0, 0, VERSION, '\0', 1, MINUS_WORD, column, DW_CFA_def_cfa,
                              sp, 0};
    const uint8_t start[] = {DW_CFA_undefined, column};
    const uint8_t framed[] = {DW_CFA_def_cfa_offset, FRAME_SIZE, DW_CFA_offset | column, 1,
                              DW_CFA_offset | fp,    2};
    const uint8_t leaf_on_stack[] = {DW_CFA_def_cfa_offset, WORD, DW_CFA_offset | column, 1};

    struct buffer cfi = {0};
    add_u32(&cfi, sizeof common);
    buffer_add_bytes(&cfi, common, sizeof common);
    add_fde(&cfi, START, start, sizeof start);
    add_fde(&cfi, FRAMED, framed, sizeof framed);
    add_fde(&cfi, LEAF, leaf_on_stack, cpu->link < 0 ? sizeof leaf_on_stack : 0);
    add_u32(&cfi, 0);
    return cfi;
}

static struct target_module *add_module(struct target *target)
{
    struct image {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[16];
        uint8_t cfi[256];
    } *image = heap_new(struct image);
    AUTO_BUFFER struct buffer cfi = make_cfi(target->cpu);
    *image = (struct image){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_EXEC,
                   .e_machine = (uint16_t)target->cpu->elf_machine,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct image, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = COUNT_OF(image->sections),
                   .e_shstrndx = 1},
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct image, names),
                        .sh_size = sizeof image->names},
        .sections[2] = {.sh_name = 1,
                        .sh_type = SHT_PROGBITS,
                        .sh_offset = offsetof(struct image, cfi),
                        .sh_size = cfi.size},
        .names = "\0.eh_frame",
    };
    memcpy(image->cfi, cfi.data, cfi.size);
    struct target_module *module =
        target_add_object(target, "program", image, sizeof *image, CODE, CODE + TARGET_PAGE_SIZE);
    module->generated = false;
    vector_append(&target->arena, &target->modules, module);
    return module;
}

static void write_code(struct machine *machine)
{
    const struct cpu *cpu = machine->cpu;
    struct slice call = {0};
    array_for_each (known, indirect_calls)
        if (known->cpu == cpu)
            call = known->code;
    assert_true(call.size > 0);
    for (size_t function = START; function < TRAMPOLINE; function += FUNCTION_SIZE)
        memcpy(machine->code + function - CODE + AFTER_CALL - call.size, call.data ?: "",
               call.size);
    memcpy(machine->code + TRAMPOLINE - CODE, cpu->trampoline_code, cpu->trampoline_size);
}

static int start_machine(void **state)
{
    struct machine *machine = heap_new(struct machine);
    machine->source = (struct target_source){.read = read_page, .close = close_source};
    machine->cpu = *state;
    machine->registers =
        registers_make(machine->cpu, START + AFTER_CALL, STACK_END - FRAME_SIZE, 0);
    write_code(machine);

    struct target *target = machine->target = target_new(&machine->source, module_set_new(NULL));
    target->cpu = machine->cpu;
    const struct target_mapping mappings[] = {
        {CODE, CODE + TARGET_PAGE_SIZE, .path = "program", .executable = true,
         .module = add_module(target)},
        {STACK, STACK_END, .path = "[stack]", .writable = true},
    };
    array_for_each (mapping, mappings)
        vector_append(NULL, &target->mappings, *mapping);
    *state = machine;
    return 0;
}

static int end_machine(void **state)
{
    struct machine *machine = *state;
    AUTO_MODULE_SET UNUSED struct module_set *files = machine->target->files;
    target_close(machine->target);
    free(machine);
    return 0;
}

static void store(struct machine *machine, uint64_t address, uint64_t value)
{
    memcpy(machine->stack + (address - STACK), &value, sizeof value);
}

/* Calls a function, and stops at its first instruction. */
static void jump_in(struct machine *machine, uint64_t function)
{
    const struct cpu *cpu = machine->cpu;
    struct registers *registers = &machine->registers;
    if (cpu->link < 0) {
        registers->values[cpu->sp] -= WORD;
        store(machine, registers_sp(registers), registers_pc(registers));
    } else {
        registers_set(registers, cpu->link, registers_pc(registers));
    }
    registers_set(registers, cpu->pc, function);
}

/* Calls a function, which makes a frame and stops after its own call. Returns the frame record. */
static uint64_t call(struct machine *machine, uint64_t function)
{
    uint64_t sp = registers_sp(&machine->registers), record = sp - WORD - WORD;
    store(machine, record, registers_fp(&machine->registers));
    store(machine, record + WORD, registers_pc(&machine->registers));
    machine->registers =
        registers_make(machine->cpu, function + AFTER_CALL, sp - FRAME_SIZE, record);
    return record;
}

/* Builds the kernel's signal frame, so that the next function to be called is the handler. */
static void deliver_signal(struct machine *machine)
{
    const struct cpu *cpu = machine->cpu;
    uint64_t sp = registers_sp(&machine->registers) - KIB;
    for (int number = 0; number < cpu->register_count; number++)
        store(machine,
              sp + cpu->signal_context_offset + cpu->signal_context_words[number] * sizeof sp,
              registers_get(&machine->registers, number));
    machine->registers = registers_make(cpu, TRAMPOLINE, sp, 0);
}

struct expected_frame {
    uint64_t pc;
    enum found_by found_by;
};

enum outcome { WHOLE, DAMAGED };

static void check_stack(struct machine *machine, enum outcome outcome,
                        const struct expected_frame *expected)
{
    struct capture capture = {.target = machine->target};
    AUTO(stack_free) struct stack stack = {.thread = &(struct target_thread){0}};
    walk_stack(&capture, &stack, &machine->registers);
    vector_for_each (frame, &stack.frames) {
        assert_int_equal(frame->pc, expected->pc);
        assert_int_equal(frame->found_by, expected->found_by);
        expected++;
    }
    assert_int_equal(expected->found_by, FOUND_BY_UNKNOWN);
    assert_true(stack.complete);
    assert_int_equal(stack.damaged, outcome == DAMAGED);
    arena_free(&capture.arena);
}

#define EXPECT(outcome, ...)                                                                       \
    check_stack(*state, outcome, (struct expected_frame[]){__VA_ARGS__, {0}})
#define IN(function, how)                                                                          \
    {                                                                                              \
        (function) + AFTER_CALL, FOUND_BY_##how                                                    \
    }

TEST(cfi_leads_to_the_outermost_frame)
{
    call(*state, FRAMED);
    call(*state, FRAMED);
    jump_in(*state, LEAF);
    EXPECT(WHOLE, {LEAF, FOUND_BY_CONTEXT}, IN(FRAMED, CFI), IN(FRAMED, CFI), IN(START, CFI));
}

TEST(a_signed_return_address_loses_its_signature)
{
    struct machine *machine = *state;
    uint64_t record = call(machine, FRAMED);
    uint64_t signature = machine->cpu->signs_return_addresses ? UINT64_C(0x3d5b) << 48 : 0;
    store(machine, record + WORD, signature | (START + AFTER_CALL));
    EXPECT(WHOLE, IN(FRAMED, CONTEXT), IN(START, CFI));
}

TEST(a_frame_pointer_crosses_code_without_cfi)
{
    call(*state, FRAMED);
    call(*state, NO_CFI);
    call(*state, FRAMED);
    EXPECT(WHOLE, IN(FRAMED, CONTEXT), IN(NO_CFI, CFI), IN(FRAMED, FRAME_POINTER), IN(START, CFI));
}

TEST(a_scan_passes_over_a_pointer_to_code_and_a_stale_return_address)
{
    struct machine *machine = *state;
    call(machine, FRAMED);
    uint64_t record = call(machine, NO_CFI);
    store(machine, record - WORD, LEAF + AFTER_CALL);   /* no sound frame lies above it */
    store(machine, record - WORD - WORD, START + WORD); /* no call precedes it */
    registers_set(&machine->registers, machine->cpu->fp, 0);
    call(machine, FRAMED);
    EXPECT(WHOLE, IN(FRAMED, CONTEXT), IN(NO_CFI, CFI), IN(FRAMED, SCAN), IN(START, CFI));
}

TEST(a_call_through_a_null_pointer_keeps_its_caller)
{
    call(*state, FRAMED);
    jump_in(*state, 0);
    EXPECT(WHOLE, {0, FOUND_BY_CONTEXT}, IN(FRAMED, CFI), IN(START, CFI));
}

TEST(a_signal_frame_leads_to_the_interrupted_instruction)
{
    call(*state, FRAMED);
    jump_in(*state, LEAF);
    deliver_signal(*state);
    call(*state, FRAMED);
    EXPECT(WHOLE, IN(FRAMED, CONTEXT), {TRAMPOLINE, FOUND_BY_CFI}, {LEAF, FOUND_BY_CONTEXT},
           IN(FRAMED, CFI), IN(START, CFI));
}

TEST(an_overwritten_return_address_is_damage_and_no_frame)
{
    call(*state, FRAMED);
    store(*state, call(*state, FRAMED) + WORD, 0x414141414141);
    EXPECT(DAMAGED, IN(FRAMED, CONTEXT), IN(START, SCAN));
}

TEST(a_signal_frame_that_leads_to_itself_ends_the_stack)
{
    struct machine *machine = *state;
    uint64_t sp = registers_sp(&machine->registers) - KIB;
    const struct cpu *cpu = machine->cpu;
    registers_set(&machine->registers, cpu->pc, TRAMPOLINE);
    deliver_signal(machine);
    store(machine, sp + cpu->signal_context_offset + cpu->signal_context_words[cpu->sp] * sizeof sp,
          sp);

    struct capture capture = {.target = machine->target};
    AUTO(stack_free) struct stack stack = {0};
    walk_stack(&capture, &stack, &machine->registers);
    assert_int_equal(stack.frames.count, 1);
    assert_false(stack.complete);
    arena_free(&capture.arena);
}

TEST(every_c_library_has_an_abi)
{
    const struct machine *machine = *state;
    for (const struct libc *const *libc = libc_table; *libc; libc++)
        assert_ptr_equal(libc_abi(*libc, machine->cpu)->cpu, machine->cpu);
}

#define ON_CPU(test)                                                                               \
    cmocka_unit_test_prestate_setup_teardown(test, start_machine, end_machine, (void *)*cpu)

int main(void)
{
    int failures = 0;
    for (const struct cpu *const *cpu = cpu_table; *cpu; cpu++) {
        const struct CMUnitTest tests[] = {
            ON_CPU(cfi_leads_to_the_outermost_frame),
            ON_CPU(a_signed_return_address_loses_its_signature),
            ON_CPU(a_frame_pointer_crosses_code_without_cfi),
            ON_CPU(a_scan_passes_over_a_pointer_to_code_and_a_stale_return_address),
            ON_CPU(a_call_through_a_null_pointer_keeps_its_caller),
            ON_CPU(a_signal_frame_leads_to_the_interrupted_instruction),
            ON_CPU(an_overwritten_return_address_is_damage_and_no_frame),
            ON_CPU(a_signal_frame_that_leads_to_itself_ends_the_stack),
            ON_CPU(every_c_library_has_an_abi),
        };
        failures += cmocka_run_group_tests_name((*cpu)->name, tests, NULL, NULL);
    }
    return failures;
}
