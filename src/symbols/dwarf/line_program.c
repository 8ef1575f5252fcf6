#include "symbols/dwarf/line_program.h"

#include "base/memory.h"

#include <dwarf.h>

struct line_machine {
    struct line_header *header;
    struct table_draft *draft;
    struct address_range code;

    uint64_t address, file;
    uint32_t line, discriminator;

    size_t first_row;     /* of the current sequence */
    bool discarded;       /* it is for code that the linker left out */
    claim_list sequences; /* each is owned by its first row */
};

static void start_sequence(struct line_machine *machine)
{
    machine->address = 0;
    machine->file = machine->line = 1;
    machine->discriminator = 0;
    machine->first_row = machine->draft->rows.count;
    machine->discarded = false;
}

static void add_row(struct line_machine *machine, uint32_t file)
{
    typeof(machine->draft->rows) *rows = &machine->draft->rows;
    struct row row = {(uint32_t)(machine->address - machine->code.start), file, machine->line,
                      EXCHANGE(machine->discriminator, 0)};
    /* Of several rows for one address, the last is the one that covers any code. */
    while (rows->count > machine->first_row && rows->items[rows->count - 1].start >= row.start)
        rows->count--;
    if (rows->count > machine->first_row) {
        const struct row *last = &rows->items[rows->count - 1];
        if (last->file == file && last->line == row.line &&
            last->discriminator == row.discriminator)
            return;
    }
    *vector_push(NULL, rows) = row;
}

static void emit(struct line_machine *machine)
{
    bool is_first = machine->draft->rows.count == machine->first_row;
    machine->discarded |= is_first && !range_contains(machine->code, machine->address);
    if (!machine->discarded)
        add_row(machine, line_header_file(machine->header, machine->file, machine->draft));
}

static void end_sequence(struct line_machine *machine)
{
    typeof(machine->draft->rows) *rows = &machine->draft->rows;
    if (rows->count > machine->first_row) {
        add_row(machine, NOTHING);
        *vector_push(NULL, &machine->sequences) =
            (struct claim){rows->items[machine->first_row].start, vector_last(rows)->start,
                           (uint32_t)machine->first_row};
    }
    start_sequence(machine);
}

static void advance(struct line_machine *machine, uint64_t instructions)
{
    machine->address += instructions * machine->header->instruction_size;
}

static void run_extended(struct line_machine *machine, struct cursor operation)
{
    switch (cursor_u8(&operation)) {
    case DW_LNE_end_sequence:
        end_sequence(machine);
        break;
    case DW_LNE_set_address:
        machine->address = form_read_word(&operation, cursor_remaining(&operation));
        break;
    case DW_LNE_set_discriminator:
        machine->discriminator = (uint32_t)cursor_uleb128(&operation);
        break;
    default:
        break;
    }
}

static void run_standard(struct line_machine *machine, uint8_t opcode, struct cursor *program)
{
    const struct line_header *header = machine->header;
    switch (opcode) {
    case 0:
        run_extended(machine, cursor_split(program, cursor_uleb128(program)));
        break;
    case DW_LNS_copy:
        emit(machine);
        break;
    case DW_LNS_advance_pc:
        advance(machine, cursor_uleb128(program));
        break;
    case DW_LNS_advance_line:
        machine->line += (uint32_t)cursor_sleb128(program);
        break;
    case DW_LNS_set_file:
        machine->file = cursor_uleb128(program);
        break;
    case DW_LNS_const_add_pc:
        advance(machine, (uint8_t)(UINT8_MAX - header->first_special_opcode) / header->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        machine->address += cursor_u16(program);
        break;
    default:
        for (uint8_t i = 0; i < header->operand_counts[opcode - 1]; i++)
            cursor_uleb128(program);
    }
}

static bool are_in_order(const claim_list *sequences)
{
    for (size_t i = 1; i < sequences->count; i++)
        if (sequences->items[i].start < sequences->items[i - 1].end)
            return false;
    return true;
}

/* Where sequences overlap, as those of functions that the linker has merged do, the first stays. */
static void sort_sequences(claim_list *sequences, struct table_draft *draft)
{
    size_t count = EXCHANGE(draft->rows.count, 0);
    AUTO_FREE struct row *rows = xreallocarray(NULL, count, sizeof *rows);
    memcpy(rows, draft->rows.items, count * sizeof *rows);

    claims_sort(sequences);
    uint32_t covered = 0;
    vector_for_each (sequence, sequences) {
        if (sequence->start < covered)
            continue;
        covered = sequence->end;
        const struct row *row = &rows[sequence->owner];
        do
            draft->rows.items[draft->rows.count++] = *row;
        while (row++->start < sequence->end);
    }
}

void line_program_run(struct line_header *header, struct table_draft *draft)
{
    struct dwarf_file *file = header->unit->file;
    struct line_machine machine = {.header = header, .draft = draft, .code = file->elf->code};
    start_sequence(&machine);

    struct cursor program = header->program;
    while (cursor_remaining(&program) > 0) {
        uint8_t opcode = cursor_u8(&program);
        if (opcode < header->first_special_opcode) {
            run_standard(&machine, opcode, &program);
            continue;
        }
        uint8_t special = opcode - header->first_special_opcode;
        advance(&machine, special / header->line_range);
        machine.line += (uint32_t)(header->line_base + special % header->line_range);
        emit(&machine);
    }
    if (program.failed || draft->rows.count > machine.first_row)
        dwarf_file_damaged(file, SECTION_LINES, header->offset);
    draft->rows.count = machine.first_row;

    if (!are_in_order(&machine.sequences))
        sort_sequences(&machine.sequences, draft);
    vector_free(&machine.sequences);
}
