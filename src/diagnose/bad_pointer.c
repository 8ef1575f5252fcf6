/* A fault on an address: null plus an offset, or any other pointer that leads nowhere. */
#include "cpu/fault.h"
#include "diagnose/garbage.h"
#include "diagnose/remedies.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/packages.h"
#include "names/roles.h"

enum {
    FUNCTION_ENTRY_SIZE = 32, /* so near its start, a function has used little but its arguments */
    SMALLEST_PAGE = 4 * KIB,
    SMALLEST_VECTOR = 16,
    BLOCK_HEADER = 16,
    LIBRARY_REACH = 256 * MIB,
};

static bool is_bad_jump(const struct judgement *judgement, uint64_t address)
{
    struct number counter = thread_program_counter(judgement->thread);
    return judgement->report->fault.access == ACCESS_EXECUTE ||
           (counter.known && counter.value == address);
}

/* "read 8 bytes", "wrote" or "accessed memory". */
static const char *say_access(const struct judgement *judgement)
{
    const struct fault *fault = &judgement->report->fault;
    if (fault->access != ACCESS_READ && fault->access != ACCESS_WRITE)
        return "accessed memory";
    const char *verb = fault->access == ACCESS_READ ? "read" : "wrote";
    /* The width of the vectors that strlen uses is nothing that its caller chose. */
    return fault->size > 0 && (!judgement->blamed || judgement->blamed == judgement->top)
               ? say(judgement, "%s %s", verb, text_count((uint64_t)fault->size, "byte").text)
               : verb;
}

static void cite_instruction(struct judgement *judgement)
{
    const struct fault *fault = &judgement->report->fault;
    if (fault->instruction && fault->base_register && fault->base_value.known)
        add_evidence(judgement, "The instruction is %s, and %s is %#" PRIx64 ".",
                     fault->instruction, fault->base_register, fault->base_value.value);
    else if (fault->instruction)
        add_evidence(judgement, "The instruction is %s.", fault->instruction);
}

static void cite_garbage(struct judgement *judgement, uint64_t pointer)
{
    enum { ADDRESS_BITS = 48, SIGNATURE_BITS = 7 };
    uint64_t high_bits = pointer >> ADDRESS_BITS;
    const char *garbage = describe_garbage(judgement, pointer);
    bool uses_those_bits = judgement->report->fault.mapping.start.known ||
                           thread_stack_pointer(judgement->thread).value >> ADDRESS_BITS;
    if (string_equals(judgement->report->process.arch, "aarch64") && !garbage && high_bits &&
        high_bits < 1U << SIGNATURE_BITS && !uses_those_bits)
        add_evidence(judgement,
                     "Only the bits of a pointer-authentication signature are wrong in it: code "
                     "that switches stacks may have been built without support for that.");
    if (garbage)
        add_evidence(judgement,
                     "The pointer %#" PRIx64 " is %s: it was overwritten, freed or never set.",
                     pointer, garbage);
}

/* malloc gives a large block pages of its own, after a header, and free() unmaps them. */
bool is_in_released_block(const struct judgement *judgement)
{
    const struct fault *fault = &judgement->report->fault;
    return fault->unmapped && fault->access != ACCESS_EXECUTE &&
           fault->address.value % SMALLEST_PAGE == BLOCK_HEADER && is_among_libraries(judgement);
}

bool is_among_libraries(const struct judgement *judgement)
{
    uint64_t address = judgement->report->fault.address.value;
    vector_for_each (module, &judgement->report->modules)
        if (path_is_shared_library(module->path) && module->base.value > UINT32_MAX &&
            address - module->base.value + LIBRARY_REACH < 2 * (uint64_t)LIBRARY_REACH)
            return true;
    return false;
}

/* A program that is not position-independent lies low, and its heap just above it. In a process, a
 * pointer that had been cut would have been found.
 */
static bool may_be_in_low_heap(const struct judgement *judgement, uint64_t pointer)
{
    vector_for_each (module, &judgement->report->modules)
        if (module->base.known && module->base.value < pointer && pointer <= INT32_MAX)
            return report_is_first_hand(judgement->report);
    return false;
}

static bool is_under_ffi(const struct judgement *judgement)
{
    vector_for_each (frame, &judgement->thread->frames)
        if (frame->role == ROLE_GLUE && frame->language != LANGUAGE_JIT)
            return true;
    return false;
}

static void cite_released_block(struct judgement *judgement)
{
    add_evidence(judgement, "A large block from malloc begins at such an address, and is unmapped "
                            "when it is freed.");
    if (is_under_ffi(judgement))
        add_next_step(judgement, "If native code kept the address of an array or a buffer, keep a "
                                 "reference to that object: a pointer does not keep it alive.");
}

static void cite_mapping(struct judgement *judgement, uint64_t address)
{
    const struct fault *fault = &judgement->report->fault;
    const struct mapping *mapping = &fault->mapping;
    const char *what = mapping->path ? say_path(judgement, mapping->path) : "anonymous memory";
    if (string_starts_with(mapping->permissions, "---"))
        add_evidence(judgement,
                     "The address lies in %s that allows no access: a guard page, or space that is "
                     "only reserved.",
                     mapping->path ? say(judgement, "a part of %s", what) : "memory");
    else if (mapping->permissions)
        add_evidence(judgement, "The address lies in %s, mapped %s%s.", what, mapping->permissions,
                     fault->access == ACCESS_WRITE && !strchr(mapping->permissions, 'w')
                         ? ", which is read-only"
                         : "");
    else if (fault->unmapped && !address_is_noncanonical(judgement, address))
        add_evidence(judgement, "Nothing is mapped there.");

    if (address % SMALLEST_PAGE == 0 && fault->access != ACCESS_EXECUTE &&
        !address_is_noncanonical(judgement, address))
        add_evidence(judgement, "The address is the first byte of a page, as when a loop or a copy "
                                "runs off the end of a buffer, or a mapping has been closed.");
    if (is_in_released_block(judgement))
        cite_released_block(judgement);
}

/* A fault in strlen or memcpy is its caller's doing. */
static void cite_callee(struct judgement *judgement)
{
    const struct frame *top = judgement->top;
    if (!top || !judgement->blamed || top >= judgement->blamed || !top->function)
        return;
    const struct frame *called = judgement->blamed - 1;
    if (frame_is_allocator(top))
        add_evidence(judgement,
                     "The fault is inside the allocator (%s), which suggests that the heap was "
                     "damaged earlier.",
                     top->function);
    else if (top->role == ROLE_SYSTEM)
        add_evidence(judgement, "The fault is in %s, to which %s passed the pointer.",
                     label_function(&judgement->report->arena, called->function ? called : top),
                     judgement->blamed->function ? judgement->actor : "its caller");
    else if (called->role == ROLE_RUNTIME)
        add_evidence(judgement, "The fault is inside %s, which %s called: check its arguments.",
                     called->function ? label_function(&judgement->report->arena, called)
                                      : called->package,
                     judgement->blamed->function ? judgement->actor : "that code");
}

static void suggest_guard(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (string_equals(report->process.os, "linux") &&
        report->heap.allocator_type != ALLOCATOR_GUARD && guard_would_apply(judgement))
        add_next_step(judgement,
                      "If the pointer came from freed or overrun memory, %s stops at that access.",
                      say_run_line(judgement, "--guard-heap"));
}

/*
 * Whether the address has a shape that tells where the pointer came from, and it is not the heap.
 */
static bool cite_origin(struct judgement *judgement, uint64_t pointer)
{
    const struct fault *fault = &judgement->report->fault;
    if (pointer == UINT64_MAX)
        add_next_step(judgement,
                      "The pointer is -1, which mmap, shmat and iconv_open return when they "
                      "fail: check for that result.");
    else if (fault->unmapped && fault->access == ACCESS_EXECUTE && is_among_libraries(judgement))
        add_next_step(judgement,
                      "The address lies among the libraries. Look for one that `dlclose` "
                      "removed, or for generated code that was freed, while in use.");
    else if (fault->unmapped && fault->access != ACCESS_EXECUTE &&
             !may_be_in_low_heap(judgement, pointer) && (int64_t)pointer == (int32_t)pointer &&
             !describe_garbage(judgement, pointer))
        add_next_step(judgement,
                      "The pointer fits in 32 bits. Look for an integer that is used as a pointer, "
                      "or a pointer that passed through an int, as one does when a prototype or "
                      "ctypes's `restype` or `argtypes` is missing.");
    else if (fault->access == ACCESS_WRITE &&
             string_starts_with_any(fault->mapping.permissions, "r--", "r-x") &&
             fault->mapping.path)
        add_next_step(judgement, "Look for a write to a string literal, a constant, or a file that "
                                 "was mapped for reading.");
    else
        return false;
    return true;
}

/* printf prints a null string as "(null)", so a small address that it follows was a number. */
static void suspect_format(struct judgement *judgement, uint64_t address)
{
    const struct frame *blamed = judgement->blamed;
    if (address && blamed && blamed > judgement->top && blamed[-1].role == ROLE_SYSTEM &&
        string_contains(blamed[-1].function, "printf") &&
        string_contains_any(judgement->top->function, "strlen", "strnlen"))
        add_next_step(judgement,
                      "Compare the format with its arguments: `%%s` may have been given the number "
                      "%" PRIu64 ". `-Wformat` finds that.",
                      address);
}

static bool conclude_null(struct judgement *judgement, uint64_t address, enum confidence confidence)
{
    if (is_bad_jump(judgement, address))
        return conclude(judgement, CAUSE_NULL_DEREFERENCE, confidence,
                        "%s called a null function pointer.", judgement->actor);
    suspect_format(judgement, address);
    const char *offset = address ? say(judgement, ", at offset %#" PRIx64, address) : "";
    return conclude(judgement, CAUSE_NULL_DEREFERENCE, confidence,
                    "%s %s through a null pointer%s.", judgement->actor, say_access(judgement),
                    offset);
}

static bool conclude_wild(struct judgement *judgement, uint64_t address)
{
    const struct report *report = judgement->report;
    uint64_t pointer = report->fault.base_value.known ? report->fault.base_value.value : address;
    cite_garbage(judgement, pointer);
    if (report->signal.address.known && report->signal.address.value != address)
        add_evidence(judgement,
                     "The system reported address %#" PRIx64
                     ", as it does when a pointer is not a possible address at all.",
                     report->signal.address.value);
    cite_mapping(judgement, address);
    if (!cite_origin(judgement, address - pointer < NULL_PAGE_END ? pointer : address))
        suggest_guard(judgement);

    if (is_bad_jump(judgement, address))
        return conclude(judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_CERTAIN,
                        "%s jumped to %#" PRIx64 ", where there is no code.", judgement->actor,
                        address);
    return conclude(judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_CERTAIN,
                    "%s %s at the bad address %#" PRIx64 ".", judgement->actor,
                    say_access(judgement), address);
}

/*
 * Without the instruction, an impossible pointer counts only as the first argument of a function
 * that has just been entered. Any other register may hold a hash or a stack canary.
 */
static bool blame_first_argument(struct judgement *judgement)
{
    const char *name = fault_first_argument(judgement->report, judgement->thread);
    if (!name)
        return false;
    struct number argument = thread_register(judgement->thread, name);
    const struct frame *top = judgement->top;
    if (!top || !top->symbol_offset.known || top->symbol_offset.value > FUNCTION_ENTRY_SIZE ||
        !address_is_noncanonical(judgement, argument.value))
        return false;

    add_evidence(judgement, "The fault is %s into %s, whose first argument, %s, is %#" PRIx64 ".",
                 text_count(top->symbol_offset.value, "byte").text,
                 label_function(&judgement->report->arena, top), name, argument.value);
    add_evidence(judgement, "No address can have that value, and for such a pointer the system "
                            "reports address 0: this is no null pointer.");
    cite_garbage(judgement, argument.value);
    add_next_step(judgement,
                  "Check what reaches %s: the object was freed, never initialised, or is not of "
                  "the type expected.",
                  judgement->actor);
    return conclude(judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
                    "%s used %#" PRIx64 " as a pointer.", judgement->actor, argument.value);
}

static bool is_protection_fault(const struct judgement *judgement)
{
    return signal_code_is(judgement, "SI_KERNEL", "EXC_I386_GPFLT") ||
           (signal_is(judgement, "EXCEPTION_ACCESS_VIOLATION") &&
            judgement->report->signal.address.value == UINT64_MAX &&
            !judgement->report->fault.address.known);
}

static bool conclude_protection_fault(struct judgement *judgement)
{
    add_evidence(judgement,
                 "This is a general-protection fault, for which the system gives no address.");
    suggest_guard(judgement);
    return conclude(judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
                    "%s used a pointer that is not a possible address, or not aligned as the "
                    "instruction needs.",
                    judgement->actor);
}

/* Aligned vector instructions fault on a valid address that is not a multiple of their size. */
bool is_misaligned_access(const struct judgement *judgement)
{
    const struct fault *fault = &judgement->report->fault;
    uint64_t address = fault_address(judgement).value;
    bool refused = signal_code_is(judgement, "BUS_ADRALN") ||
                   (is_protection_fault(judgement) && fault->size >= SMALLEST_VECTOR &&
                    address % (uint64_t)fault->size);
    return refused && !address_is_noncanonical(judgement, address) && address >= NULL_PAGE_END;
}

static bool blame_alignment(struct judgement *judgement, uint64_t address)
{
    if (!is_misaligned_access(judgement))
        return false;
    judgement->headline = "Misaligned access";
    return conclude(judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_LIKELY,
                    "%s %s at %#" PRIx64 ", which is not aligned as the instruction needs.",
                    judgement->actor, say_access(judgement), address);
}

/* What a debugger's backtrace can show without a fault address. */
static bool judge_by_frames(struct judgement *judgement)
{
    const struct frame *top = judgement->top;
    if (top && top->address.known && top->address.value < NULL_PAGE_END && !top->function &&
        !top->module)
        return conclude(judgement, CAUSE_NULL_DEREFERENCE, CONFIDENCE_LIKELY,
                        "%s called a null function pointer.", judgement->actor);
    if (top && string_equals(pairs_get(&top->arguments, "this"), "0x0"))
        return conclude(judgement, CAUSE_NULL_DEREFERENCE, CONFIDENCE_LIKELY,
                        "%s was called on a null object.",
                        label_function(&judgement->report->arena, top));
    return false;
}

/* Some libraries abort by writing through a null pointer. */
static bool blame_failed_check(struct judgement *judgement)
{
    const char *message = find_message(judgement, MESSAGE_UNKNOWN,
                                       WORDS("Assert", "assert", "ASSERT", "Check failed"));
    return message &&
           conclude(judgement, CAUSE_ASSERTION, CONFIDENCE_LIKELY,
                    "%s faulted at address 0, probably on purpose, after a check failed: %s",
                    judgement->actor, message);
}

/* Text in a register hints at a general-protection fault, but need not be the pointer. */
static bool doubt_for_text(struct judgement *judgement)
{
    const struct frame *top = judgement->top;
    if (!top || (top == judgement->blamed && !frame_hides_native_code(judgement, top) &&
                 !frame_is_allocator(top) && !string_contains_any(top->function, "alloc", "free")))
        return false;
    vector_for_each (known, &judgement->thread->registers) {
        const char *garbage = address_is_noncanonical(judgement, known->value)
                                  ? describe_garbage(judgement, known->value)
                                  : NULL;
        if (string_starts_with(garbage, "the text") && fault_register_is_scratch(known->name)) {
            add_evidence(judgement,
                         "%s holds %s, and for a pointer like that the system reports address 0.",
                         known->name, garbage);
            suggest_guard(judgement);
            return conclude(
                judgement, CAUSE_BAD_ADDRESS, CONFIDENCE_POSSIBLE,
                "%s used either a null pointer, or one that had been overwritten with text.",
                judgement->actor);
        }
    }
    return false;
}

/* A log may give address 0 and no code, which leaves a general-protection fault open. */
static bool zero_is_doubtful(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    return !report->fault.address.known && !is_bad_jump(judgement, 0) &&
           (!report->signal.code || string_equals(report->process.os, "macos"));
}

bool bad_pointer_verdict(struct judgement *judgement)
{
    if (!is_memory_fault(judgement) || signal_code_is(judgement, "SI_USER", "SI_TKILL"))
        return false;
    pointer_explain(judgement);
    cite_instruction(judgement);
    cite_callee(judgement);

    struct number address = fault_address(judgement);
    if (is_protection_fault(judgement) && !judgement->report->fault.address.known)
        return blame_first_argument(judgement) || conclude_protection_fault(judgement);
    if (!address.known)
        return judge_by_frames(judgement);
    if (address.value == 0 && zero_is_doubtful(judgement))
        return blame_first_argument(judgement) || blame_failed_check(judgement) ||
               doubt_for_text(judgement) || conclude_null(judgement, 0, CONFIDENCE_LIKELY);
    if (address.value < NULL_PAGE_END)
        return conclude_null(judgement, address.value, CONFIDENCE_CERTAIN);
    return blame_alignment(judgement, address.value) || conclude_wild(judgement, address.value);
}
