#include "symbols/naming/evidence.h"

#include "base/text.h"
#include "names/names.h"

void comparison_free(struct comparison *comparison)
{
    map_free(&comparison->symbols);
    map_free(&comparison->weighed);
    arena_free(&comparison->arena);
}

void evidence_weigh(struct comparison *comparison, bool agrees, int support, const char *otherwise)
{
    if (agrees)
        comparison->match.support += support;
    else if (!comparison->match.contradiction)
        comparison->match.contradiction = otherwise;
}

const struct symbol *evidence_symbol(struct comparison *comparison, const struct frame *frame)
{
    const char *name = frame->symbol ?: frame->function;
    if (!name)
        return NULL;
    bool added;
    struct map_entry *known = map_insert_text(&comparison->symbols, slice_of(name), &added);
    if (added) {
        struct symbol *symbol = arena_new(&comparison->arena, struct symbol);
        known->pointer = module_symbol_named(comparison->module, name, symbol) ? symbol : NULL;
    }
    return known->pointer;
}

/* Whether a symbol is the frame's function, by that name or by another for the same code. */
static bool is_function_of(struct comparison *comparison, const struct symbol *symbol,
                           const struct frame *frame)
{
    struct frame named = {0};
    frame_set_symbol(&comparison->arena, &named, slice_of(symbol->name));
    if (string_equals(named.function, frame->function))
        return true;
    const struct symbol *alias = evidence_symbol(comparison, frame);
    return alias && alias->address == symbol->address;
}

void evidence_weigh_name(struct comparison *comparison, const struct sighting *sighting)
{
    const struct frame *frame = sighting->frame;
    if (!frame->function || comparison->match.contradiction)
        return;
    struct symbol covering;
    bool is_covered =
        module_symbol_at(comparison->module, sighting_instruction(sighting), &covering);
    bool is_same = is_covered && is_function_of(comparison, &covering, frame);
    /* A frame with a file was named from DWARF, perhaps after a function that is inlined there. */
    if (!is_same && frame->file)
        return;

    const struct symbol *named = is_same ? &covering : evidence_symbol(comparison, frame);
    uint64_t start = sighting->position.value - frame->symbol_offset.value;
    if (frame->symbol_offset.known && named)
        evidence_weigh(comparison, named->address == start, STRONG_SUPPORT,
                       "a function begins elsewhere");
    else if (frame->symbol_offset.known && is_covered)
        evidence_weigh(comparison, covering.address == start, FAIR_SUPPORT,
                       "a function begins elsewhere");
    else if (named && is_covered)
        evidence_weigh(comparison, is_same, FAIR_SUPPORT, "a frame lies in another function");
}

bool evidence_follows_call(const struct comparison *comparison, uint64_t position, uint64_t *callee)
{
    struct slice before = module_bytes_at(comparison->module, position - CALL_WINDOW);
    return comparison->cpu && before.size >= CALL_WINDOW &&
           comparison->cpu->follows_call((const uint8_t *)before.data, position, callee) &&
           (*callee == 0 || module_has_code_at(comparison->module, *callee));
}

/* A call of some other function proves nothing: that may have jumped to this one. */
static bool calls_function_of(struct comparison *comparison, uint64_t callee,
                              const struct frame *frame)
{
    struct symbol symbol;
    return callee && frame && frame->function &&
           module_symbol_at(comparison->module, callee, &symbol) && symbol.address == callee &&
           is_function_of(comparison, &symbol, frame);
}

static struct file_match match_call(struct comparison *comparison, struct sighting *sighting)
{
    /* Some logs have subtracted 1 already. */
    uint64_t position = sighting->position.value, callee;
    bool is_return = evidence_follows_call(comparison, position, &callee) ||
                     (sighting->kind == ADDRESS_RETURN &&
                      evidence_follows_call(comparison, position + 1, &callee));
    /* The very instruction after a call may be the one that faults. */
    bool took_signal = sighting->faulted && comparison->report->signal.name;
    if (sighting->kind == ADDRESS_EITHER)
        sighting->kind = is_return && !took_signal ? ADDRESS_RETURN : ADDRESS_EXACT;

    if (!is_return && sighting->kind == ADDRESS_RETURN)
        return (struct file_match){.contradiction = "a return address follows no call"};
    if (!is_return)
        return (struct file_match){0};
    bool is_expected = calls_function_of(comparison, callee, sighting->callee);
    return (struct file_match){.support = WEAK_SUPPORT + (is_expected ? STRONG_SUPPORT : 0)};
}

static struct file_match match_code(struct comparison *comparison, struct sighting *sighting)
{
    const struct cpu *cpu = comparison->cpu;
    struct slice code = module_bytes_at(comparison->module, sighting->position.value);
    if (!cpu || code.size == 0)
        return (struct file_match){0};

    const char *fault_bytes = comparison->report->fault.bytes;
    if (sighting->faulted && sighting->kind != ADDRESS_RETURN && fault_bytes) {
        AUTO_BUFFER struct buffer hex = {0};
        text_add_hex(&hex, code.data, MIN(code.size, strlen(fault_bytes) / 2));
        sighting->kind = ADDRESS_EXACT;
        if (!string_equals(buffer_string(&hex), fault_bytes))
            return (struct file_match){.contradiction = "the faulting instruction differs"};
        return (struct file_match){.support = FAIR_SUPPORT};
    }
    if (code.size >= cpu->trampoline_size &&
        memcmp(code.data, cpu->trampoline_code, cpu->trampoline_size) == 0) {
        sighting->kind = ADDRESS_EXACT;
        return (struct file_match){.support = STRONG_SUPPORT};
    }
    return sighting->kind == ADDRESS_EXACT ? (struct file_match){0}
                                           : match_call(comparison, sighting);
}

void evidence_weigh_code(struct comparison *comparison, struct sighting *sighting)
{
    struct file_match match = match_code(comparison, sighting);
    bool is_new;
    map_insert(&comparison->weighed, sighting->position.value, &is_new);
    if (!is_new || sighting->frame->found_by == FOUND_BY_SCAN)
        return;
    /* Only a wild jump, which faults, leads out of the code. */
    bool is_in_code = module_has_code_at(comparison->module, sighting_instruction(sighting));
    evidence_weigh(comparison, !match.contradiction && (is_in_code || sighting->faulted),
                   match.support, match.contradiction ?: "a frame lies outside its code");
}
