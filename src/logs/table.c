#include "logs/table.h"

#include "base/buffer.h"
#include "logs/markers.h"

#include <pthread.h>

/* Where two formats open at one place, the earlier has it. */
/* clang-format off */
#define FORMATS(X) \
    X(saved) X(hotspot) X(openj9) X(javacore) X(jstack) X(jcmd_json) X(thread_info) X(ruby) \
    X(python) X(py_spy) X(pystack) \
    X(cuda) X(compute_sanitizer) X(gpu_core_dump) X(watchdog) X(torchrun) X(data_loader) \
    X(sanitizer) X(valgrind) X(go) X(go_race) X(rust) X(node) X(node_report) X(dotnet) X(mono) \
    X(mono_json) X(unity) X(backward) X(ceph) \
    X(r) X(gfortran) X(intel_fortran) X(redis) X(clickhouse) X(envoy) X(petsc) X(mysql) \
    X(postgres_trap) X(postgres) \
    X(kernel) X(systemd) X(android) X(apple) X(apple_ips) X(lldb) X(eu_stack) X(eu_stack_core) \
    X(gdb) X(strace) X(glibc) X(failed_check) X(backtrace) X(julia)
/* clang-format on */

#define DECLARE(name) extern const struct log_format name##_format;
#define ADDRESS(name) &name##_format,

FORMATS(DECLARE)
static const struct log_format *const formats[] = {FORMATS(ADDRESS)};
_Static_assert(COUNT_OF(formats) <= sizeof(format_set) * 8, "a format_set needs a bit for each");

static struct markers markers;

/* Text that was copied from a web page may have no-break spaces. */
static void add_in_both_spellings(const char *marker, format_set format)
{
    static struct arena spellings;
    markers_add(&markers, marker, format);
    if (!strchr(marker, ' '))
        return;
    AUTO_BUFFER struct buffer unbroken = {0};
    for (; *marker; marker++)
        if (*marker == ' ')
            buffer_add(&unbroken, "\u00a0");
        else
            buffer_add_char(&unbroken, *marker);
    markers_add(&markers, arena_string(&spellings, unbroken.data), format);
}

static void markers_gather(void)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (const char *const *marker = formats[i]->markers; *marker; marker++)
            add_in_both_spellings(*marker, (format_set)1 << i);
}

static const struct markers *table_markers(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, markers_gather);
    return &markers;
}

size_t table_find_marker(struct slice text)
{
    return markers_find(table_markers(), text);
}

struct opening table_find_opening(struct slice line, format_set excluded)
{
    struct opening leftmost = {0};
    format_set marked = markers_collect(table_markers(), line) & ~excluded;
    for (; marked; marked &= marked - 1) {
        int index = __builtin_ctzll(marked);
        const char *start = formats[index]->opens(line);
        if (start && (!leftmost.format || start < line.data + leftmost.offset))
            leftmost = (struct opening){formats[index], (format_set)1 << index,
                                        (size_t)(start - line.data)};
    }
    return leftmost;
}
