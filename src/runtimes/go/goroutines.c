#include "runtimes/go/goroutines.h"

#include "runtimes/go/frames.h"

enum {
    WORD = sizeof(uint64_t),
    STRING_SIZE = 2 * WORD,
    STRING_LIMIT = 1024,
    GOROUTINE_LIMIT = 1 << 22,
    SEARCH_LIMIT = 64 * MIB,
};

enum status { RUNNABLE = 1, RUNNING = 2, IN_CALL = 3, WAITING = 4, DEAD = 6, STATUS_MASK = 0xfff };
enum { DEAD_FOR_CALLBACKS = 11 };

#define FIRST_WAIT_REASON "GC assist marking"

static enum status status_of(struct go *go, uint64_t goroutine)
{
    return target_u32(go->target, goroutine + go->layout.status) & STATUS_MASK;
}

static bool is_goroutine(struct go *go, uint64_t address)
{
    return address && go_field(go, address, self) == address;
}

/* runtime.allgs is the longest slice of goroutines among the variables. */
static uint64_t find_all_goroutines(struct go *go)
{
    struct address_range bss = go->table.bss;
    uint64_t best = 0, longest = 0;
    for (uint64_t slice = bss.start; slice < MIN(bss.end, bss.start + SEARCH_LIMIT);
         slice += WORD) {
        uint64_t length = go_word(go, slice, WORD);
        if (length > longest && length <= GOROUTINE_LIMIT &&
            length <= go_word(go, slice, 2 * (uint64_t)WORD) &&
            is_goroutine(go, go_word(go, go_word(go, slice, 0), 0))) {
            best = slice;
            longest = length;
        }
    }
    return best;
}

void goroutines_read(struct go *go)
{
    if (!go->all_goroutines)
        go->all_goroutines = find_all_goroutines(go);
    uint64_t list = go_word(go, go->all_goroutines, 0);
    uint64_t count = MIN(go_word(go, go->all_goroutines, WORD), GOROUTINE_LIMIT);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t goroutine = go_word(go, list, i * WORD);
        enum status status = status_of(go, goroutine);
        if (!is_goroutine(go, goroutine) || status == DEAD || (int)status == DEAD_FOR_CALLBACKS)
            continue;
        vector_append(&go->now.arena, &go->now.goroutines, goroutine);
        uint64_t machine = go_field(go, goroutine, machine);
        if (go_field(go, machine, current_goroutine) == goroutine)
            map_insert(&go->now.machines, go_field(go, machine, thread_id), NULL)->index = machine;
    }
}

/* A goroutine that waits inside a call from C stays tied to the thread that has the C frames. */
uint64_t machine_of(struct go *go, const struct stack *stack)
{
    if (!stack->thread)
        return go_field(go, goroutine_of(go, stack), locked_machine);
    const struct map_entry *entry = map_find(&go->now.machines, (uint64_t)stack->thread->inner_id);
    return entry ? entry->index : 0;
}

uint64_t goroutine_of(struct go *go, const struct stack *stack)
{
    if (stack->thread)
        return go_field(go, machine_of(go, stack), current_goroutine);
    return go->has_layout && is_goroutine(go, stack->task) ? stack->task : 0;
}

static bool is_on_thread(struct go *go, uint64_t goroutine)
{
    uint64_t machine = go_field(go, goroutine, machine);
    const struct target_thread *thread =
        target_thread_by_inner_id(go->target, (pid_t)go_field(go, machine, thread_id));
    return thread && thread->registers.known &&
           go_field(go, machine, current_goroutine) == goroutine;
}

/* The collector's workers and their like, which Go's own dump leaves out too. */
static bool is_the_runtimes(struct go *go, uint64_t goroutine)
{
    const struct go_function *start = go_function_of(go, go_field(go, goroutine, start));
    return start && string_starts_with_any(start->name, "runtime.", "unique.") &&
           !string_equals(start->name, "runtime.main") &&
           !string_starts_with(start->name, "runtime.corostart");
}

struct registers goroutine_saved_registers(struct go *go, uint64_t goroutine)
{
    const struct cpu *cpu = go->target->cpu;
    struct registers registers =
        registers_make(cpu, go_field(go, goroutine, saved_pc), go_field(go, goroutine, saved_sp),
                       go_field(go, goroutine, saved_fp));
    if (cpu->link >= 0)
        registers_set(&registers, cpu->link, go_field(go, goroutine, saved_link));
    return registers;
}

void goroutines_add_tasks(struct go *go)
{
    vector_for_each (entry, &go->now.goroutines) {
        uint64_t goroutine = *entry;
        if (is_on_thread(go, goroutine) || is_the_runtimes(go, goroutine))
            continue;
        struct registers registers =
            status_of(go, goroutine) == IN_CALL
                ? registers_make(go->target->cpu, go_field(go, goroutine, call_pc),
                                 go_field(go, goroutine, call_sp), 0)
                : goroutine_saved_registers(go, goroutine);
        /* What a running goroutine saved is out of date. */
        bool saved = status_of(go, goroutine) != RUNNING;
        go->workspace->add_task(go->workspace, goroutine, saved ? &registers : NULL);
    }
}

const char *go_string_at(struct go *go, uint64_t header)
{
    struct slice text = {.size = MIN(go_word(go, header, WORD), STRING_LIMIT)};
    text.data = target_text(go->target, go_word(go, header, 0), text.size, &go->now.arena);
    return text.data ? report_text(go->workspace->report, text) : NULL;
}

/* The reasons are numbered anew in most versions, so this finds the program's own list of them. */
static uint64_t find_wait_reasons(struct go *go)
{
    const struct target_module *module = go->table.module;
    const struct elf_section *data = elf_file_section(module_file(module->file), ".data");
    for (uint64_t offset = 0; data && offset < data->bytes.size; offset += WORD) {
        uint64_t entry = module->bias + data->header.sh_addr + offset;
        if (go_word(go, entry, WORD) == strlen(FIRST_WAIT_REASON) &&
            string_equals(go_string_at(go, entry), FIRST_WAIT_REASON))
            return entry - STRING_SIZE;
    }
    return module->start; /* no list, and no second search */
}

const char *goroutine_state(struct go *go, uint64_t goroutine)
{
    switch (status_of(go, goroutine)) {
    case RUNNABLE:
        return "runnable";
    case RUNNING:
        return "running";
    case IN_CALL:
        return "syscall";
    case WAITING:
        break;
    default:
        return NULL;
    }
    if (!go->wait_reasons)
        go->wait_reasons = find_wait_reasons(go);
    if (go->wait_reasons == go->table.module->start)
        return NULL;
    uint64_t reason = target_u8(go->target, goroutine + go->layout.wait_reason);
    struct map_entry *words = map_insert(&go->now.reasons, reason, NULL);
    if (!words->pointer)
        words->pointer = (void *)go_string_at(go, go->wait_reasons + reason * STRING_SIZE);
    return words->pointer;
}
