#include "report/wait.h"

#include "report/fields.h"

static const char *const owner_state_names[] = {
    [OWNER_EXITED] = "exited",
    [OWNER_LOST_IN_FORK] = "lost-in-fork",
    [OWNER_OTHER_PROCESS] = "other-process",
};

static const struct field lock_fields[] = {
    FIELD(lock, kind, TEXT, "What sort of lock it is."),
    FIELD(lock, id, TEXT, "Its identity within the report."),
    FIELD(lock, name, TEXT, "Its variable, class or file.", .privacy = PRIVACY_PATH),
    FIELD(lock, owner, INTEGER, "The id of the thread, or other process, that holds it."),
    FIELD(lock, owner_state, CHOICE, "Why the owner is not among the threads.",
          CHOICES(owner_state_names)),
    FIELD(lock, shared, FLAG, "It is held or wanted for reading."),
    FIELD(lock, timed, FLAG, "The wait has a time limit."),
};
const struct record lock_record = RECORD(lock);

static const struct field system_call_fields[] = {
    FIELD(system_call, name, TEXT, "The call."),
    FIELD(system_call, object, TEXT, "What it waits on.", .privacy = PRIVACY_FREE),
    FIELD(system_call, timed, FLAG, "The wait has a time limit."),
};
const struct record system_call_record = RECORD(system_call);

bool lock_is_join(const struct lock *lock)
{
    return string_contains(lock->kind, "join") || string_ends_with(lock->kind, " thread") ||
           string_equals(lock->kind, "task");
}

bool lock_is_interpreters(const struct lock *lock)
{
    return string_equals(lock->kind, "GIL") || string_ends_with(lock->kind, "VM lock");
}
