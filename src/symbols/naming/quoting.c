#include "symbols/naming/quoting.h"

#include "base/clock.h"
#include "base/debug.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "names/language.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    MOST_FILES = 64,
    LARGEST_FILE = 16 * MIB,
    MOST_LINES = 500 * 1000,
    LONGEST_LINE = 240,
    LONGEST_LOOP = 200, /* in lines */
    NOBODY = 65534,
    START_TIME_ERROR_MS = 50, /* the kernel counts a process's start in ticks */
};

struct source_file {
    VECTOR(struct slice) lines;
    int64_t modified_ms;
    int64_t arrived_ms; /* its ctime, which unpacking a release cannot set back */
    bool changed_since_start;
};

void quoter_free(struct quoter *quoter)
{
    map_free(&quoter->files);
    arena_free(&quoter->arena);
}

/* Each of these calls acts on this thread alone, which glibc's setgroups() would not. */
static int open_as(const struct place *place, uid_t user, gid_t group)
{
    if (geteuid() != 0 || user == 0)
        return place_open(place);

    AUTO_FREE gid_t *groups = xcalloc(NGROUPS_MAX, sizeof *groups);
    int group_count = getgroups(NGROUPS_MAX, groups);
    if (group_count < 0 || (group_count > 0 && syscall(SYS_setgroups, 0, NULL) < 0))
        return -1;
    int own_group = setfsgid(group), own_user = setfsuid(user);
    /* They report no failure, but a second call tells what the first achieved. */
    bool changed = (gid_t)setfsgid(group) == group && (uid_t)setfsuid(user) == user;
    int descriptor = changed ? place_open(place) : -1;
    setfsuid((uid_t)own_user);
    setfsgid((gid_t)own_group);
    if (group_count > 0)
        syscall(SYS_setgroups, group_count, groups);
    return descriptor;
}

/* Where a log does not say whose process it was, whoever owns the binary has chosen the path. */
static int open_source(const struct quoter *quoter, const struct place *place,
                       const struct elf_file *binary)
{
    const struct process *process = &quoter->report->process;
    uid_t owner = binary && binary->mapped ? binary->owner : NOBODY;
    return open_as(place, process->uid.known ? (uid_t)process->uid.value : owner,
                   process->gid.known ? (gid_t)process->gid.value : NOBODY);
}

static void read_lines(struct arena *arena, int descriptor, struct source_file *source)
{
    struct stat status;
    if (fstat(descriptor, &status) < 0)
        return;
    source->modified_ms = timespec_ms(status.st_mtim);
    source->arrived_ms = timespec_ms(status.st_ctim);
    /* The files of /proc count as regular, but have no size. */
    size_t size = MIN((size_t)status.st_size, LARGEST_FILE);
    char *text = arena_array(arena, size + 1, 1);
    if (!file_read_at(descriptor, text, size, 0) || memchr(text, '\0', size))
        return;
    for (struct slice rest = {text, size}, line;
         source->lines.count < MOST_LINES && slice_take_field(&rest, '\n', &line);)
        vector_append(arena, &source->lines, line);
}

static void read_source(struct quoter *quoter, const char *path, const struct elf_file *binary,
                        struct source_file *source)
{
    AUTO_PLACES struct places places = {0};
    const char *directory = quoter->report->process.directory;
    if (*path != '/' && !directory)
        return;
    finder_suggest_path(quoter->finder, &places,
                        *path == '/' ? path
                                     : arena_format(&places.arena, "%s/%s", directory, path));

    vector_for_each (place, &places.list) {
        AUTO_CLOSE int descriptor = open_source(quoter, place, binary);
        if (descriptor >= 0) {
            read_lines(&quoter->arena, descriptor, source);
            return;
        }
    }
    debug("source", "%s is not quoted: it is no regular file that the process's user can read",
          path);
}

static bool changed_since_start(const struct report *report, const struct source_file *source)
{
    int64_t time_ms;
    if (!report->time || !clock_parse(report->time, &time_ms))
        return false;
    int64_t start_ms = time_ms - (int64_t)report->process.uptime_ms.value;
    return source->arrived_ms > start_ms + START_TIME_ERROR_MS;
}

static const struct source_file *find_source(struct quoter *quoter, const char *path,
                                             const struct elf_file *binary)
{
    struct map_entry *known = map_find_text(&quoter->files, slice_of(path));
    if (!known && quoter->files.count < MOST_FILES) {
        known = map_insert_text(&quoter->files, slice_of(path), NULL);
        struct source_file *source = known->pointer = arena_new(&quoter->arena, struct source_file);
        read_source(quoter, path, binary, source);
        source->changed_since_start = changed_since_start(quoter->report, source);
    }
    return known ? known->pointer : NULL;
}

/* What the file is newer than, if it may not be the one that ran; or NULL. */
static const char *outdates(const struct source_file *source, const struct elf_file *binary)
{
    if (binary && binary->mapped)
        return source->modified_ms > binary->modified_ms ? path_basename(binary->path) : NULL;
    return source->changed_since_start ? "the process" : NULL;
}

/* Cython puts a comment that begins with `"lookup.pyx":7` before the C of each line. */
static bool read_cython_mark(struct slice line, struct slice *file, uint64_t *number)
{
    line = slice_trim(line);
    return slice_skip(&line, "/* \"") && slice_take_until(&line, "\":", file) &&
           slice_take_decimal(&line, number) && line.size == 0 && *number <= MOST_LINES;
}

void quoter_trace_cython(struct quoter *quoter, struct frame *frame, const struct elf_file *binary)
{
    if (!string_contains(frame->symbol, "__pyx_") || !language_of_file(frame->file))
        return;
    const struct source_file *source = find_source(quoter, frame->file, binary);
    if (!source || (uint64_t)frame->line > source->lines.count || outdates(source, binary))
        return;

    struct slice file, folder = slice_between(frame->file, path_basename(frame->file));
    uint64_t number;
    for (int64_t line = frame->line; line-- > 0;) {
        if (read_cython_mark(source->lines.items[line], &file, &number)) {
            const char *name = path_basename(arena_slice(&quoter->arena, file));
            frame->file =
                arena_format(&quoter->report->arena, "%.*s%s", SLICE_ARGUMENTS(folder), name);
            frame->line = (int64_t)number;
            return;
        }
    }
}

/* Python's blocks around a line begin at those before it that are indented less and less. */
static bool is_in_open_loop(const struct source_file *source, size_t number)
{
    size_t least = SIZE_MAX;
    for (size_t index = number; index-- > number - MIN(number, LONGEST_LOOP) && least > 0;) {
        struct slice line = source->lines.items[index], code = slice_trim(line);
        size_t indentation = (size_t)(code.data - line.data);
        if (code.size == 0 || strchr("#)]}", code.data[0]) || indentation >= least)
            continue;
        least = indentation;
        if (slice_starts_with_any(code, WORDS("def ", "async def ")))
            return false;
        if (slice_starts_with_any(code, WORDS("while ", "while(")) &&
            !slice_contains_any(slice_before(code, "#"), WORDS("<", ">")))
            return true;
    }
    return false;
}

void quoter_quote(struct quoter *quoter, struct frame *frame, const struct elf_file *binary)
{
    if (!frame->file || frame->line <= 0 || frame->source_line)
        return;
    const struct source_file *source = find_source(quoter, frame->file, binary);
    if (!source || source->lines.count == 0)
        return;
    const char *older = outdates(source, binary);
    if (older) {
        debug("source", "%s is not quoted: it is newer than %s", frame->file, older);
        if (!EXCHANGE(quoter->noted_change, true))
            report_add_note(quoter->report, "%s is newer than %s, so its lines are not quoted.",
                            path_basename(frame->file), older);
        return;
    }
    if ((uint64_t)frame->line > source->lines.count) {
        debug("source", "%s is not the file that ran: it has no line %" PRId64, frame->file,
              frame->line);
        return;
    }

    struct slice line = source->lines.items[frame->line - 1];
    frame->source_line = report_text(quoter->report, utf8_head(slice_trim(line), LONGEST_LINE));
    frame->in_open_loop =
        frame->language == LANGUAGE_PYTHON && is_in_open_loop(source, (size_t)frame->line);
}
