#include "output/view/frame_choice.h"

#include "names/roles.h"

enum {
    RUNTIME_FRAMES_SHOWN = 10, /* of a runtime's own, when the trouble is there */
    LONGEST_SYSTEM_GAP = 8,    /* between frames of one call into the system */
    LIBRARY_FRAMES_SHOWN = 4,  /* the innermost, where a thread is inside a library */
    LONGEST_OPEN_RUN = 3,      /* of a library's frames; a longer run is folded */
    LONGEST_PLAIN_WAIT = 8,    /* frames from a call such as Lock.acquire to the sleep */
};

struct choice {
    const struct frame *frames;
    size_t count;
    const struct folding *folding;
    bool *shown;
};

static bool is_machinery(const struct frame *frame)
{
    return frame->trampoline || frame_is_startup(frame) || frame_is_abort_path(frame);
}

static bool is_own(const struct frame *frame)
{
    return frame->role == ROLE_USER && !is_machinery(frame);
}

static bool is_template(const struct frame *frame)
{
    return frame->role == ROLE_STANDARD && !frame_is_managed(frame);
}

static bool is_library(const struct frame *frame)
{
    return (frame->role == ROLE_LIBRARY || frame->role == ROLE_STANDARD) && !is_template(frame) &&
           !is_machinery(frame);
}

/* Of a wait in a language's own library, only the method that was called says anything. */
static size_t skip_plain_wait(const struct choice *choice, size_t start, size_t end)
{
    size_t called = start;
    size_t depth = 0;
    for (size_t i = start; i < end && choice->frames[i].role != ROLE_LIBRARY; i++) {
        if (is_library(&choice->frames[i])) {
            called = i;
            depth++;
        }
    }
    return depth <= LONGEST_PLAIN_WAIT ? called : start;
}

/*
 * In a run with no frame of the user's, shows the `innermost` frames of libraries, and the one
 * that the user's code called. A few more than that are not worth folding.
 */
static void choose_in_run(struct choice *choice, size_t start, size_t end, size_t innermost)
{
    size_t total = 0;
    for (size_t i = start; i < end; i++)
        total += is_library(&choice->frames[i]);
    bool is_short = total <= MAX(innermost + 2, (size_t)LONGEST_OPEN_RUN);

    size_t seen = 0;
    for (size_t i = start; i < end; i++) {
        if (!is_library(&choice->frames[i]))
            continue;
        seen++;
        bool is_entry = seen == total && end < choice->count;
        choice->shown[i] = is_short || seen <= innermost || is_entry;
    }
}

static void choose_in_top_run(struct choice *choice, size_t start, size_t end)
{
    bool has_own = end < choice->count;
    if (choice->folding->waiting && has_own)
        start = skip_plain_wait(choice, start, end);
    /* With none of the user's code under them, the libraries are all there is to tell. */
    bool show_all = !has_own && !choice->folding->waiting;
    choose_in_run(choice, start, end, show_all ? choice->count : LIBRARY_FRAMES_SHOWN);
}

static void choose_own_and_libraries(struct choice *choice, size_t first)
{
    for (size_t start = first; start < choice->count;) {
        size_t end = start;
        while (end < choice->count && !is_own(&choice->frames[end]))
            end++;
        if (start == first)
            choose_in_top_run(choice, start, end);
        else if (end < choice->count) /* what merely started the user's code stays folded */
            choose_in_run(choice, start, end, 0);
        if (end < choice->count)
            choice->shown[end] = true;
        start = end + 1;
    }
}

/* How a method such as sleep gets to the kernel is no news, unless a signal came in between. */
static bool sleeps_in_method(const struct choice *choice, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        if (choice->frames[i].trampoline)
            return false;
    return choice->folding->waiting && end < choice->count &&
           frame_is_managed(&choice->frames[end]);
}

/*
 * Above the first frame that is shown so far, shows where the fault was and what that frame called.
 * If the trouble lies in a runtime, or there is no such frame, the runtime's frames are the story.
 */
static void choose_innermost(struct choice *choice, size_t first)
{
    const struct frame *frames = choice->frames;
    size_t end = first;
    while (end < choice->count && !choice->shown[end])
        end++;
    if (end == first || (choice->folding->goes_on && end < choice->count) ||
        sleeps_in_method(choice, first, end))
        return;

    const struct frame *blamed = choice->folding->blamed;
    bool runtime_at_fault = end == choice->count || (blamed && blamed < &frames[end]);
    size_t budget = runtime_at_fault ? RUNTIME_FRAMES_SHOWN : 0;
    size_t called = first;
    for (size_t i = first; i < end; i++) {
        bool telling = !is_machinery(&frames[i]) && (!frames[i].inlined || end == choice->count);
        if (telling && budget > 0 && (!blamed || &frames[i] >= blamed)) {
            choice->shown[i] = true;
            budget--;
        }
        if (frames[i].function && frames[i].role == ROLE_SYSTEM &&
            i - called < LONGEST_SYSTEM_GAP && !frame_is_startup(&frames[i]))
            called = i;
    }
    choice->shown[called] = true;
    /* The function of the runtime's that native code called. */
    if (blamed == &frames[end] && !frame_is_managed(blamed) && frames[end - 1].function)
        choice->shown[end - 1] = true;
    if (!choice->folding->keep_handler && !frame_is_abort_path(&frames[first]) &&
        (frames[first].function || frames[first].interrupted))
        choice->shown[first] = true;
}

static size_t count_handler(const frame_list *frames)
{
    size_t count = 0;
    while (count < frames->count && frames->items[count].handler)
        count++;
    return count < frames->count ? count : 0;
}

size_t choose_frames(const frame_list *list, const struct folding *folding, bool *shown)
{
    const struct frame *frames = list->items;
    struct choice choice = {frames, list->count, folding, shown};
    size_t first = folding->keep_handler ? 0 : count_handler(list);
    choose_own_and_libraries(&choice, first);
    choose_innermost(&choice, first);
    for (size_t i = first; i < list->count; i++) {
        /* What the user's code called, where a signal interrupted that or it called back. */
        bool called = i > first && i + 1 < list->count && is_own(&frames[i + 1]) &&
                      frames[i].function &&
                      (frames[i].role == ROLE_SYSTEM || is_template(&frames[i]));
        shown[i] |= called || frames[i].trampoline || &frames[i] == folding->blamed;
    }
    return first;
}
