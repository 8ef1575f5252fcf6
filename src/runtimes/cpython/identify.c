#include "runtimes/cpython/python.h"

#define COOKIE "xdebugpy"

enum {
    FIRST_PUBLISHING_MINOR = 13,
    PUBLISHED_FREE_THREADED = 16, /* after the cookie and the version, in every version */
    LARGEST_OFFSET = 1 * MIB,
    LARGEST_DATA = 64 * MIB,
    LONGEST_BANNER = 300,
};

struct version {
    uint64_t major, minor;
    const char *text;
};

static const struct target_module *find_module(const struct target *target)
{
    const struct target_module *module = target_module_exporting(target, "Py_GetVersion");
    if (module || target->modules.count == 0)
        return module;
    /* A program that embeds a static libpython need not export it. */
    module = target->modules.items[0];
    return target_symbol(module, "_PyRuntime") ? module : NULL;
}

/* PY_VERSION_HEX: a byte each for major, minor and micro, then the release's level and serial. */
static struct version version_from_hex(struct cpython *python, uint32_t hex)
{
    static const char *const levels[16] = {[0xa] = "a", [0xb] = "b", [0xc] = "rc"};
    unsigned major = hex >> 24, minor = hex >> 16 & 0xff, micro = hex >> 8 & 0xff;
    const char *level = levels[hex >> 4 & 0xf];
    const char *text = arena_format(&python->scratch, "%u.%u.%u", major, minor, micro);
    if (level)
        text = arena_format(&python->scratch, "%s%s%u", text, level, hex & 0xf);
    return (struct version){major, minor, text};
}

/* The banner is sys.version: "3.9.2 (default, Feb 28 2021, 17:03:44) \n[GCC 10.2.1]". */
static bool parse_banner(struct cpython *python, struct slice banner, struct version *version)
{
    struct slice rest = banner;
    if (banner.size > LONGEST_BANNER || !slice_take_decimal(&rest, &version->major) ||
        !slice_skip(&rest, ".") || !slice_take_decimal(&rest, &version->minor) ||
        !slice_skip(&rest, ".") || !slice_contains(rest, " (") ||
        !slice_contains_any(rest, WORDS("[GCC", "[Clang")))
        return false;
    version->text = arena_slice(&python->scratch, slice_before(banner, " "));
    return true;
}

/* Before 3.11 the version is only in Py_GetVersion's static buffer, which has no exported name. */
static struct version version_from_banner(struct cpython *python)
{
    struct target *target = python->target;
    for (size_t i = target->mappings.count; i-- > 0;) {
        const struct target_mapping *mapping = &target->mappings.items[i];
        if (mapping->module != python->module || !mapping->writable)
            continue;
        AUTO_ARENA struct arena copy = {0};
        size_t size = MIN(mapping->end - mapping->start, (uint64_t)LARGEST_DATA);
        const char *data = target_text(target, mapping->start, size, &copy);
        struct version version;
        for (size_t at = 0; data && at < size; at += sizeof(uint64_t))
            if (char_is_digit(data[at]) && data[at + 1] == '.' &&
                parse_banner(python, slice_of(data + at), &version))
                return version;
    }
    return (struct version){0};
}

static struct version read_version(struct cpython *python)
{
    uint64_t hex = target_symbol(python->module, "Py_Version");
    return hex ? version_from_hex(python, target_u32(python->target, hex))
               : version_from_banner(python);
}

/* Private structures move between patch releases, so the process's own word goes first. */
static bool adopt_published_offsets(struct cpython *python, const char *build)
{
    struct cpython_offsets positions;
    if (!layout_table_select(&cpython_published, build, &positions))
        return true;
    for (size_t i = 0; i < cpython_published.row_count; i++) {
        const struct layout_row *row = &cpython_published.rows[i];
        uint64_t offset = cpython_word(python, python->runtime + *layout_field(&positions, row));
        if (offset > LARGEST_OFFSET)
            return false;
        *layout_field(&python->at, row) = (uint32_t)offset;
    }
    return true;
}

static bool choose_layout(struct cpython *python)
{
    if (python->minor >= FIRST_PUBLISHING_MINOR) {
        const char *cookie =
            target_text(python->target, python->runtime, strlen(COOKIE), &python->scratch);
        if (!string_equals(cookie, COOKIE))
            return false;
        python->free_threaded = cpython_word(python, python->runtime + PUBLISHED_FREE_THREADED);
    }
    const char *build =
        arena_format(&python->scratch, "3.%u%s", python->minor, python->free_threaded ? "t" : "");
    if (!layout_table_select(&cpython_layouts, build, &python->at))
        return false;
    /* The GIL, with its two mutexes, comes before this field. */
    if (python->at.runtime_current_thread)
        python->at.runtime_current_thread += 2 * layout_mutex_growth(python->target);
    return adopt_published_offsets(python, build);
}

bool cpython_identify(struct cpython *python, struct workspace *workspace)
{
    python->workspace = workspace;
    python->target = workspace->target;
    python->module = find_module(python->target);
    if (!python->module)
        return false;

    struct version version = read_version(python);
    report_add_runtime(workspace->report, "cpython", slice_of(version.text));
    python->minor = (unsigned)version.minor;
    python->runtime = target_symbol(python->module, "_PyRuntime");
    if (version.major == 3 && python->runtime && choose_layout(python))
        return true;

    if (version.text)
        report_add_note(workspace->report,
                        "Python frames are missing: the layout of CPython %s is not known.",
                        version.text);
    else
        report_add_note(workspace->report,
                        "Python frames are missing: the CPython in %s has not stated its version.",
                        python->module->name);
    return false;
}
