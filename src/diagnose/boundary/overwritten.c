/* A library whose file was written while the process had it loaded. */
#include "base/debug.h"
#include "diagnose/boundary/rules.h"
#include "names/roles.h"

enum { SMALLEST_OFFSET = 512, LARGEST_OFFSET = 1024 * MIB };

static bool is_touched(const struct judgement *judgement, const struct overwritten_library *library)
{
    vector_for_each (frame, &judgement->thread->frames)
        if (!frame->handler && string_equals(frame->module, library->path))
            return true;
    return string_equals(judgement->report->fault.mapping.path, library->path);
}

/* A pointer that has lost its relocation is an offset in the file. The loader reads them all. */
static bool has_its_symptoms(const struct judgement *judgement)
{
    struct number address = fault_address(judgement);
    const struct frame *top = judgement->top;
    return (top && (string_starts_with(frame_file_name(top), "ld-") ||
                    string_starts_with(top->function, "_dl_"))) ||
           (address.value >= SMALLEST_OFFSET && address.value < LARGEST_OFFSET) ||
           judgement->report->fault.access == ACCESS_EXECUTE ||
           find_frame(judgement, WORDS("dlsym", "dlopen", "dlclose", "dladdr", "dl_iterate_phdr"));
}

static const char *say_when(const struct judgement *judgement,
                            const struct overwritten_library *library)
{
    return library->time ? say(judgement, " at %s,", library->time) : "";
}

static const char *say_harm(const struct overwritten_library *library)
{
    if (library->size.known && library->size.value == 0)
        return "The file is empty now, so its code is gone";
    return library->relocations_lost
               ? "That undid the loader's relocations, so its pointers lead nowhere"
               : "The process ran the new code with the old data";
}

static const char *say_fix(const struct judgement *judgement, const char *name)
{
    return say(judgement,
               "Write %s under another name and rename it over the old one, or delete the old one "
               "first. A library that is unpacked at run time needs a name of its own each time.",
               name);
}

/* Until it is relocated, a slot of the PLT points 6 bytes into its own entry, of 16 bytes. */
static bool infer_from_jump(struct judgement *judgement, struct finding *finding)
{
    enum { ENTRY_SIZE = 16, LAZY_PART = 6, LATEST_PLT = 4 * MIB };
    struct number counter = thread_program_counter(judgement->thread);
    uint64_t address = fault_address(judgement).value;
    bool jumped = judgement->report->fault.access == ACCESS_EXECUTE ||
                  (counter.known && counter.value == address);
    if (!jumped || !is_memory_fault(judgement) || address < SMALLEST_OFFSET ||
        address > LATEST_PLT || address % ENTRY_SIZE != LAZY_PART)
        return false;
    const char *name = frame_file_name(thread_native_frame(judgement->thread));
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_LIBRARY_OVERWRITTEN,
        .confidence = CONFIDENCE_LIKELY,
        .title = say(judgement, "%s was overwritten while it was loaded", name ?: "A library"),
        .summary = say(judgement,
                       "A call went to %#" PRIx64 ", as one does that the loader has not "
                       "relocated. Writing a loaded library's file in place undoes that work.",
                       address),
        .fix = say_fix(judgement, name ?: "a new library"),
    };
    return true;
}

bool overwritten_root_cause(struct judgement *judgement, struct finding *finding)
{
    if (!report_is_first_hand(judgement->report))
        return infer_from_jump(judgement, finding);
    const struct overwritten_library *library = NULL;
    vector_for_each (candidate, &judgement->report->boundary.overwritten)
        if (candidate->path && (!library || is_touched(judgement, candidate)))
            library = candidate;
    if (!library || !is_own_crash(judgement))
        return false;
    bool touched = is_touched(judgement, library);
    if (!touched && !has_its_symptoms(judgement)) {
        debug("rule", "a library was overwritten, but the crash shows no sign of it");
        return false;
    }

    const char *name = path_basename(library->path);
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_LIBRARY_OVERWRITTEN,
        .confidence = touched ? CONFIDENCE_CERTAIN : CONFIDENCE_LIKELY,
        .title = say(judgement, "%s was overwritten while it was loaded", name),
        .summary = say(judgement, "The file %s was written in place%s after it was loaded. %s.",
                       say_path(judgement, library->path), say_when(judgement, library),
                       say_harm(library)),
        .fix = say_fix(judgement, name),
    };
    return true;
}

void overwritten_advice(struct judgement *judgement)
{
    vector_for_each (library, &judgement->report->boundary.overwritten)
        if (library->path)
            add_evidence(judgement,
                         "Apart from this crash, %s was written in place%s after loading.",
                         say_path(judgement, library->path), say_when(judgement, library));
}
