#include "target/core_notes.h"

/* Offsets in the 64-bit `struct elf_prstatus` and `struct elf_prpsinfo`. */
enum { STATUS_SIGNAL = 12, STATUS_ID = 32, STATUS_REGSET = 112 };
enum { INFO_FLAGS = 8, INFO_NAME = 40, INFO_NAME_SIZE = 16, INFO_COMMAND_SIZE = 80 };
enum { NOTE_ALIGNMENT = 4 };

static bool check_header(const Elf64_Ehdr *header, struct error *error)
{
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return error_set(error, "not a core file");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return error_set(error, "only cores of 64-bit little-endian processes can be read");
    if (header->e_type != ET_CORE)
        return error_set(error, "an ELF file, but not a core");
    return cpu_by_machine(header->e_machine) ||
           error_set(error, "a core of ELF machine %u; only x86-64 and aarch64 can be read",
                     header->e_machine);
}

const struct cpu *core_header_cpu(const Elf64_Ehdr *header, struct error *error)
{
    return check_header(header, error) ? cpu_by_machine(header->e_machine) : NULL;
}

static void parse_status(struct cursor note, const struct cpu *cpu, struct arena *arena,
                         struct core_notes *notes)
{
    struct core_thread thread = {.extra.first_argument = LOST_ARGUMENT};
    cursor_seek(&note, STATUS_SIGNAL);
    thread.signal = cursor_u16(&note);
    cursor_seek(&note, STATUS_ID);
    thread.id = (pid_t)cursor_u32(&note);
    cursor_seek(&note, STATUS_REGSET);
    thread.regset = cursor_take(&note, cpu->regset_size);
    if (!note.failed)
        vector_append(arena, &notes->threads, thread);
}

static struct slice take_padded_text(struct cursor *note, size_t size)
{
    const char *text = cursor_take(note, size);
    return text ? (struct slice){text, strnlen(text, size)} : SLICE("");
}

static void parse_process(struct cursor note, struct core_notes *notes)
{
    cursor_seek(&note, INFO_FLAGS);
    notes->flags = cursor_u64(&note);
    notes->uid = cursor_u32(&note);
    notes->gid = cursor_u32(&note);
    notes->pid = (pid_t)cursor_u32(&note);
    notes->parent_pid = (pid_t)cursor_u32(&note);
    cursor_seek(&note, INFO_NAME);
    notes->name = take_padded_text(&note, INFO_NAME_SIZE);
    notes->command = take_padded_text(&note, INFO_COMMAND_SIZE);
}

/* A count and a page size; the start, end and offset in pages of each; then all the paths. */
static void parse_files(struct cursor note, struct arena *arena, struct core_notes *notes)
{
    uint64_t count = cursor_u64(&note), page_size = cursor_u64(&note), entry[3];
    struct cursor entries = cursor_split(&note, MIN(count, note.size) * sizeof entry);
    while (cursor_read(&entries, entry, sizeof entry)) {
        const char *path = cursor_string(&note);
        if (note.failed)
            return;
        *vector_push(arena, &notes->files) =
            (struct core_mapped_file){entry[0], entry[1], entry[2] * page_size, path};
    }
}

static void parse_note(uint32_t type, struct cursor note, const struct cpu *cpu,
                       struct arena *arena, struct core_notes *notes)
{
    switch (type) {
    case NT_PRSTATUS:
        parse_status(note, cpu, arena, notes);
        break;
    case NT_PRPSINFO:
        parse_process(note, notes);
        break;
    case NT_FILE:
        parse_files(note, arena, notes);
        break;
    case NT_AUXV:
        notes->auxv = note;
        break;
    case NT_SIGINFO:
        if (notes->threads.count <= 1)
            notes->signal_info = cursor_take(&note, sizeof(siginfo_t));
        break;
    case NT_ARM_TLS:
        if (notes->threads.count > 0)
            vector_last(&notes->threads)->extra.thread_pointer = cursor_u64(&note);
        break;
    default:
        break;
    }
}

void core_notes_parse(struct cursor bytes, const struct cpu *cpu, struct arena *arena,
                      struct core_notes *notes)
{
    for (Elf64_Nhdr header; cursor_read(&bytes, &header, sizeof header);) {
        struct slice owner =
            take_padded_text(&bytes, roundup((uint64_t)header.n_namesz, NOTE_ALIGNMENT));
        struct cursor note = cursor_split(&bytes, header.n_descsz);
        cursor_take(&bytes, -header.n_descsz % NOTE_ALIGNMENT);
        notes->by_debugger |= slice_is(owner, "GDB");
        if (!note.failed && slice_is_any(owner, WORDS("CORE", "LINUX")))
            parse_note(header.n_type, note, cpu, arena, notes);
    }
}

struct target_signal core_notes_signal(const struct core_notes *notes, const struct cpu *cpu)
{
    const struct core_thread *first = notes->threads.items;
    struct target_signal signal = {.thread = first->id,
                                   .registers = registers_from_regset(cpu, first->regset)};
    int number = first->signal;
    if (notes->signal_info)
        memcpy(&signal.info, notes->signal_info, sizeof signal.info);
    if (signal.info.si_signo != number) {
        signal.info = (siginfo_t){.si_signo = number};
        signal.number_only = true;
    }
    return signal;
}
