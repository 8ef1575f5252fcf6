/* UTF-16 and UTF-32, turned into UTF-8 by iconv. */
#pragma once

#include "base/buffer.h"

enum unicode_form { UTF16_LITTLE_ENDIAN, UTF16_BIG_ENDIAN, UTF32_LITTLE_ENDIAN, UTF32_BIG_ENDIAN };

/* The bytes in one of the form's code units. */
size_t unicode_unit_size(enum unicode_form form);

/*
 * Takes the whole characters from `units` and adds them to `out`, so that at most part of one is
 * left. A unit that is no character is added as its bytes spelled out: \x00\xd8. False, with errno,
 * if the C library has no converter.
 */
bool unicode_decode(enum unicode_form form, struct slice *units, struct buffer *out);

/* Loads the C library's module for UTF-16 now and for good, for a process that later cannot. */
void unicode_load(void);
