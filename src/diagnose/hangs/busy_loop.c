/* A thread that runs all the time and gets nowhere, as opposed to one that has much to do. */
#include "base/debug.h"
#include "diagnose/hangs/activity.h"
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* The frames that every sample had. */
static struct thread steady_part(const struct thread *thread)
{
    size_t changing = thread_changing_frames(thread);
    if (changing == thread->frames.count)
        return (struct thread){0};
    return (struct thread){
        .frames = {thread->frames.items + changing, thread->frames.count - changing}};
}

static const struct frame *loop_frame(const struct thread *thread)
{
    struct thread steady = steady_part(thread);
    return thread_user_frame(&steady);
}

static bool others_could_serve(const struct report *report, const struct thread *thread)
{
    vector_for_each (other, &report->threads)
        if (other != thread && !other->task && thread_motion(other) == MOTION_MOVED)
            return thread->movement.wakeups == 0;
    return false;
}

/* What speaks for long work and against an endless loop; or NULL. */
static const char *sign_of_work(const struct report *report, const struct thread *thread)
{
    const struct movement *movement = &thread->movement;
    if (!movement->watched)
        return NULL;
    if (movement->cpu_ms < ENOUGH_CPU_MS)
        return "it got too little of a CPU to tell";
    if (process_wakers(report).working_peers || report->progress.turnover ||
        report->progress.socket_bytes > 0) {
        if (!others_could_serve(report, thread))
            return "the process talks to others, and it may be this thread that does";
    }
    if (stuck_was_suspected(report))
        return NULL;
    if (thread->samples.distinct * 2 > thread->samples.taken + 1)
        return "its calls or their arguments keep changing";

    struct thread steady = steady_part(thread);
    const struct frame *library = thread_library_frame(&steady);
    if (library && !frame_is_managed(library) && thread_own_frame(thread))
        return "it is inside one call of a native library";
    if (!thread_own_frame(thread) && movement->page_faults > 0)
        return "an installed program keeps touching new memory";
    return NULL;
}

static bool loops_endlessly(const struct report *report, const struct thread *thread)
{
    if (thread_motion(thread) != MOTION_SPINNING || thread_stays_put(thread) || !loop_frame(thread))
        return false;
    const char *sign = report->fault.instruction ? NULL : sign_of_work(report, thread);
    debug("progress", "thread %" PRId64 " spins, and is taken to %s: %s", thread->id,
          sign ? "be at work" : "loop", sign ?: "nothing shows that it gets anywhere");
    return !sign;
}

static bool conclude_endless_fault(struct judgement *judgement, const char *function)
{
    judgement->headline = "Endless fault";
    add_next_step(judgement,
                  "Mend the null pointer in %s, and make the handler of SIGSEGV end the "
                  "process: when it returns, the instruction runs again.",
                  function);
    return conclude(
        judgement, CAUSE_BUSY_LOOP, CONFIDENCE_LIKELY,
        "This hang is really a crash. %s faults again and again at %s, through a null pointer.",
        function, judgement->report->fault.instruction);
}

/* A match that has called back into the user's code is not what takes the time. */
static bool stays_in_a_match(const struct thread *thread)
{
    struct thread steady = steady_part(thread);
    const struct frame *own = thread_own_frame(&steady);
    vector_for_each (frame, &steady.frames)
        if (frame->part == PART_MATCHING || frame == own)
            return frame->part == PART_MATCHING;
    return false;
}

/* The user can change the condition of a loop only if that is in their own code. */
static const char *say_where_to_look(const struct judgement *judgement, const char *function)
{
    struct thread steady = steady_part(judgement->thread);
    const struct frame *library = thread_library_frame(&steady);
    if (stays_in_a_match(judgement->thread))
        return say(judgement,
                   "The time goes into a regular expression under %s. Unless a loop there keeps "
                   "calling it, rewrite any repeat that can match one text in many ways, such as "
                   "`(a+)+`, or limit the input",
                   function);
    if (!library)
        return say(judgement, "Check the condition that should end the loop in %s", function);
    const char *owner = library->package ?: "a library";
    if (!thread_own_frame(&steady))
        return say(judgement, "The loop is inside %s: check what that was given to work on", owner);
    return say(judgement, "The loop is inside %s, in %s: check what %s passes to it", owner,
               label_function(&judgement->report->arena, library), function);
}

bool busy_verdict(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct thread *busiest = NULL;
    vector_for_each (thread, &report->threads)
        if (loops_endlessly(report, thread) &&
            (!busiest || thread->samples.cpu_percent > busiest->samples.cpu_percent))
            busiest = thread;
    if (!busiest)
        return false;

    judgement_focus(judgement, busiest);
    judgement->blamed = loop_frame(busiest);
    const char *function = label_function(&report->arena, judgement->blamed);
    if (report->fault.instruction && !report->signal.name)
        return conclude_endless_fault(judgement, function);
    if (stays_in_a_match(busiest))
        judgement->headline = "Slow regular expression";
    if (busiest->samples.cpu_percent > 0)
        add_evidence(judgement, "It used %" PRId64 "%% of a CPU meanwhile%s.",
                     busiest->samples.cpu_percent,
                     busiest->movement.watched ? ", and read and wrote nothing" : "");
    add_next_step(judgement, "%s. Long work can look the same%s.",
                  say_where_to_look(judgement, function),
                  busiest->movement.watched ? ": `--observe 30s` watches for longer" : "");
    return conclude(judgement, CAUSE_BUSY_LOOP, CONFIDENCE_LIKELY,
                    "In all %s, %s was running inside %s.",
                    text_count((uint64_t)busiest->samples.taken, "sample").text,
                    label_thread(&report->arena, report, busiest), function);
}
