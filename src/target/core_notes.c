#include "target/core_notes.h"

#include <elf.h>

/* Offsets in the 64-bit `struct elf_prstatus` and `struct elf_prpsinfo`. */
enum { STATUS_SIGNAL = 12, STATUS_ID = 32, STATUS_REGSET = 112 };
enum { INFO_FLAGS = 8, INFO_NAME = 40, INFO_NAME_SIZE = 16, INFO_COMMAND_SIZE = 80 };
enum { NOTE_ALIGNMENT = 4 };

static void parse_status(struct cursor note, const struct cpu *cpu, struct arena *arena,
                         struct core_notes *notes)
{
    struct core_thread thread = {0};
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
            vector_last(&notes->threads)->thread_pointer = cursor_u64(&note);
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
        if (!note.failed && slice_is_any(owner, WORDS("CORE", "LINUX")))
            parse_note(header.n_type, note, cpu, arena, notes);
    }
}
