#include "symbols/naming/matching.h"

/* A bias is a run-time address less the file's. The search for one is bounded by these. */
enum { MOST_PAGES = 64 * 1024, MOST_RETURNS = 32 };

static struct number stated_position(const struct module *module, const struct frame *frame)
{
    bool is_fixed = module_file(module)->header.e_type == ET_EXEC;
    if (is_fixed && frame->address.known)
        return frame->address;
    if (!frame->module_offset.known)
        return (struct number){0};
    /* For a program at a fixed address, some logs give the address in place of the offset. */
    uint64_t offset = frame->module_offset.value, position = module_link_base(module) + offset;
    return KNOWN(is_fixed && !module_has_code_at(module, position) ? offset : position);
}

/* As in "libfoo.so(parse+0x1a)"; or gdb's "0x7f31c2a01184 in parse ()", by its low bits. */
static struct number position_by_name(struct comparison *comparison, const struct frame *frame)
{
    if (!frame->symbol_offset.known && (!frame->address.known || frame->file))
        return (struct number){0};
    const struct symbol *symbol = evidence_symbol(comparison, frame);
    if (!symbol)
        return (struct number){0};

    uint64_t low_bits = (frame->address.value - symbol->address) % LOAD_ALIGNMENT;
    if (frame->symbol_offset.known) {
        if (frame->address.known)
            evidence_weigh(comparison, low_bits == frame->symbol_offset.value % LOAD_ALIGNMENT,
                           STRONG_SUPPORT, "a function begins elsewhere in its page");
        return KNOWN(symbol->address + frame->symbol_offset.value);
    }
    bool is_certain = symbol->size < LOAD_ALIGNMENT && low_bits <= symbol->size;
    return (struct number){is_certain, symbol->address + low_bits};
}

/* Places the frames that say where they are. Returns the bias, if one of them shows it. */
static struct number place_frames(struct comparison *comparison, struct module_sightings *group)
{
    struct number bias = {0};
    vector_for_each (sighting, &group->list) {
        const struct frame *frame = sighting->frame;
        struct number stated = stated_position(comparison->module, frame);
        sighting->module = comparison->module;
        sighting->position = stated.known ? stated : position_by_name(comparison, frame);
        if (!sighting->position.known)
            continue;
        evidence_weigh_code(comparison, sighting);
        if (stated.known)
            evidence_weigh_name(comparison, sighting);
        if (!frame->address.known)
            continue;
        uint64_t own_bias = frame->address.value - sighting->position.value;
        evidence_weigh(comparison, !bias.known || bias.value == own_bias, 0,
                       "two frames lie another distance apart");
        bias = KNOWN(own_bias);
    }
    return bias;
}

/* Returns how many distinct ones there are, up to MOST_RETURNS. */
static size_t list_returns(const struct module_sightings *group, uint64_t *addresses)
{
    AUTO_MAP struct map seen = {0};
    vector_for_each (sighting, &group->list) {
        struct number address = sighting->frame->address;
        bool is_new = false;
        if (sighting->kind == ADDRESS_RETURN && address.known && seen.count < MOST_RETURNS)
            map_insert(&seen, address.value, &is_new);
        if (is_new)
            addresses[seen.count - 1] = address.value;
    }
    return seen.count;
}

static bool all_follow_calls(const struct comparison *comparison, const uint64_t *addresses,
                             size_t count, uint64_t bias)
{
    uint64_t callee;
    for (size_t i = 0; i < count; i++)
        if (!evidence_follows_call(comparison, addresses[i] - bias, &callee))
            return false;
    return true;
}

/*
 * Where a log has only bare addresses, as Julia's and gdb's have, tries each page for the first of
 * them. There must be just one bias that puts a call before every return address, and more of those
 * than would meet that test by chance in so many tries.
 */
static struct number guess_bias(struct comparison *comparison, const struct module_sightings *group)
{
    struct address_range code = module_file(comparison->module)->code;
    uint64_t returns[MOST_RETURNS], pages = (code.end - code.start) / LOAD_ALIGNMENT + 2;
    size_t count = list_returns(group, returns);
    int chance = 0;
    for (uint64_t tries = pages; tries > 0; tries /= 10)
        chance++;
    if (count <= (size_t)chance || pages > MOST_PAGES)
        return (struct number){0};

    struct number found = {0};
    uint64_t bias = (returns[0] & -LOAD_ALIGNMENT) - (code.start & -LOAD_ALIGNMENT);
    for (; pages > 0; pages--, bias -= LOAD_ALIGNMENT) {
        /* Julia has subtracted 1 from each. */
        if (!all_follow_calls(comparison, returns, count, bias) &&
            !all_follow_calls(comparison, returns, count, bias - 1))
            continue;
        if (found.known)
            return (struct number){0};
        found = KNOWN(bias);
    }
    comparison->match.support -= found.known ? chance : 0;
    return found;
}

struct file_match match_module(const struct report *report, struct module_sightings *group,
                               struct module *module)
{
    AUTO(comparison_free) struct comparison comparison = {.report = report, .module = module};
    comparison.cpu = cpu_by_machine(module_file(module)->header.e_machine);
    if (report->process.arch)
        evidence_weigh(&comparison, comparison.cpu == cpu_by_name(report->process.arch), 0,
                       "it is for another processor");

    struct number bias = place_frames(&comparison, group);
    if (!bias.known)
        bias = guess_bias(&comparison, group);
    vector_for_each (sighting, &group->list) {
        if (!bias.known || sighting->position.known || !sighting->frame->address.known)
            continue;
        sighting->position = KNOWN(sighting->frame->address.value - bias.value);
        evidence_weigh_code(&comparison, sighting);
        evidence_weigh_name(&comparison, sighting);
    }
    return comparison.match;
}
