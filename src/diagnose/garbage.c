#include "diagnose/garbage.h"

#include "cpu/cpu.h"

#include <math.h>
#include <stdio.h>

enum {
    SHORTEST_TEXT = 6,
    USUAL_ADDRESS_BITS = 48,
    LARGEST_OFFSET = 4 * KIB,  /* from a word that is full of poison */
    LARGEST_HALF_OFFSET = 256, /* from one that has it only in its lower half */
};

bool address_is_noncanonical(const struct judgement *judgement, uint64_t address)
{
    const struct cpu *cpu = cpu_by_name(judgement->report->process.arch ?: "");
    unsigned bits = cpu ? cpu->address_bits : USUAL_ADDRESS_BITS;
    return address >> bits != 0 && address >> bits != UINT64_MAX >> bits;
}

/* A small offset may have been added to the poison, so its lowest bits do not count. */
static const char *describe_poison(uint64_t word)
{
    static const struct {
        uint32_t pattern;
        const char *meaning;
    } poisons[] = {
        {0xdeadbeef, "the marker 0xdeadbeef, which debug allocators write into freed memory"},
        {0xdddddddd,
         "the filler that CPython's and Microsoft's debug allocators put in freed memory"},
        {0xcdcdcdcd, "the filler of debug allocators for memory that was never initialised"},
        {0xfdfdfdfd, "the filler that debug allocators put just outside a block"},
        {0xfeeefeee, "Windows's filler for freed memory"},
        {0xbaadf00d, "Windows's filler for memory that was never initialised"},
        {0xcccccccc, "the filler for stack variables that were never initialised"},
        {0x5a5a5a5a, "jemalloc's filler for freed memory"},
        {0xe5e5e5e5, "jemalloc's filler for freed memory"},
        {0xa5a5a5a5, "jemalloc's filler for memory that was never initialised"},
        {0xbebebebe, "AddressSanitizer's filler for memory that was never initialised"},
        {0xbaadbabe, "HotSpot's filler for unused parts of the Java heap"},
        {0xf1f1f1f1, "HotSpot's filler for memory that was never initialised"},
    };
    array_for_each (poison, poisons) {
        uint64_t twice = (uint64_t)poison->pattern << 32 | poison->pattern;
        if (word - twice < LARGEST_OFFSET || word - poison->pattern < LARGEST_HALF_OFFSET)
            return poison->meaning;
    }
    return NULL;
}

static const char *describe_text(const struct judgement *judgement, uint64_t word)
{
    char bytes[sizeof word];
    memcpy(bytes, &word, sizeof word);
    struct slice rest = {bytes, sizeof bytes};
    struct slice text = slice_take_while(&rest, char_is_printable);

    /* Six printable bytes that begin 0x55, 0x56 or 0x7e are an ordinary address too. */
    bool ordinary = text.size == SHORTEST_TEXT && strchr("UV~", bytes[SHORTEST_TEXT - 1]);
    bool padded = text.size == sizeof word || word >> (8 * text.size) == 0;
    if (text.size < SHORTEST_TEXT || ordinary || !padded)
        return NULL;
    return say(judgement, "the text \"%.*s\"", SLICE_ARGUMENTS(text));
}

/* Doubles of everyday size have exponents that no pointer and no small integer has. */
static const char *describe_double(const struct judgement *judgement, uint64_t word)
{
    double value;
    memcpy(&value, &word, sizeof value);
    if (!(fabs(value) > 1e-12 && fabs(value) < 1e12))
        return NULL;

    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    bool round = strtod(digits, NULL) == value;
    return say(judgement, round ? "the double %s" : "perhaps a double, near %s", digits);
}

const char *describe_garbage(const struct judgement *judgement, uint64_t word)
{
    return describe_poison(word) ?: describe_text(judgement, word) ?: describe_double(judgement, word);
}
