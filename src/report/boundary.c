#include "report/boundary.h"

#include "report/fields.h"

static const char *const involvement_names[] = {
    [INVOLVEMENT_EARLIER] = "earlier",
    [INVOLVEMENT_DESTRUCTION] = "destruction",
    [INVOLVEMENT_CALL] = "call",
};

static const char *const precedence_names[] = {
    [PRECEDENCE_PRELOAD] = "preload",           [PRECEDENCE_LIBRARY_PATH] = "library-path",
    [PRECEDENCE_PROGRAM] = "program",           [PRECEDENCE_LINK_ORDER] = "link-order",
    [PRECEDENCE_LOADED_FIRST] = "loaded-first",
};

static const char *const clearance_names[] = {
    [CLEARANCE_FULL] = "full",       [CLEARANCE_UNLOCKED] = "unlocked",
    [CLEARANCE_FOREIGN] = "foreign", [CLEARANCE_BORROWING] = "borrowing",
    [CLEARANCE_STOPPED] = "stopped",
};

static const char *const lapse_names[] = {
    [LAPSE_LOCAL] = "local",
    [LAPSE_DELETED] = "deleted",
    [LAPSE_DELETED_LOCAL] = "deleted-local",
    [LAPSE_OTHER_THREAD] = "other-thread",
    [LAPSE_WEAK] = "weak",
    [LAPSE_UNMARKED] = "unmarked",
    [LAPSE_UNCOUNTED] = "uncounted",
};

static const struct field mislink_fields[] = {
    FIELD(mislink, name, TEXT, "The symbol or the library that was asked for."),
    FIELD(mislink, user, TEXT, "The library that asked.", .privacy = PRIVACY_PATH),
    FIELD(mislink, chosen, TEXT, "The file that the loader took.", .privacy = PRIVACY_PATH),
    FIELD(mislink, meant, TEXT, "The file that the user came with.", .privacy = PRIVACY_PATH),
    FIELD(mislink, precedence, CHOICE, "Why the chosen one won.", CHOICES(precedence_names)),
    FIELD(mislink, chosen_by, TEXT, "The library or the folder that brought it in.",
          .privacy = PRIVACY_PATH),
    FIELD(mislink, involvement, CHOICE, "How the failing stack uses it.",
          CHOICES(involvement_names)),
    FIELD(mislink, basis, CHOICE, "How that use is known.", CHOICES(basis_names)),
    FIELD(mislink, weak, FLAG, "The symbol is weak."),
    FIELD(mislink, other_symbols, INTEGER, "How many more symbols went the same way."),
};
static const struct record mislink_record = RECORD(mislink);

static const struct field overwritten_library_fields[] = {
    FIELD(overwritten_library, path, TEXT, "Its file.", .privacy = PRIVACY_PATH),
    FIELD(overwritten_library, time, TEXT, "When that was last written, in RFC 3339."),
    FIELD(overwritten_library, size, NUMBER, "How many bytes it has now."),
    FIELD(overwritten_library, relocations_lost, FLAG, "The loader's changes to it are undone."),
};
static const struct record overwritten_library_record = RECORD(overwritten_library);

static const struct field unloaded_library_fields[] = {
    FIELD(unloaded_library, count, INTEGER, "How many the process has unloaded."),
    FIELD(unloaded_library, name, TEXT, "The name of the one that lay at the fault's address.",
          .privacy = PRIVACY_PATH),
    FIELD(unloaded_library, offset, ADDRESS, "How far into it the fault's address lay."),
};
static const struct record unloaded_library_record = RECORD(unloaded_library);

static const struct field thread_clearance_fields[] = {
    FIELD(thread_clearance, thread, INTEGER, "The thread's id."),
    FIELD(thread_clearance, runtime, TEXT, "The runtime."),
    FIELD(thread_clearance, clearance, CHOICE, "Whether it may call that.",
          CHOICES(clearance_names)),
    FIELD(thread_clearance, lender, INTEGER, "The thread whose context it uses."),
    FIELD(thread_clearance, refused, FLAG,
          "It asked for a context, and used the null that it got."),
};
static const struct record thread_clearance_record = RECORD(thread_clearance);

static const struct field kept_pointer_fields[] = {
    FIELD(kept_pointer, value, ADDRESS, "The pointer."),
    FIELD(kept_pointer, variable, TEXT, "The variable that holds it."),
    FIELD(kept_pointer, holds, TEXT, "The type of the object that is there now."),
    FIELD(kept_pointer, freed, FLAG, "Its allocator has it down as free."),
    FIELD(kept_pointer, on_heap, FLAG, "It is in a field of an allocated object."),
    FIELD(kept_pointer, lapse, CHOICE, "Why it is no longer good.", CHOICES(lapse_names)),
};
static const struct record kept_pointer_record = RECORD(kept_pointer);

static const struct field native_callee_fields[] = {
    FIELD(native_callee, name, TEXT, "The function, as the line spells it."),
    FIELD(native_callee, module, TEXT, "The extension that has it.", .privacy = PRIVACY_PATH),
};
static const struct record native_callee_record = RECORD(native_callee);

static const struct field boundary_fields[] = {
    FIELD(boundary, symbol, RECORD, "A symbol that was bound to another library than its own.",
          .record = &mislink_record),
    FIELD(boundary, library, RECORD, "A library that was loaded from another place than its own.",
          .record = &mislink_record),
    FIELD(boundary, overwritten, RECORDS, "Libraries that were written in place while loaded.",
          .record = &overwritten_library_record),
    FIELD(boundary, unloaded, RECORD, "Libraries that `dlclose` has removed.",
          .record = &unloaded_library_record),
    FIELD(boundary, clearances, RECORDS, "The running threads' right to call each runtime.",
          .record = &thread_clearance_record),
    FIELD(boundary, tail_caller, TEXT,
          "The runtime's function that native code called, where a tail call left it no frame."),
    FIELD(boundary, local_reference, RECORD,
          "A local reference or a handle that outlived its call.", .record = &kept_pointer_record),
    FIELD(boundary, dead_reference, RECORD, "A reference that native code has, to no object.",
          .record = &kept_pointer_record),
    FIELD(boundary, callback, RECORD, "The FFI's closure that the failing code called.",
          .record = &kept_pointer_record),
    FIELD(boundary, freed_object, RECORD, "A freed object that a managed variable still holds.",
          .record = &kept_pointer_record),
    FIELD(boundary, pending_exception, TEXT, "The class of an exception that native code left."),
    FIELD(boundary, pending_message, TEXT, "Its message.", .privacy = PRIVACY_FREE),
    FIELD(boundary, callees, RECORDS, "The native functions that the failing function calls.",
          .record = &native_callee_record),
    FIELD(boundary, returned_handler, TEXT, "The module whose handler had the fault, and returned.",
          .privacy = PRIVACY_PATH),
    FIELD(boundary, signal_users, TEXTS, "The libraries that can install a signal handler.",
          .privacy = PRIVACY_PATH),
    FIELD(boundary, handler_uninformed, FLAG, "The fault's handler lacks SA_SIGINFO."),
    FIELD(boundary, safepoint_of, TEXT, "The runtime whose safepoint page the fault was on."),
    FIELD(boundary, whole_pointer, ADDRESS, "A valid address whose low half is the bad pointer."),
    FIELD(boundary, whole_pointer_basis, CHOICE, "Whether the process was seen to have had it.",
          CHOICES(basis_names)),
};
const struct record boundary_record = RECORD(boundary);
