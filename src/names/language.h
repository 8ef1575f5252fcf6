/* How each language of report/language.h is recognised and shown. */
#pragma once

#include "base/macros.h"
#include "report/language.h"

struct language_description {
    const char *title;           /* "C++" */
    const char *sentry_platform; /* if left out, "native" */
    const char *colour;          /* a `data-colour` of output/html/page.css; if left out, blue */
    const char *const *extensions;
    uint16_t dwarf_codes[8]; /* DW_LANG_ values */
};

#define DEFINE_LANGUAGE(id)                                                                        \
    _Static_assert(LANGUAGE_##id, "it is declared by its line in report/language.h");              \
    const struct language_description language_##id

#define DECLARE_LANGUAGE(id, name, managed) extern const struct language_description language_##id;
LANGUAGES(DECLARE_LANGUAGE)

/* "C++", "Python", or "native" where the language is not known. */
const char *language_title(enum language language);
const char *language_sentry_platform(enum language language);
const char *language_colour(enum language language);

/* The language of a source file, by its extension. */
enum language language_of_file(const char *path);
/* The language of a DW_LANG_ value. */
enum language language_of_dwarf(uint16_t code);
