/* A bus error on a mapped file: the disk behind it is full, or the file was cut short. */
#include "diagnose/rules.h"

enum { NEARLY_NO_SPACE = 64 * KIB };

static void cite_filesystem(struct judgement *judgement, const struct filesystem *filesystem)
{
    if (!filesystem->type || !filesystem->free.known)
        return;
    const char *where =
        filesystem->mount_point ? say(judgement, " at %s", filesystem->mount_point) : "";
    const char *of_size = filesystem->size.known
                              ? say(judgement, " of %s", text_size(filesystem->size.value).text)
                              : "";
    add_evidence(judgement, "It is on a %s file system%s with %s free%s.", filesystem->type, where,
                 text_size(filesystem->free.value).text, of_size);
}

static bool conclude_cut_short(struct judgement *judgement, const struct mapped_file *file,
                               const char *path)
{
    judgement->headline = "Mapped file cut short";
    add_evidence(judgement, "The access is at offset %" PRIu64 ", and the file has only %s.",
                 file->offset.value, text_count(file->size.value, "byte").text);
    add_next_step(judgement,
                  "Find what truncates or rewrites %s while it is in use; replace such a file by "
                  "renaming a new one over it.",
                  path);
    return conclude(judgement, CAUSE_MAPPED_FILE_FAULT, CONFIDENCE_CERTAIN,
                    "%s touched a page past the end of %s: the file is shorter than its mapping.",
                    judgement->actor, path);
}

/* The facts that name the symptom name this root cause too, so it needs no rule of its own. */
static void blame_full_disk(struct judgement *judgement)
{
    judgement->headline = "Disk full";
    judgement->report->diagnosis.root_cause = ROOT_CAUSE_DISK_FULL;
}

static bool conclude_disk_full(struct judgement *judgement, const struct mapped_file *file,
                               const char *path)
{
    blame_full_disk(judgement);
    if (file->allocated.known && file->allocated.value < file->size.value)
        add_evidence(judgement, "The file is %s long, but only %s of it has storage.",
                     text_size(file->size.value).text, text_size(file->allocated.value).text);
    cite_filesystem(judgement, &file->filesystem);
    add_next_step(judgement, "Free space on %s, or enlarge it.",
                  file->filesystem.mount_point ?: "that file system");
    add_next_step(judgement,
                  "Reserve the file's space with `posix_fallocate` before mapping it, so "
                  "that a full disk gives an error and not a crash.");
    return conclude(judgement, CAUSE_MAPPED_FILE_FAULT, CONFIDENCE_CERTAIN,
                    "The disk is full: %s touched a page of %s for which there was no space.",
                    judgement->actor, path);
}

static const char *find_sign_of_full_disk(const struct judgement *judgement)
{
    const char *const *signs = WORDS("No space left", "ENOSPC", "Disk quota exceeded", "disk full",
                                     "not enough space", "insufficient disk");
    vector_for_each (dump, &judgement->report->surroundings.dumps)
        if (slice_contains_any(slice_of(dump->failure), signs))
            return dump->failure;
    return find_message(judgement, MESSAGE_UNKNOWN, signs);
}

static bool conclude_without_measurements(struct judgement *judgement, const char *path)
{
    const char *sign = find_sign_of_full_disk(judgement);
    if (sign) {
        blame_full_disk(judgement);
        add_evidence(judgement, "The log also says: %s", sign);
        add_next_step(judgement, "Free disk space, or raise the quota, where the process keeps its "
                                 "mapped and temporary files.");
        return conclude(
            judgement, CAUSE_MAPPED_FILE_FAULT, CONFIDENCE_LIKELY,
            "The disk is probably full: %s touched a page of %s for which there was no space.",
            judgement->actor, path);
    }
    add_next_step(
        judgement,
        "Check the free space where %s lies (`df`, also for /tmp and /dev/shm), and whether "
        "anything truncated or rewrote it.",
        path);
    return conclude(judgement, CAUSE_MAPPED_FILE_FAULT,
                    signal_code_is(judgement, "BUS_ADRERR") ? CONFIDENCE_CERTAIN
                                                            : CONFIDENCE_LIKELY,
                    "%s touched a page of %s that the system could not supply: the disk is full, "
                    "or the file was cut short.",
                    judgement->actor, path);
}

static bool is_mapped_file_fault(const struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (signal_is(judgement, "EXCEPTION_IN_PAGE_ERROR"))
        return true;
    /* Other systems raise SIGBUS for what Linux calls a segmentation fault. */
    bool linux_or_unknown = string_equals(report->process.os ?: "linux", "linux");
    struct number address = fault_address(judgement);
    return signal_is(judgement, "SIGBUS") && linux_or_unknown &&
           (signal_code_is(judgement, "BUS_ADRERR") ||
            (!report->signal.code && (!address.known || address.value >= NULL_PAGE_END)));
}

bool mapped_file_verdict(struct judgement *judgement)
{
    if (!is_mapped_file_fault(judgement))
        return false;

    const struct mapping *mapping = &judgement->report->fault.mapping;
    const struct mapped_file *file = &judgement->report->surroundings.mapped_file;
    const char *path = say_path(judgement, file->path ?: mapping->path) ?: "a mapped file";
    if (file->deleted || mapping->deleted)
        add_evidence(judgement, "The file has been deleted or replaced since it was mapped.");

    if (file->offset.known && file->size.known && file->offset.value >= file->size.value)
        return conclude_cut_short(judgement, file, path);
    if (file->filesystem.free.known && file->filesystem.free.value < NEARLY_NO_SPACE)
        return conclude_disk_full(judgement, file, path);
    cite_filesystem(judgement, &file->filesystem);
    return conclude_without_measurements(judgement, path);
}
