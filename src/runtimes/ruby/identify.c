#include "runtimes/ruby/object.h"

enum {
    LONGEST_VERSION = 32,
    LARGEST_DATA = 64 * MIB,
    LARGEST_SHIFT = 32 * RUBY_WORD,
    LARGEST_CLASS = 40 * RUBY_WORD,
};

static bool choose_layout(struct ruby *ruby, struct slice version)
{
    uint64_t major, minor;
    if (!slice_take_decimal(&version, &major) || !slice_skip(&version, ".") ||
        !slice_take_decimal(&version, &minor))
        return false;
    ruby->version = (unsigned)RUBY_VERSION(major, minor);
    const char *series = arena_format(&ruby->scratch, "%u.%u", (unsigned)major, (unsigned)minor);
    return layout_table_select(&ruby_layouts, series, &ruby->at);
}

static bool points_to_heap(const struct ruby *ruby, uint64_t value)
{
    if (value == 0 || value % RUBY_WORD != 0)
        return false;
    const struct target_mapping *mapping = target_mapping_at(ruby->target, value);
    return mapping && mapping->writable;
}

/* The VM's main thread points back at it, and that thread's context back at the thread. */
static bool holds_vm(struct ruby *ruby, uint64_t variable)
{
    const struct ruby_offsets *at = &ruby->at;
    uint64_t vm = ruby_word(ruby, variable);
    if (!points_to_heap(ruby, vm))
        return false;
    uint64_t thread = ruby_word(ruby, vm + at->vm_main_thread);
    return points_to_heap(ruby, thread) && ruby_word(ruby, thread + at->thread_vm) == vm &&
           ruby_word(ruby, ruby_word(ruby, thread + at->thread_context) + at->context_thread) ==
               thread;
}

/* ruby_global_symbols is a counter, a table and then the names; an operator's ID is its code. */
static bool holds_symbol_chunks(struct ruby *ruby, uint64_t variable)
{
    uint64_t counter = ruby_word(ruby, variable - 2 * (uint64_t)RUBY_WORD);
    uint64_t chunks = ruby_word(ruby, variable);
    return counter > '+' && counter <= UINT32_MAX && points_to_heap(ruby, chunks) &&
           string_equals(ruby_symbol_in(ruby, chunks, '+'), "+");
}

/* The first word of the module's data that passes the test, or 0. */
static uint64_t find_variable(struct ruby *ruby, bool (*test)(struct ruby *, uint64_t))
{
    vector_for_each (mapping, &ruby->target->mappings) {
        if (mapping->module != ruby->module || !mapping->writable)
            continue;
        uint64_t end = MIN(mapping->end, mapping->start + LARGEST_DATA);
        for (uint64_t variable = mapping->start; variable < end; variable += RUBY_WORD)
            if (test(ruby, variable))
                return variable;
    }
    return 0;
}

static void shift_thread_fields(struct ruby *ruby, uint32_t shift)
{
    struct ruby_offsets *at = &ruby->at;
    /* A pthread_mutex_t lies between a thread's group and its locks. */
    uint32_t mutex = layout_mutex_growth(ruby->target);
    at->thread_status += shift;
    at->thread_group += shift;
    at->thread_wanted_mutex += shift + mutex;
    at->thread_held_mutexes += shift + mutex;
    at->thread_joiners += shift + mutex;
    at->thread_name += shift + mutex;
    if (ruby->version >= RUBY_VERSION(3, 3))
        at->threads_running += mutex;
}

/* Patch releases add to the scheduler's part of a thread; the ThreadGroup shows by how much. */
static bool fit_threads(struct ruby *ruby)
{
    uint64_t group = ruby_word(ruby, ruby->vm + ruby->at.vm_main_thread) + ruby->at.thread_group;
    /* Nearest first: 0, -8, 8, -16 and so on. */
    for (int shift = 0; shift <= LARGEST_SHIFT; shift = shift < 0 ? -shift : -shift - RUBY_WORD) {
        if (ruby_typed_data(ruby, ruby_word(ruby, group + (uint64_t)shift), "thgroup")) {
            shift_thread_fields(ruby, (uint32_t)shift);
            return true;
        }
    }
    return false;
}

/* Object shows where a class has its name, and its singleton class what it is attached to. */
static void fit_classes(struct ruby *ruby)
{
    /* A program that uses the variable has a copy of it, which takes the library's place. */
    const struct target_module *module = target_module_exporting(ruby->target, "rb_cObject");
    uint64_t object = ruby_word(ruby, target_symbol(module, "rb_cObject"));
    uint64_t singleton = ruby_class_of(ruby, object);
    for (uint32_t offset = LARGEST_CLASS; offset > RUBY_WORD; offset -= RUBY_WORD) {
        if (string_equals(ruby_string(ruby, ruby_word(ruby, object + offset)), "Object"))
            ruby->class_path = offset;
        if (ruby_word(ruby, singleton + offset) == object)
            ruby->class_attached = offset;
    }
}

static bool fit_layout(struct ruby *ruby)
{
    uint64_t variable = target_symbol(ruby->module, "ruby_current_vm_ptr");
    if (!holds_vm(ruby, variable))
        variable = find_variable(ruby, holds_vm);
    if (!variable)
        return false;
    ruby->vm = ruby_word(ruby, variable);
    ruby->zjit_entry = target_symbol(ruby->module, "rb_zjit_entry");

    struct report *report = ruby->workspace->report;
    ruby->symbol_chunks = find_variable(ruby, holds_symbol_chunks);
    if (!ruby->symbol_chunks)
        report_add_note(report, "Ruby's C functions are missing: its symbols were not found.");
    ruby->threads_fit = fit_threads(ruby);
    if (!ruby->threads_fit)
        report_add_note(report, "Ruby's locks and thread names are missing: this build lays out "
                                "its threads in an unknown way.");
    if (ruby->version >= RUBY_VERSION(3, 4))
        fit_classes(ruby);
    return true;
}

bool ruby_identify(struct ruby *ruby, struct workspace *workspace)
{
    ruby->workspace = workspace;
    ruby->target = workspace->target;
    ruby->module = target_module_exporting(ruby->target, "rb_eval_string");
    if (!ruby->module)
        return false;

    const char *version = target_string(ruby->target, target_symbol(ruby->module, "ruby_version"),
                                        LONGEST_VERSION, &ruby->scratch);
    report_add_runtime(workspace->report, "ruby", slice_of(version));
    if (!choose_layout(ruby, slice_of(version))) {
        report_add_note(workspace->report,
                        "Ruby frames are missing: the layout of Ruby %s is not known.",
                        version ?: "of this version");
        return false;
    }
    if (fit_layout(ruby))
        return true;
    report_add_note(workspace->report, "Ruby frames are missing: the VM is not running, is "
                                       "corrupt, or is laid out in an unknown way.");
    return false;
}
