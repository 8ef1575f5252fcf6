/* A bus error on a mapped file: the disk behind it is full, or the file was cut short. */
#include "diagnose/rules.h"

enum { NEARLY_NO_SPACE = 64 * KIB };

static void cite_filesystem(struct inquiry *inquiry, const struct filesystem *filesystem)
{
    if (!filesystem->type || !filesystem->free.known)
        return;
    const char *where =
        filesystem->mount_point ? say(inquiry, " at %s", filesystem->mount_point) : "";
    const char *of_size = filesystem->size.known
                              ? say(inquiry, " of %s", text_size(filesystem->size.value).text)
                              : "";
    add_evidence(inquiry, "It is on a %s file system%s with %s free%s.", filesystem->type, where,
                 text_size(filesystem->free.value).text, of_size);
}

static bool conclude_cut_short(struct inquiry *inquiry, const struct mapped_file *file,
                               const char *path)
{
    inquiry->headline = "Mapped file cut short";
    add_evidence(inquiry, "The access is at offset %" PRIu64 ", and the file has only %s.",
                 file->offset.value, text_count(file->size.value, "byte").text);
    add_next_step(inquiry,
                  "Find what truncates or rewrites %s while it is in use; replace such a file by "
                  "renaming a new one over it.",
                  path);
    return conclude(inquiry, CAUSE_MAPPED_FILE_FAULT, CONFIDENCE_CERTAIN,
                    "%s touched a page past the end of %s: the file is shorter than its mapping.",
                    inquiry->actor, path);
}

/* The facts that name the symptom name this root cause too, so it needs no rule of its own. */
static void blame_full_disk(struct inquiry *inquiry)
{
    inquiry->headline = "Disk full";
    inquiry->report->diagnosis.root_cause = ROOT_CAUSE_DISK_FULL;
}

static bool conclude_disk_full(struct inquiry *inquiry, const struct mapped_file *file,
                               const char *path)
{
    blame_full_disk(inquiry);
    if (file->allocated.known && file->allocated.value < file->size.value)
        add_evidence(inquiry, "The file is %s long, but only %s of it has storage.",
                     text_size(file->size.value).text, text_size(file->allocated.value).text);
    cite_filesystem(inquiry, &file->filesystem);
    add_next_step(inquiry, "Free space on %s, or enlarge it.",
                  file->filesystem.mount_point ?: "that file system");
    add_next_step(inquiry, "Reserve the file's space with `posix_fallocate` before mapping it, so "
                           "that a full disk gives an error and not a crash.");
    return conclude(inquiry, CAUSE_MAPPED_FILE_FAULT, CONFIDENCE_CERTAIN,
                    "The disk is full: %s touched a page of %s for which there was no space.",
                    inquiry->actor, path);
}

static const char *find_sign_of_full_disk(const struct inquiry *inquiry)
{
    const char *const *signs = WORDS("No space left", "ENOSPC", "Disk quota exceeded", "disk full",
                                     "not enough space", "insufficient disk");
    vector_for_each (dump, &inquiry->report->surroundings.dumps)
        if (slice_contains_any(slice_of(dump->failure), signs))
            return dump->failure;
    return find_message(inquiry, MESSAGE_UNKNOWN, signs);
}

static bool conclude_without_measurements(struct inquiry *inquiry, const char *path)
{
    const char *sign = find_sign_of_full_disk(inquiry);
    if (sign) {
        blame_full_disk(inquiry);
        add_evidence(inquiry, "The log also says: %s", sign);
        add_next_step(inquiry, "Free disk space, or raise the quota, where the process keeps its "
                               "mapped and temporary files.");
        return conclude(
            inquiry, CAUSE_MAPPED_FILE_FAULT, CONFIDENCE_LIKELY,
            "The disk is probably full: %s touched a page of %s for which there was no space.",
            inquiry->actor, path);
    }
    add_next_step(
        inquiry,
        "Check the free space where %s lies (`df`, also for /tmp and /dev/shm), and whether "
        "anything truncated or rewrote it.",
        path);
    return conclude(inquiry, CAUSE_MAPPED_FILE_FAULT,
                    signal_code_is(inquiry, "BUS_ADRERR") ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
                    "%s touched a page of %s that the system could not supply: the disk is full, "
                    "or the file was cut short.",
                    inquiry->actor, path);
}

static bool is_mapped_file_fault(const struct inquiry *inquiry)
{
    const struct report *report = inquiry->report;
    if (signal_is(inquiry, "EXCEPTION_IN_PAGE_ERROR"))
        return true;
    /* Other systems raise SIGBUS for what Linux calls a segmentation fault. */
    bool linux_or_unknown = string_equals(report->process.os ?: "linux", "linux");
    struct number address = fault_address(inquiry);
    return signal_is(inquiry, "SIGBUS") && linux_or_unknown &&
           (signal_code_is(inquiry, "BUS_ADRERR") ||
            (!report->signal.code && (!address.known || address.value >= NULL_PAGE_END)));
}

bool mapped_file_verdict(struct inquiry *inquiry)
{
    if (!is_mapped_file_fault(inquiry))
        return false;

    const struct mapping *mapping = &inquiry->report->fault.mapping;
    const struct mapped_file *file = &inquiry->report->surroundings.mapped_file;
    const char *path = say_path(inquiry, file->path ?: mapping->path) ?: "a mapped file";
    if (file->deleted || mapping->deleted)
        add_evidence(inquiry, "The file has been deleted or replaced since it was mapped.");

    if (file->offset.known && file->size.known && file->offset.value >= file->size.value)
        return conclude_cut_short(inquiry, file, path);
    if (file->filesystem.free.known && file->filesystem.free.value < NEARLY_NO_SPACE)
        return conclude_disk_full(inquiry, file, path);
    cite_filesystem(inquiry, &file->filesystem);
    return conclude_without_measurements(inquiry, path);
}
