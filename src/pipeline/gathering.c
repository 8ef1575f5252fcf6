#include "pipeline/gathering.h"

#include "base/file.h"
#include "base/map.h"
#include "base/memory.h"
#include "report/json.h"
#include "report/redact/redact.h"

#include <signal.h>
#include <sys/stat.h>

int gathering_open(void)
{
    return file_open_in_memory("inquest-reports");
}

/* One write is appended whole. The newline before it ends a report that was cut short. */
bool gathering_store(int gathering, const struct report *report)
{
    if (gathering < 0)
        return false;
    AUTO_BUFFER struct buffer line = {0};
    buffer_add_char(&line, '\n');
    report_write_json(&line, report);
    signal(SIGXFSZ, SIG_IGN);
    return write(gathering, line.data, line.size) == (ssize_t)line.size;
}

bool gathering_add(int gathering, struct publisher *publisher, struct report *report)
{
    return gathering_store(gathering, report) || publish_report(publisher, report);
}

bool gathering_replace(int gathering, const struct report *report)
{
    return ftruncate(gathering, 0) == 0 && gathering_store(gathering, report);
}

/* Workers share the file's position, so it is not used. */
struct report *gathering_peek(int gathering)
{
    struct stat file;
    if (fstat(gathering, &file) < 0 || file.st_size == 0)
        return NULL;
    size_t size = (size_t)file.st_size;
    AUTO_FREE char *text = xmalloc(size);
    struct error damage;
    return file_read_at(gathering, text, size, 0)
               ? report_read_json((struct slice){text, size}, &damage)
               : NULL;
}

/* Workers end in any order. */
static int compare_pids(const void *left, const void *right)
{
    const struct process *a = &(*(struct report *const *)left)->process;
    const struct process *b = &(*(struct report *const *)right)->process;
    return COMPARE(a->pid, b->pid);
}

/* Ids wrap around, so a parent may have a higher one than its child. */
static void put_root_first(report_list *reports)
{
    AUTO_MAP struct map pids = {0};
    vector_for_each (report, reports)
        map_insert(&pids, (uint64_t)(*report)->process.pid, NULL);
    vector_for_each (report, reports) {
        struct report *root = *report;
        if (map_find(&pids, (uint64_t)root->process.parent_pid))
            continue;
        vector_remove(reports, (size_t)(report - reports->items), 1);
        *vector_insert(NULL, reports, 0) = root;
        return;
    }
}

report_list gathering_take(int gathering)
{
    report_list reports = {0};
    AUTO_BUFFER struct buffer text = {0};
    if (lseek(gathering, 0, SEEK_SET) != 0 || !file_read_rest(gathering, SIZE_MAX, &text) ||
        ftruncate(gathering, 0) != 0)
        return reports;
    for (struct slice rest = buffer_slice(&text), line; slice_take_field(&rest, '\n', &line);) {
        struct error damage;
        struct report *report = line.size > 0 ? report_read_json(line, &damage) : NULL;
        if (!report)
            continue;
        report_mask_secrets(report);
        vector_append(NULL, &reports, report);
    }
    vector_sort(&reports, compare_pids);
    put_root_first(&reports);
    job_assemble(&reports);
    return reports;
}

void report_list_free(report_list *reports)
{
    vector_for_each (report, reports)
        report_free(*report);
    vector_free(reports);
}

bool gathering_publish(struct publisher *publisher, const report_list *reports)
{
    bool delivered = true;
    vector_for_each (report, reports)
        delivered &= publish_report(publisher, *report);
    return delivered;
}
