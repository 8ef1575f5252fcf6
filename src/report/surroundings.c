#include "report/surroundings.h"

#include "report/fields.h"

static const struct field filesystem_fields[] = {
    FIELD(filesystem, type, TEXT, "Such as ext4 or tmpfs."),
    FIELD(filesystem, mount_point, TEXT, "Where it is mounted.", .privacy = PRIVACY_PATH),
    FIELD(filesystem, size, NUMBER, "Its size in bytes."),
    FIELD(filesystem, free, NUMBER, "The bytes that the process could still use."),
    FIELD(filesystem, inodes, NUMBER, "How many inodes it has."),
    FIELD(filesystem, free_inodes, NUMBER, "How many are free."),
    FIELD(filesystem, read_only, FLAG, "It is mounted read-only."),
};
static const struct record filesystem_record = RECORD(filesystem);

static const struct field mapped_file_fields[] = {
    FIELD(mapped_file, path, TEXT, "The file.", .privacy = PRIVACY_PATH),
    FIELD(mapped_file, offset, NUMBER, "The offset in it of the faulting byte."),
    FIELD(mapped_file, size, NUMBER, "Its size in bytes."),
    FIELD(mapped_file, allocated, NUMBER, "The bytes of storage behind it."),
    FIELD(mapped_file, deleted, FLAG, "It has been deleted."),
    FIELD(mapped_file, hole, FLAG, "The faulting byte is in it, but has no storage yet."),
    FIELD(mapped_file, filesystem, RECORD, "Its file system.", .record = &filesystem_record),
};
static const struct record mapped_file_record = RECORD(mapped_file);

static const struct field growth_fields[] = {
    FIELD(growth, duration_ms, INTEGER, "The time over which it was measured."),
    FIELD(growth, group_before, NUMBER, "The control group's use at its start, less page cache."),
    FIELD(growth, group_after, NUMBER, "And at its end."),
    FIELD(growth, bytes_per_second, NUMBER, "How fast that grew."),
    FIELD(growth, pid, INTEGER, "The process that grew most, if the command's processes grew."),
    FIELD(growth, command, TEXT, "Its command, if the report is of another.",
          .privacy = PRIVACY_FREE),
    FIELD(growth, before, NUMBER, "Its own memory at the start."),
    FIELD(growth, after, NUMBER, "And at the end."),
    FIELD(growth, allocating, CHOICE,
          "Read if the failing thread was stopped in a call for memory; inferred if it was the "
          "running thread with the most page faults.",
          CHOICES(basis_names)),
    FIELD(growth, stacks_age_ms, NUMBER, "How long before the kill the stacks were taken."),
};
static const struct record growth_record = RECORD(growth);

static const struct field memory_fields[] = {
    FIELD(memory, total, NUMBER, "The machine's memory, in bytes like the rest."),
    FIELD(memory, available, NUMBER, "How much of it was free."),
    FIELD(memory, swap_total, NUMBER, "The machine's swap space."),
    FIELD(memory, swap_free, NUMBER, "How much of it was free."),
    FIELD(memory, limit, NUMBER, "The control group's limit."),
    FIELD(memory, usage, NUMBER, "What the control group was using."),
    FIELD(memory, peak, NUMBER, "The most that it had used."),
    FIELD(memory, resident, NUMBER, "The process's resident memory."),
    FIELD(memory, resident_peak, NUMBER, "The most that was resident."),
    FIELD(memory, virtual_size, NUMBER, "The size of its address space."),
    FIELD(memory, requested, NUMBER, "The size of the allocation that failed."),
    FIELD(memory, oom_killed, FLAG, "The kernel's OOM killer ended the process."),
    FIELD(memory, group_limit_hit, FLAG, "The control group ran out, and not the machine."),
    FIELD(memory, growth, RECORD, "How the control group filled up.", .record = &growth_record),
};
static const struct record memory_record = RECORD(memory);

static const struct field limit_fields[] = {
    FIELD(limit, name, TEXT, "What is limited."),
    FIELD(limit, limit, NUMBER, "The limit."),
    FIELD(limit, used, NUMBER, "How much was in use."),
};
static const struct record limit_record = RECORD(limit);

static const char *const dump_type_names[] = {
    [DUMP_CORE] = "core",
    [DUMP_CRASH_LOG] = "crash-log",
    [DUMP_THREADS] = "threads",
    [DUMP_HEAP] = "heap",
};

static const struct field dump_fields[] = {
    FIELD(dump, type, CHOICE, "What sort of dump it is, for programs.", CHOICES(dump_type_names)),
    FIELD(dump, kind, TEXT, "Such as core, hs_err or javacore."),
    FIELD(dump, path, TEXT, "Where it was written, or was to be.", .privacy = PRIVACY_PATH),
    FIELD(dump, failure, TEXT, "Why it was not written.", .privacy = PRIVACY_FREE),
};
static const struct record dump_record = RECORD(dump);

static const struct field surroundings_fields[] = {
    FIELD(surroundings, mapped_file, RECORD, "A bus error's file.", .record = &mapped_file_record),
    FIELD(surroundings, memory, RECORD, "Memory and its limits.", .record = &memory_record),
    FIELD(surroundings, limits, RECORDS, "Limits on resources.", .record = &limit_record),
    FIELD(surroundings, dumps, RECORDS, "Dumps, written or not.", .record = &dump_record),
    FIELD(surroundings, settings, PAIRS, "Runtimes' settings.", .privacy = PRIVACY_FREE),
};
const struct record surroundings_record = RECORD(surroundings);

enum dump_type dump_type_of(const char *kind)
{
    static const char *const kinds[] = {[DUMP_CORE] = "core",
                                        [DUMP_CRASH_LOG] = "hs_err",
                                        [DUMP_THREADS] = "javacore",
                                        [DUMP_HEAP] = "heap dump"};
    for (enum dump_type type = DUMP_CORE; type < COUNT_OF(kinds); type++)
        if (string_equals(kind, kinds[type]))
            return type;
    return DUMP_OTHER;
}
