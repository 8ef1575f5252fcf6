#include "names/language.h"

#include "base/cstring.h"

static const struct language_description unknown = {.title = "native"};

#define LANGUAGE_ADDRESS(id, name, managed) &language_##id,
static const struct language_description *const languages[] = {&unknown,
                                                               LANGUAGES(LANGUAGE_ADDRESS)};

const char *language_title(enum language language)
{
    return languages[language]->title;
}

const char *language_sentry_platform(enum language language)
{
    return languages[language]->sentry_platform ?: "native";
}

const char *language_colour(enum language language)
{
    return languages[language]->colour ?: "blue";
}

enum language language_of_file(const char *path)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (enum language language = 0; extension && language < LANGUAGE_COUNT; language++) {
        const char *const *extensions = languages[language]->extensions;
        if (extensions && slice_is_any(slice_of(extension), extensions))
            return language;
    }
    return LANGUAGE_UNKNOWN;
}

enum language language_of_dwarf(uint16_t code)
{
    for (enum language language = 0; code && language < LANGUAGE_COUNT; language++)
        array_for_each (known, languages[language]->dwarf_codes)
            if (*known == code)
                return language;
    return LANGUAGE_UNKNOWN;
}
