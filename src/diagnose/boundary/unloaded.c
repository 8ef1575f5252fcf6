/* A library that was unloaded while a pointer or a thread was still in it. */
#include "diagnose/boundary/rules.h"
#include "diagnose/rules.h"

static bool blame_unloading(struct judgement *judgement, enum confidence confidence,
                            struct finding *finding)
{
    const char *name = path_basename(judgement->report->boundary.unloaded.name);
    bool is_code = judgement->report->fault.access == ACCESS_EXECUTE;
    bool was_running = is_code && judgement->thread->stack_damaged;
    *finding = (struct finding){
        .root_cause = ROOT_CAUSE_LIBRARY_UNLOADED,
        .confidence = confidence,
        .title = say(judgement, "%s was unloaded while it was still in use", name ?: "A library"),
        .summary = say(judgement, "`dlclose` removed %s%s.", name ?: "a library",
                       was_running ? " while this thread was running its code"
                       : is_code   ? ", and one of its functions was called after that"
                                   : ", and a pointer to its data was used after that"),
        .fix =
            say(judgement, "Keep %s loaded: do not close it, or link it with `-Wl,-z,nodelete`.%s",
                name ?: "it", name ? "" : " `LD_DEBUG=files` shows which one it is."),
        .fallback = was_running ? "Or stop its threads, and join them, before it is closed."
                    : is_code   ? "Or drop what points into it first: results of `dlsym`, its "
                                  "objects, and the callbacks, signal handlers and thread-local "
                                  "destructors that it registered."
                                : "Or copy what it returned before it is closed.",
    };
    return true;
}

/* A pointer that starts below the library, or that an allocator returned, is not one into it. */
static bool is_of_other_memory(const struct fault *fault, uint64_t offset)
{
    uint64_t library = fault->address.value - offset, base = fault->base_value.value;
    if (fault->access != ACCESS_EXECUTE && base > UINT32_MAX && base < library)
        return true;
    vector_for_each (step, &fault->pointer.trail)
        if (step->provenance == PROVENANCE_RESULT &&
            string_is_any(step->source, "malloc", "calloc", "realloc", "aligned_alloc", "mmap",
                          "mmap64", "mremap", "shmat", "operator new", "operator new[]"))
            return true;
    return false;
}

bool unloaded_root_cause(struct judgement *judgement, struct finding *finding)
{
    const struct number offset = judgement->report->boundary.unloaded.offset;
    /* A large block or a mapping may have come and gone where the library had been. */
    if (!offset.known || judgement->report->diagnosis.cause != CAUSE_BAD_ADDRESS ||
        is_in_released_block(judgement) ||
        is_of_other_memory(&judgement->report->fault, offset.value))
        return false;
    add_evidence(judgement,
                 "By the loader's freed record of it, that address was at offset %#" PRIx64
                 " in it.",
                 offset.value);
    return blame_unloading(judgement, CONFIDENCE_LIKELY, finding);
}

/* A library begins with its headers, and generated code often at the start of a page. */
bool unloaded_unseen_root_cause(struct judgement *judgement, struct finding *finding)
{
    enum { SMALLEST_PAGE = 4 * KIB };
    const struct report *report = judgement->report;
    const struct fault *fault = &report->fault;
    if (report->boundary.unloaded.count == 0 || report->diagnosis.cause != CAUSE_BAD_ADDRESS ||
        fault->access != ACCESS_EXECUTE || !fault->unmapped || !is_among_libraries(judgement) ||
        fault->address.value % SMALLEST_PAGE == 0)
        return false;
    add_evidence(
        judgement,
        "That address lies in a gap among the libraries, of which the process has unloaded "
        "%" PRId64 ".",
        report->boundary.unloaded.count);
    return blame_unloading(judgement, CONFIDENCE_POSSIBLE, finding);
}
