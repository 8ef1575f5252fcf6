#include "logs/parse/registers.h"

#include "cpu/fault.h"
#include "logs/parse/pattern.h"
#include "logs/parse/signals.h"

enum {
    NAME_LIMIT = 8,
    REGISTER_NUMBER_LIMIT = 32,
    PAGE_FAULT_TRAP = 14,
    PAGE_FAULT_WRITE = 1 << 1,
    PAGE_FAULT_FETCH = 1 << 4,
};

static const char *const named_registers[] = {
    "rax", "rbx",    "rcx", "rdx", "rsi", "rdi", "rbp", "rsp",    "rip",  "eax",    "ebx",
    "ecx", "edx",    "esi", "edi", "ebp", "esp", "eip", "eflags", "efl",  "rflags", "rfl",
    "err", "trapno", "cr2", "pc",  "sp",  "fp",  "lr",  "pstate", "cpsr", "far",    "esr",
    "ctr", "nip",    "lnk", "msr", "iar", "psw", "ra",  "npc",    NULL,
};
/* Of x86, ARM, POWER, s390, SPARC and RISC-V. */
static const char *const numbered_registers[] = {"r", "x", "gpr", "g", "o", "l",
                                                 "i", "a", "s",   "t", NULL};

static bool is_register(struct slice name)
{
    if (slice_is_any(name, named_registers))
        return true;
    uint64_t number;
    return slice_is_any(slice_take_while(&name, char_is_letter), numbered_registers) &&
           slice_take_decimal(&name, &number) && number < REGISTER_NUMBER_LIMIT && name.size == 0;
}

static void lower_case(struct slice name, char lower[NAME_LIMIT + 1])
{
    for (size_t i = 0; i < name.size; i++)
        lower[i] = char_is_letter(name.data[i]) ? (char)(name.data[i] | ' ') : name.data[i];
    lower[name.size] = '\0';
}

/* A whole word of 32 or 64 bits. Anything shorter was cut off, or is a segment register. */
static bool is_full_width(struct slice digits)
{
    slice_skip(&digits, "0x");
    return digits.size == 8 || digits.size == 16;
}

bool log_read_registers(struct report *report, struct thread *thread, struct slice line)
{
    bool found = false;
    size_t width = 0;
    for (;;) {
        struct slice name = slice_take_while(&line, char_is_word);
        struct match match;
        if (name.size == 0 || name.size > NAME_LIMIT ||
            !pattern_match_any(line, WORDS("=%_%x", ":%_%x"), &match))
            return found;
        line = match.rest;
        slice_skip(&line, ",");
        slice_skip_spaces(&line);

        char lower[NAME_LIMIT + 1];
        lower_case(name, lower);
        if (!is_register(slice_of(lower)) || !is_full_width(match.text[0]))
            continue;
        found = true;
        bool cut_short =
            line.size == 0 && match.text[0].size < width && !string_is_any(lower, "cpsr", "esr");
        width = match.text[0].size;
        /* HotSpot lists the registers again to explain them, at times with other numbers. */
        if (!cut_short && !thread_register(thread, lower).known)
            thread_set_register(&report->arena, thread, name, match.number[0]);
    }
}

struct number log_read_address(const struct report *report, struct slice digits)
{
    struct number address = {0};
    slice_skip(&digits, "0x");
    bool is_wide = string_contains_any(report->process.arch, "64", "s390x");
    address.known = is_full_width(digits) && (!is_wide || digits.size == 16) &&
                    slice_take_hex(&digits, &address.value);
    return address;
}

void log_code_add(struct log_code *code, struct slice row, size_t skip)
{
    for (struct slice word; (word = slice_take_word(&row)).size > 0;) {
        struct slice digits = word;
        uint64_t value;
        if (word.size % 2 || !slice_take_hex(&digits, &value) || digits.size > 0)
            return;
        for (size_t i = 0; i < word.size / 2 && code->size < LOG_CODE_LIMIT; i++, value >>= 8) {
            if (skip > 0)
                skip--;
            else
                code->bytes[code->size++] = (uint8_t)value;
        }
    }
}

enum access log_page_fault_access(uint64_t error_code)
{
    if (error_code & PAGE_FAULT_FETCH)
        return ACCESS_EXECUTE;
    return error_code & PAGE_FAULT_WRITE ? ACCESS_WRITE : ACCESS_READ;
}

/* HotSpot and OpenJ9 call AArch64's registers R0 to R30. */
static struct thread with_usual_names(struct arena *arena, const struct report *report,
                                      const struct thread *thread)
{
    bool is_aarch64 = string_equals(report->process.arch, "aarch64");
    struct thread renamed = {0};
    vector_for_each (value, &thread->registers) {
        struct register_value copy = *value;
        if (is_aarch64 && copy.name[0] == 'r')
            copy.name = arena_format(arena, "x%s", copy.name + 1);
        vector_append(arena, &renamed.registers, copy);
    }
    return renamed;
}

void log_describe_fault(struct report *report, const struct thread *thread,
                        const struct log_code *code)
{
    if (!report->signal.name || log_signal_was_sent(&report->signal))
        return;
    struct number pc = thread_program_counter(thread), address = report->signal.address;
    bool is_memory_fault =
        string_is_any(report->signal.name, "SIGSEGV", "SIGBUS", "EXCEPTION_ACCESS_VIOLATION");
    if (is_memory_fault && pc.known && address.known && pc.value == address.value) {
        report->fault.access = ACCESS_EXECUTE;
        report->fault.address = address;
        return;
    }

    enum access reported = report->fault.access;
    if (is_memory_fault && thread_register(thread, "trapno").value == PAGE_FAULT_TRAP)
        reported = log_page_fault_access(thread_register(thread, "err").value);
    if (code && code->size > 0) {
        AUTO_ARENA struct arena names = {0};
        struct thread renamed = with_usual_names(&names, report, thread);
        fault_decode(report, &renamed, code->bytes, code->size);
    }
    report->fault.access = reported ?: report->fault.access;
}

enum access log_access_named(struct slice words)
{
    if (slice_contains_ignoring_case(words, "write"))
        return ACCESS_WRITE;
    return slice_contains_ignoring_case(words, "read") ? ACCESS_READ : ACCESS_UNKNOWN;
}
