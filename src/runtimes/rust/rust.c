/*
 * The message and place of a Rust panic that aborts: under `panic=abort`, or where it would leave
 * an `extern "C"` function. No symbol is needed, so this serves stripped programs and extensions.
 *
 * The standard library's last frames hold the panic's Location, and its message as a String or a
 * &str. They are told from everything else by their shapes, and a stack that has no Location
 * directly below abort() is no panic's.
 */
#include "base/debug.h"
#include "base/text.h"
#include "runtimes/runtime.h"

enum {
    WORD = sizeof(uint64_t),
    SEARCH_SIZE = 2 * KIB,
    PATH_LIMIT = 1024,
    MESSAGE_LIMIT = 4 * KIB,
    MESSAGE_SHOWN = 1024,
    LINE_LIMIT = 1000 * 1000,
    EXCEPTION_PAYLOAD = 40,
};

struct location {
    uint64_t file, file_size;
    uint32_t line, column;
};

/* The words [start, end) of a stack, and the module whose frames they are. */
struct search {
    struct inspection *inspection;
    const struct target_module *module;
    uint64_t start, end;
};

/* Valid UTF-8 with no NUL and no control character but newlines and tabs; or NULL. */
static const char *read_text(const struct search *search, uint64_t address, uint64_t size)
{
    struct arena *arena = &search->inspection->report->arena;
    if (size == 0 || size > MESSAGE_LIMIT || !target_mapping_at(search->inspection->target, address))
        return NULL;
    char *text = target_text(search->inspection->target, address, size, arena);
    for (struct slice rest = {text, text ? size : 0}; rest.size > 0;) {
        uint32_t character = utf8_take(&rest);
        if (character == '\n' || character == '\t')
            text[size - rest.size - 1] = ' ';
        else if (character == UTF8_INVALID || character_is_control(character))
            return NULL;
    }
    return text;
}

static bool read_location(const struct search *search, uint64_t address, struct panic *panic)
{
    struct target *target = search->inspection->target;
    struct location location;
    if (!target_module_at(target, address) ||
        !target_read(target, address, &location, sizeof location) ||
        location.file_size > PATH_LIMIT || location.line == 0 || location.line > LINE_LIMIT ||
        location.column == 0)
        return false;
    const char *file = read_text(search, location.file, location.file_size);
    if (!string_ends_with(file, ".rs"))
        return false;
    panic->file = file;
    panic->line = location.line;
    return true;
}
