#include "base/unicode.h"

#include "base/text.h"

#include <errno.h>
#include <iconv.h>

/*
 * glibc has UCS-4, which is UTF-32, and UCS-2 built in. UTF-16 is a module, which the static build
 * cannot count on, so there the two halves of a character beyond U+FFFF are spelled out.
 */
#ifdef INQUEST_STATIC
#define UTF16 "UCS-2"
#else
#define UTF16 "UTF-16"
#endif

static const struct {
    const char *name;
    size_t unit_size;
} forms[] = {
    [UTF16_LITTLE_ENDIAN] = {UTF16 "LE", 2},
    [UTF16_BIG_ENDIAN] = {UTF16 "BE", 2},
    [UTF32_LITTLE_ENDIAN] = {"UCS-4LE", 4},
    [UTF32_BIG_ENDIAN] = {"UCS-4BE", 4},
};

void unicode_load(void)
{
    (void)iconv_open("UTF-8", UTF16 "LE"); /* the module stays as long as a converter is open */
}

size_t unicode_unit_size(enum unicode_form form)
{
    return forms[form].unit_size;
}

/* Converts as far as it can, and returns whether a bad unit stopped it. */
static bool convert(iconv_t converter, struct slice *units, struct buffer *out)
{
    /* No unit takes more than twice its size in UTF-8. */
    size_t room = 2 * units->size;
    char *in = (char *)units->data, *start = buffer_reserve(out, room), *end = start;
    bool refused = iconv(converter, &in, &units->size, &end, &room) == SIZE_MAX && errno == EILSEQ;
    units->data = in;
    buffer_commit(out, (size_t)(end - start));
    return refused;
}

bool unicode_decode(enum unicode_form form, struct slice *units, struct buffer *out)
{
    iconv_t converter = iconv_open("UTF-8", forms[form].name);
    if ((intptr_t)converter == -1)
        return false;
    while (convert(converter, units, out)) {
        text_add_spelled_bytes(out, slice_head(*units, forms[form].unit_size));
        *units = slice_from(*units, forms[form].unit_size);
    }
    iconv_close(converter);
    return true;
}
