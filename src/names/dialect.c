#include "names/dialect.h"

#include <fnmatch.h>

#define DIALECT_ADDRESS(name) &name##_dialect,
const struct dialect *const dialect_table[] = {DIALECTS(DIALECT_ADDRESS, DIALECT_ADDRESS) NULL};

#define DIALECT_NAME(name) #name,
static const char *const dialect_names[] = {DIALECTS(DIALECT_NAME, DIALECT_NAME)};

const struct dialect *dialect_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dialect_names); i++)
        if (string_equals(dialect_names[i], name))
            return dialect_table[i];
    return NULL;
}

/* Each frame meets hundreds of patterns, and nearly all differ before their first wildcard. */
static bool name_matches(const char *name, const char *pattern)
{
    for (; *pattern != '*' && *pattern != '?' && *pattern != '['; pattern++, name++) {
        if (*pattern != *name)
            return false;
        if (!*pattern)
            return true;
    }
    return (pattern[0] == '*' && !pattern[1]) || fnmatch(pattern, name, FNM_NOESCAPE) == 0;
}

bool name_matches_any(const char *name, const char *const *patterns)
{
    for (; name && patterns && *patterns; patterns++)
        if (name_matches(name, *patterns))
            return true;
    return false;
}

/* "python" is python3.13t and python.exe, but not python_helper.so. */
static bool is_program(const char *name, const char *program)
{
    if (!string_starts_with(name, program))
        return false;
    const char *rest = name + strlen(program);
    return string_is_any(rest + strspn(rest, "0123456789."), "", "t", "d", "m", "exe", "dll");
}

static bool dialect_has_module(const struct dialect *dialect, const char *name)
{
    for (const char *const *program = dialect->programs; program && *program; program++)
        if (is_program(name, *program))
            return true;
    return name_matches_any(name, dialect->modules);
}

static const struct dialect *look_up_module(const char *path)
{
    const char *name = path_basename(path);
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        if (dialect_has_module(*dialect, name))
            return *dialect;
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        if (name_matches_any(path, (*dialect)->module_paths))
            return *dialect;
    return NULL;
}

/* Neighbouring frames are mostly in one module, so the last answer is kept. */
const struct dialect *dialect_of_module(const char *path)
{
    static __thread struct {
        char path[256];
        const struct dialect *dialect;
    } last;
    if (!path)
        return NULL;
    size_t size = strlen(path) + 1;
    if (size > sizeof last.path)
        return look_up_module(path);
    if (strcmp(path, last.path) != 0) {
        memcpy(last.path, path, size);
        last.dialect = look_up_module(path);
    }
    return last.dialect;
}

const char *runtime_title(const char *name)
{
    const struct dialect *dialect = dialect_find(name);
    if (!dialect)
        return name ?: "a runtime";
    return dialect->product ?: dialect->title;
}

const char *report_usual_program(const struct report *report)
{
    for (size_t i = 0; i < COUNT_OF(dialect_names); i++)
        if (dialect_table[i]->programs && report_find_runtime(report, dialect_names[i]))
            return dialect_table[i]->programs[0];
    return NULL;
}

bool variable_is_setting(struct slice name)
{
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        if ((*dialect)->settings && slice_is_any(name, (*dialect)->settings))
            return true;
    return false;
}
