/*
 * A folder of saved reports, which is also the queue of those not yet sent. A report is one file,
 * which appears whole or not at all. Its name says which problem it shows, and where it has been
 * sent:
 *
 *     inquest-20240501T120000.250Z-abort-5b1f0c9e2a7d4483-07c1d2aa.sent-sentry.json
 *
 * Whoever is sending a file holds a lock on it. Files with other names are never touched.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

#include <limits.h>

/* A file that this process has locked, until it is closed. */
struct saved_file {
    int folder, fd;
    char name[NAME_MAX + 1];
};

#define SAVED_FILE_NONE ((struct saved_file){.folder = -1, .fd = -1})
#define AUTO_SAVED_FILE AUTO(saved_file_close)
void saved_file_close(struct saved_file *file);

/*
 * Saves the bytes, creating the folder if need be. Then deletes reports until all together take no
 * more than `limit` bytes: repeats of a problem before the last report of any, and among those the
 * sent before the unsent and the old before the new. `problem` has letters, digits and hyphens.
 */
bool folder_save(const char *path, uint64_t limit, const char *problem, struct slice bytes,
                 struct saved_file *file, struct error *error);

/* Deletes a report that folder_save() has named, unless it has been sent. */
void folder_remove(const char *path, const char *name);

/* Whether reports could be saved there now. It leaves nothing behind, not even the folder. */
bool folder_check(const char *path, struct error *error);

/* Whether a file can be created in a folder that exists; if not, errno says why. */
bool folder_takes_files(const char *path);

/* The names of the reports, oldest first. */
bool folder_list(struct arena *arena, int folder, string_list *names);

/* Locks and reads a report. Fails with ENOENT or EWOULDBLOCK if it is in someone else's hands. */
bool saved_file_claim(struct saved_file *file, int folder, const char *name, struct buffer *bytes);

bool saved_name_is_sent(const char *name, const char *receiver);
bool saved_file_mark_sent(struct saved_file *file, const char *receiver, struct error *error);
