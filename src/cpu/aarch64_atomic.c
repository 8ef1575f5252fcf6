/*
 * The atomic instructions of ARMv8.1, with which every lock and reference count begins. Capstone 4
 * lacks them, and Capstone 5 does not say what they write, so they are read from their bits.
 */
#include "base/buffer.h"
#include "cpu/aarch64.h"
#include "cpu/decode.h"

#include <stdio.h>
#include <string.h>

enum { ZERO_REGISTER = 31 };

static unsigned bits_at(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static void add_register(struct buffer *text, char letter, unsigned number)
{
    if (number == ZERO_REGISTER)
        buffer_format(text, " %czr,", letter);
    else
        buffer_format(text, " %c%u,", letter, number);
}

bool aarch64_read_atomic(const uint8_t *code, size_t size, struct aarch64_atomic *atomic)
{
    static const char *const operations[] = {"ldadd",  "ldclr",  "ldeor",  "ldset", "ldsmax",
                                             "ldsmin", "ldumax", "ldumin", "swp"};
    static const char *const widths[] = {"b", "h", "", ""};
    const uint32_t operation_mask = 0x3f200c00, operation = 0x38200000;
    const uint32_t cas_mask = 0x3fa07c00, cas = 0x08a07c00;
    const uint32_t casp_mask = 0xbfa17c01, casp = 0x08207c00;
    uint32_t word;
    if (size < sizeof word)
        return false;
    memcpy(&word, code, sizeof word);

    bool is_pair = (word & casp_mask) == casp, compares = is_pair || (word & cas_mask) == cas;
    unsigned which = bits_at(word, 12, 4);
    if (!compares && ((word & operation_mask) != operation || which >= COUNT_OF(operations)))
        return false;

    unsigned width = bits_at(word, 30, 2) + (is_pair ? 2 : 0), count = is_pair ? 2 : 1;
    unsigned first = bits_at(word, 16, 5), second = bits_at(word, 0, 5);
    *atomic = (struct aarch64_atomic){.base = (int)bits_at(word, 5, 5), .size = count << width};
    for (unsigned i = 0; i < count; i++) {
        unsigned result = (compares ? first : second) + i;
        atomic->results |= result == ZERO_REGISTER ? 0 : register_bit((int)result);
    }

    bool acquires = bits_at(word, compares ? 22 : 23, 1);
    bool releases = bits_at(word, compares ? 15 : 22, 1);
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s%s%s%s%s", compares ? "cas" : operations[which], is_pair ? "p" : "",
                  acquires ? "a" : "", releases ? "l" : "", widths[width]);
    for (unsigned i = 0; i < 2 * count; i++)
        add_register(&text, width == 3 ? 'x' : 'w', (i < count ? first : second) + i % count);
    snprintf(atomic->text, sizeof atomic->text, "%s [%s]", buffer_string(&text),
             cpu_aarch64.register_names[atomic->base]);
    return true;
}
