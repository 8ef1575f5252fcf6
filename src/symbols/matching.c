#include "symbols/matching.h"

#include "base/map.h"
#include "base/text.h"
#include "cpu/cpu.h"
#include "names/names.h"

enum {
    WEAK_SUPPORT = 1,
    FAIR_SUPPORT = 2,
    STRONG_SUPPORT = 3,
    /* A look-up by name reads a whole table, so only so many distinct frames get one. */
    MAX_NAMED_FRAMES = 256,
};

struct matcher {
    const struct report *report;
    struct module *module;
    const struct cpu *cpu;
    struct number bias; /* a run-time address less the file's */
    struct map symbols; /* what each name was found to be; NULL if not there */
    struct map weighed; /* positions */
    struct arena arena;
    struct match match;
};

static void weigh(struct matcher *matcher, bool agrees, unsigned support)
{
    matcher->match.support += agrees ? support : 0;
    matcher->match.contradicted |= !agrees;
}

static const struct symbol *symbol_named_by(struct matcher *matcher, const struct frame *frame)
{
    const char *name = frame->symbol ?: frame->function;
    if (!name || matcher->symbols.count >= MAX_NAMED_FRAMES)
        return NULL;
    bool added;
    struct map_entry *known = map_insert_text(&matcher->symbols, slice_of(name), &added);
    struct symbol symbol;
    if (added && module_symbol_named(matcher->module, name, &symbol))
        known->pointer = memcpy(arena_new(&matcher->arena, struct symbol), &symbol, sizeof symbol);
    return known->pointer;
}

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

/* As in "libfoo.so(parse+0x1a)", or gdb's "0x7f31c2a01184 in parse ()". */
static struct number position_by_name(struct matcher *matcher, const struct frame *frame)
{
    const struct symbol *symbol = symbol_named_by(matcher, frame);
    if (symbol && frame->symbol_offset.known)
        return KNOWN(symbol->address + frame->symbol_offset.value);
    if (!symbol || !frame->address.known || symbol->size >= LOAD_ALIGNMENT || frame->file)
        return (struct number){0};
    uint64_t offset = (frame->address.value - symbol->address) % LOAD_ALIGNMENT;
    return offset <= symbol->size ? KNOWN(symbol->address + offset) : (struct number){0};
}

static void weigh_load_address(struct matcher *matcher, const struct sighting *sighting)
{
    const struct frame *frame = sighting->frame;
    if (!frame->address.known || !sighting->position.known)
        return;
    uint64_t bias = frame->address.value - sighting->position.value;
    if (frame->symbol_offset.known)
        weigh(matcher, bias % LOAD_ALIGNMENT == 0, STRONG_SUPPORT);
    if (matcher->bias.known)
        weigh(matcher, bias == matcher->bias.value, 0);
    matcher->bias = KNOWN(bias);
}

static bool has_name(struct matcher *matcher, const struct symbol *symbol,
                     const struct frame *frame)
{
    struct frame named = {0};
    frame_set_symbol(&matcher->arena, &named, slice_of(symbol->name));
    return string_equals(named.function, frame->function);
}

static void weigh_name(struct matcher *matcher, const struct sighting *sighting)
{
    const struct frame *frame = sighting->frame;
    uint64_t position = sighting->position.value;
    struct symbol covering;
    bool is_covered = module_symbol_at(matcher->module, sighting_instruction(sighting), &covering);
    if (sighting->kind == ADDRESS_EITHER && !(is_covered && has_name(matcher, &covering, frame)))
        is_covered = module_symbol_at(matcher->module, position, &covering);
    const struct symbol *named = is_covered && has_name(matcher, &covering, frame)
                                     ? &covering
                                     : symbol_named_by(matcher, frame);

    /* A frame with a file was named from DWARF, perhaps after a function that is inlined there. */
    if (named && frame->symbol_offset.known)
        weigh(matcher, named->address + frame->symbol_offset.value == position, STRONG_SUPPORT);
    else if (named && is_covered && named->address == covering.address)
        weigh(matcher, true, FAIR_SUPPORT);
    else if (is_covered && frame->symbol_offset.known && !frame->file)
        weigh(matcher, covering.address + frame->symbol_offset.value == position, FAIR_SUPPORT);
    else if (named && is_covered && !frame->file)
        weigh(matcher, false, 0);
}

static bool follows_call(const struct matcher *matcher, uint64_t position)
{
    struct slice before = module_bytes_at(matcher->module, position - CALL_WINDOW);
    uint64_t callee;
    return before.size >= CALL_WINDOW &&
           matcher->cpu->follows_call((const uint8_t *)before.data, position, &callee) &&
           (callee == 0 || module_has_code_at(matcher->module, callee));
}

static bool starts_with_bytes(struct slice code, struct slice bytes)
{
    return slice_equals(slice_head(code, bytes.size), bytes);
}

/* Also settles whether an address that may be either is a return address. */
static struct match weigh_code(const struct matcher *matcher, struct sighting *sighting)
{
    uint64_t position = sighting->position.value;
    struct slice code = module_bytes_at(matcher->module, position);
    const struct cpu *cpu = matcher->cpu;
    if (!cpu || code.size == 0)
        return (struct match){0};

    const char *fault_bytes = matcher->report->fault.bytes;
    if (sighting->faulted && sighting->kind != ADDRESS_RETURN && fault_bytes) {
        AUTO_BUFFER struct buffer hex = {0};
        code = slice_head(code, strlen(fault_bytes) / 2);
        text_add_hex(&hex, code.data, code.size);
        sighting->kind = ADDRESS_EXACT;
        return (struct match){!string_equals(hex.data, fault_bytes), FAIR_SUPPORT};
    }
    if (starts_with_bytes(
            code, (struct slice){(const char *)cpu->trampoline_code, cpu->trampoline_size})) {
        sighting->kind = ADDRESS_EXACT;
        return (struct match){false, STRONG_SUPPORT};
    }
    if (sighting->kind == ADDRESS_EXACT)
        return (struct match){0};

    /* Some logs have subtracted 1 already. */
    bool is_return = follows_call(matcher, position) ||
                     (sighting->kind == ADDRESS_RETURN && follows_call(matcher, position + 1));
    if (sighting->kind == ADDRESS_EITHER && (!is_return || sighting->faulted))
        sighting->kind =
            is_return && !matcher->report->signal.name ? ADDRESS_RETURN : ADDRESS_EXACT;
    return (struct match){!is_return && sighting->kind == ADDRESS_RETURN,
                          is_return ? WEAK_SUPPORT : 0};
}

static void weigh_sighting(struct matcher *matcher, struct sighting *sighting, bool is_stated)
{
    struct match code = weigh_code(matcher, sighting);
    bool is_new;
    map_insert(&matcher->weighed, sighting->position.value, &is_new);
    if (!is_new || sighting->frame->found_by == FOUND_BY_SCAN)
        return;
    weigh(matcher, !code.contradicted, code.support);
    if (!sighting->faulted)
        weigh(matcher, module_has_code_at(matcher->module, sighting_instruction(sighting)), 0);
    if (is_stated && sighting->frame->function && !matcher->match.contradicted)
        weigh_name(matcher, sighting);
}

struct match match_module(const struct report *report, struct module_sightings *group,
                          struct module *module)
{
    struct matcher matcher = {.report = report,
                              .module = module,
                              .cpu = cpu_by_machine(module_file(module)->header.e_machine)};
    if (report->process.arch && (matcher.cpu || cpu_by_name(report->process.arch)))
        weigh(&matcher, matcher.cpu == cpu_by_name(report->process.arch), 0);

    vector_for_each (sighting, &group->list) {
        sighting->module = module;
        sighting->position = stated_position(module, sighting->frame);
        bool is_stated = sighting->position.known;
        if (!is_stated) {
            sighting->position = position_by_name(&matcher, sighting->frame);
            weigh_load_address(&matcher, sighting);
        }
        if (sighting->position.known)
            weigh_sighting(&matcher, sighting, is_stated);
    }
    vector_for_each (sighting, &group->list) {
        if (!sighting->position.known && sighting->frame->address.known && matcher.bias.known) {
            sighting->position = KNOWN(sighting->frame->address.value - matcher.bias.value);
            weigh_sighting(&matcher, sighting, true);
        }
    }
    map_free(&matcher.symbols);
    map_free(&matcher.weighed);
    arena_free(&matcher.arena);
    return matcher.match;
}
