/* A fault on an address: null plus an offset, or any other pointer that leads nowhere. */
#include "cpu/fault.h"
#include "diagnose/garbage.h"
#include "diagnose/remedies.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

enum {
    FUNCTION_ENTRY_SIZE = 32, /* so near its start, a function has used little but its arguments */
    SMALLEST_PAGE = 4 * KIB,
    SMALLEST_VECTOR = 16,
};

static bool is_bad_jump(const struct inquiry *inquiry, uint64_t address)
{
    struct number counter = thread_program_counter(inquiry->thread);
    return inquiry->report->fault.access == ACCESS_EXECUTE ||
           (counter.known && counter.value == address);
}

/* "read 8 bytes", "wrote" or "accessed memory". */
static const char *say_access(const struct inquiry *inquiry)
{
    const struct fault *fault = &inquiry->report->fault;
    if (fault->access != ACCESS_READ && fault->access != ACCESS_WRITE)
        return "accessed memory";
    const char *verb = fault->access == ACCESS_READ ? "read" : "wrote";
    /* The width of the vectors that strlen uses is nothing that its caller chose. */
    return fault->size > 0 && (!inquiry->blamed || inquiry->blamed == inquiry->top)
               ? say(inquiry, "%s %s", verb, text_count((uint64_t)fault->size, "byte").text)
               : verb;
}

static void cite_instruction(struct inquiry *inquiry)
{
    const struct fault *fault = &inquiry->report->fault;
    if (fault->instruction && fault->base_register && fault->base_value.known)
        add_evidence(inquiry, "The instruction is %s, and %s is %#" PRIx64 ".", fault->instruction,
                     fault->base_register, fault->base_value.value);
    else if (fault->instruction)
        add_evidence(inquiry, "The instruction is %s.", fault->instruction);
}

static void cite_garbage(struct inquiry *inquiry, uint64_t pointer)
{
    enum { ADDRESS_BITS = 48, SIGNATURE_BITS = 7 };
    uint64_t high_bits = pointer >> ADDRESS_BITS;
    const char *garbage = describe_garbage(inquiry, pointer);
    if (string_equals(inquiry->report->process.arch, "aarch64") && !garbage && high_bits &&
        high_bits < 1U << SIGNATURE_BITS)
        add_evidence(inquiry,
                     "Only the bits of a pointer-authentication signature are wrong in it: code "
                     "that switches stacks may have been built without support for that.");
    if (garbage)
        add_evidence(inquiry,
                     "The pointer %#" PRIx64 " is %s: it was overwritten, freed or never set.",
                     pointer, garbage);
}

static void cite_mapping(struct inquiry *inquiry, uint64_t address)
{
    const struct fault *fault = &inquiry->report->fault;
    const struct mapping *mapping = &fault->mapping;
    const char *what = mapping->path ? say_path(inquiry, mapping->path) : "anonymous memory";
    if (string_starts_with(mapping->permissions, "---"))
        add_evidence(inquiry,
                     "The address lies in %s that allows no access: a guard page, or space that is "
                     "only reserved.",
                     mapping->path ? say(inquiry, "a part of %s", what) : "memory");
    else if (mapping->permissions)
        add_evidence(inquiry, "The address lies in %s, mapped %s%s.", what, mapping->permissions,
                     fault->access == ACCESS_WRITE && !strchr(mapping->permissions, 'w')
                         ? ", which is read-only"
                         : "");
    else if (fault->unmapped && !address_is_noncanonical(address))
        add_evidence(inquiry, "Nothing is mapped there.");

    if (address % SMALLEST_PAGE == 0 && fault->access != ACCESS_EXECUTE &&
        !address_is_noncanonical(address))
        add_evidence(inquiry, "The address is the first byte of a page, as when a loop or a copy "
                              "runs off the end of a buffer.");
}

/* A fault in strlen or memcpy is its caller's doing. */
static void cite_callee(struct inquiry *inquiry)
{
    const struct frame *top = inquiry->top;
    if (!top || !inquiry->blamed || top >= inquiry->blamed || !top->function)
        return;
    const struct frame *called = inquiry->blamed - 1;
    if (frame_is_allocator(top))
        add_evidence(inquiry,
                     "The fault is inside the allocator (%s), which suggests that the heap was "
                     "damaged earlier.",
                     top->function);
    else if (top->role == ROLE_SYSTEM)
        add_evidence(inquiry, "The fault is in %s, to which %s passed the pointer.",
                     label_function(&inquiry->report->arena, called->function ? called : top),
                     inquiry->blamed->function ? inquiry->actor : "its caller");
    else if (called->role == ROLE_RUNTIME)
        add_evidence(inquiry, "The fault is inside %s, which %s called: check its arguments.",
                     called->function ? label_function(&inquiry->report->arena, called)
                                      : called->package,
                     inquiry->actor);
}

static void suggest_guard(struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    if (string_equals(report->process.os, "linux") &&
        report->heap.allocator_type != ALLOCATOR_GUARD && guard_would_apply(inquiry))
        add_next_step(inquiry,
                      "If the pointer came from freed or overrun memory, %s stops at that access.",
                      say_run_line(inquiry, "--guard-heap"));
}

/*
 * Whether the address has a shape that tells where the pointer came from, and it is not the heap.
 */
static bool cite_origin(struct inquiry *inquiry, uint64_t pointer)
{
    const struct fault *fault = &inquiry->report->fault;
    if (pointer == UINT64_MAX)
        add_next_step(inquiry,
                      "The pointer is -1, which mmap, shmat and iconv_open return when they "
                      "fail: check for that result.");
    else if (fault->unmapped && fault->access != ACCESS_EXECUTE &&
             (int64_t)pointer == (int32_t)pointer && !describe_garbage(inquiry, pointer))
        add_next_step(inquiry,
                      "The pointer fits in 32 bits. Look for an integer that is used as a pointer, "
                      "or a pointer that passed through an int, as one does when a prototype or "
                      "ctypes's `restype` or `argtypes` is missing.");
    else if (fault->access == ACCESS_WRITE &&
             string_starts_with_any(fault->mapping.permissions, "r--", "r-x") &&
             fault->mapping.path)
        add_next_step(inquiry, "Look for a write to a string literal, a constant, or a file that "
                               "was mapped for reading.");
    else
        return false;
    return true;
}

static bool conclude_null(struct inquiry *inquiry, uint64_t address, enum confidence confidence)
{
    if (is_bad_jump(inquiry, address))
        return conclude(inquiry, CAUSE_NULL_DEREFERENCE, confidence,
                        "%s called a null function pointer.", inquiry->actor);
    const char *offset = address ? say(inquiry, ", at offset %#" PRIx64, address) : "";
    return conclude(inquiry, CAUSE_NULL_DEREFERENCE, confidence, "%s %s through a null pointer%s.",
                    inquiry->actor, say_access(inquiry), offset);
}

static bool conclude_wild(struct inquiry *inquiry, uint64_t address)
{
    const struct report *report = inquiry->report;
    uint64_t pointer = report->fault.base_value.known ? report->fault.base_value.value : address;
    cite_garbage(inquiry, pointer);
    if (report->signal.address.known && report->signal.address.value != address)
        add_evidence(inquiry,
                     "The system reported address %#" PRIx64
                     ", as it does when a pointer is not a possible address at all.",
                     report->signal.address.value);
    cite_mapping(inquiry, address);
    if (!cite_origin(inquiry, address - pointer < NULL_PAGE_END ? pointer : address))
        suggest_guard(inquiry);

    if (is_bad_jump(inquiry, address))
        return conclude(inquiry, CAUSE_BAD_ADDRESS, CONFIDENCE_CERTAIN,
                        "%s jumped to %#" PRIx64 ", where there is no code.", inquiry->actor,
                        address);
    return conclude(inquiry, CAUSE_BAD_ADDRESS, CONFIDENCE_CERTAIN,
                    "%s %s at the bad address %#" PRIx64 ".", inquiry->actor, say_access(inquiry),
                    address);
}

/*
 * Without the instruction, an impossible pointer counts only as the first argument of a function
 * that has just been entered. Any other register may hold a hash or a stack canary.
 */
static bool blame_first_argument(struct inquiry *inquiry)
{
    const char *name = fault_first_argument(inquiry->report, inquiry->thread);
    if (!name)
        return false;
    struct number argument = thread_register(inquiry->thread, name);
    const struct frame *top = inquiry->top;
    if (!top || !top->symbol_offset.known || top->symbol_offset.value > FUNCTION_ENTRY_SIZE ||
        !address_is_noncanonical(argument.value))
        return false;

    add_evidence(inquiry, "The fault is %s into %s, whose first argument, %s, is %#" PRIx64 ".",
                 text_count(top->symbol_offset.value, "byte").text,
                 label_function(&inquiry->report->arena, top), name, argument.value);
    add_evidence(inquiry, "No address can have that value, and for such a pointer the system "
                          "reports address 0: this is no null pointer.");
    cite_garbage(inquiry, argument.value);
    add_next_step(inquiry,
                  "Check what reaches %s: the object was freed, never initialised, or is not of "
                  "the type expected.",
                  inquiry->actor);
    return conclude(inquiry, CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
                    "%s used %#" PRIx64 " as a pointer.", inquiry->actor, argument.value);
}

static bool is_protection_fault(const struct inquiry *inquiry)
{
    return signal_code_is(inquiry, "SI_KERNEL", "EXC_I386_GPFLT") ||
           (signal_is(inquiry, "EXCEPTION_ACCESS_VIOLATION") &&
            inquiry->report->signal.address.value == UINT64_MAX &&
            !inquiry->report->fault.address.known);
}

static bool conclude_protection_fault(struct inquiry *inquiry)
{
    add_evidence(inquiry,
                 "This is a general-protection fault, for which the system gives no address.");
    suggest_guard(inquiry);
    return conclude(inquiry, CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
                    "%s used a pointer that is not a possible address, or not aligned as the "
                    "instruction needs.",
                    inquiry->actor);
}

/* Aligned vector instructions fault on a valid address that is not a multiple of their size. */
bool is_misaligned_access(const struct inquiry *inquiry)
{
    const struct fault *fault = &inquiry->report->fault;
    uint64_t address = fault_address(inquiry).value;
    bool refused = signal_code_is(inquiry, "BUS_ADRALN") ||
                   (is_protection_fault(inquiry) && fault->size >= SMALLEST_VECTOR &&
                    address % (uint64_t)fault->size);
    return refused && !address_is_noncanonical(address) && address >= NULL_PAGE_END;
}

static bool blame_alignment(struct inquiry *inquiry, uint64_t address)
{
    if (!is_misaligned_access(inquiry))
        return false;
    inquiry->headline = "Misaligned access";
    return conclude(inquiry, CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
                    "%s %s at %#" PRIx64 ", which is not aligned as the instruction needs.",
                    inquiry->actor, say_access(inquiry), address);
}

/* What a debugger's backtrace can show without a fault address. */
static bool judge_by_frames(struct inquiry *inquiry)
{
    const struct frame *top = inquiry->top;
    if (top && top->address.known && top->address.value < NULL_PAGE_END && !top->function &&
        !top->module)
        return conclude(inquiry, CAUSE_NULL_DEREFERENCE, CONFIDENCE_LIKELY,
                        "%s called a null function pointer.", inquiry->actor);
    if (top && string_equals(pairs_get(&top->arguments, "this"), "0x0"))
        return conclude(inquiry, CAUSE_NULL_DEREFERENCE, CONFIDENCE_LIKELY,
                        "%s was called on a null object.",
                        label_function(&inquiry->report->arena, top));
    return false;
}

/* Some libraries abort by writing through a null pointer. */
static bool blame_failed_check(struct inquiry *inquiry)
{
    const char *message =
        find_message(inquiry, MESSAGE_UNKNOWN, WORDS("Assert", "assert", "ASSERT", "Check failed"));
    return message &&
           conclude(inquiry, CAUSE_ASSERTION, CONFIDENCE_LIKELY,
                    "%s faulted at address 0, probably on purpose, after a check failed: %s",
                    inquiry->actor, message);
}

/* Text in a register hints at a general-protection fault, but need not be the pointer. */
static bool doubt_for_text(struct inquiry *inquiry)
{
    const struct frame *top = inquiry->top;
    if (!top || (top == inquiry->blamed && !frame_hides_native_code(inquiry, top) &&
                 !frame_is_allocator(top) && !string_contains_any(top->function, "alloc", "free")))
        return false;
    vector_for_each (known, &inquiry->thread->registers) {
        const char *garbage =
            address_is_noncanonical(known->value) ? describe_garbage(inquiry, known->value) : NULL;
        if (string_starts_with(garbage, "the text") && fault_register_is_scratch(known->name)) {
            add_evidence(inquiry,
                         "%s holds %s, and for a pointer like that the system reports address 0.",
                         known->name, garbage);
            suggest_guard(inquiry);
            return conclude(
                inquiry, CAUSE_BAD_ADDRESS, CONFIDENCE_POSSIBLE,
                "%s used either a null pointer, or one that had been overwritten with text.",
                inquiry->actor);
        }
    }
    return false;
}

/* A log may give address 0 and no code, which leaves a general-protection fault open. */
static bool zero_is_doubtful(const struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    return !report->fault.address.known && !is_bad_jump(inquiry, 0) &&
           (!report->signal.code || string_equals(report->process.os, "macos"));
}

bool bad_pointer_verdict(struct inquiry *inquiry)
{
    if (!is_memory_fault(inquiry) || signal_code_is(inquiry, "SI_USER", "SI_TKILL"))
        return false;
    pointer_explain(inquiry);
    cite_instruction(inquiry);
    cite_callee(inquiry);

    struct number address = fault_address(inquiry);
    if (is_protection_fault(inquiry) && !inquiry->report->fault.address.known)
        return blame_first_argument(inquiry) || conclude_protection_fault(inquiry);
    if (!address.known)
        return judge_by_frames(inquiry);
    if (address.value == 0 && zero_is_doubtful(inquiry))
        return blame_first_argument(inquiry) || blame_failed_check(inquiry) ||
               doubt_for_text(inquiry) || conclude_null(inquiry, 0, CONFIDENCE_LIKELY);
    if (address.value < NULL_PAGE_END)
        return conclude_null(inquiry, address.value, CONFIDENCE_CERTAIN);
    return blame_alignment(inquiry, address.value) || conclude_wild(inquiry, address.value);
}
