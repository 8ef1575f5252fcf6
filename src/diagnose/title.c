#include "diagnose/title.h"

#include "base/debug.h"
#include "names/labels.h"
#include "names/roles.h"

enum { LONGEST_LIBRARY_FUNCTION = 40 };

/* Glue, and the nameless or inlined insides of a runtime, say less than the user's call of them. */
static bool is_obscure(const struct frame *frame)
{
    return frame->role == ROLE_GLUE ||
           (frame->role == ROLE_RUNTIME && (!frame->function || frame->inlined)) ||
           (frame->role == ROLE_STANDARD && frame->language == LANGUAGE_JULIA);
}

static const struct frame *title_frame(const struct judgement *judgement)
{
    const struct frame *frame = judgement->blamed ?: judgement->top;
    const struct frame *user = thread_user_frame(judgement->thread);
    if (!frame || !is_obscure(frame) || !user || user <= frame || !user->function)
        return frame;
    debug("title", "names %s, since %s is glue or a runtime's insides", user->function,
          frame->function ?: "the nameless frame above it");
    return user;
}

/* The user's innermost frame, where the trouble is further in, or in a thread that works for it. */
static const struct frame *find_caller(const struct judgement *judgement, const struct frame *frame)
{
    const struct frame *own = thread_own_frame(judgement->thread);
    if (frame && frame->role != ROLE_USER && own && own > frame && own->function)
        return own;
    return frame && !(own && own->line) ? judgement->behalf : NULL;
}

/* "numpy's pairwise_sum". The summary has room for a long name, and the title has not. */
static const char *name_callee(const struct judgement *judgement, const struct frame *frame)
{
    const char *function = label_function(&judgement->report->arena, frame);
    if (!frame->function)
        return frame->package ?: path_basename(frame->module) ?: function;
    if (frame->role != ROLE_LIBRARY || !frame->package)
        return function;
    if (strlen(function) > LONGEST_LIBRARY_FUNCTION)
        return frame->package;
    if (slice_contains_ignoring_case(slice_of(function), frame->package))
        return function;
    return say(judgement, "%s's %s", frame->package, function);
}

static const char *compose_title(const struct judgement *judgement)
{
    struct report *report = judgement->report;
    const char *headline = judgement->headline ?: cause_title(report->diagnosis.cause);
    const struct frame *frame = report->diagnosis.frame;
    const struct frame *caller = report->diagnosis.caller;
    const char *relation = judgement->blamed && frame != judgement->blamed ? "under" : "in";
    if (caller)
        return say(judgement, "%s %s %s, %s %s", headline, relation, name_callee(judgement, frame),
                   caller == judgement->behalf ? "for" : "under",
                   label_function(&report->arena, caller));
    if (frame && frame->function)
        return say(judgement, "%s %s %s", headline, relation,
                   label_function(&report->arena, frame));
    const char *where = path_basename(frame ? frame->module : NULL) ?: report->process.name;
    return where ? say(judgement, "%s in %s", headline, where) : headline;
}

void give_title(struct judgement *judgement)
{
    struct diagnosis *diagnosis = &judgement->report->diagnosis;
    if (diagnosis->title)
        return;
    diagnosis->frame = title_frame(judgement);
    diagnosis->caller = find_caller(judgement, diagnosis->frame);
    diagnosis->title = compose_title(judgement);
    if (judgement->title_prefix)
        diagnosis->title = say(judgement, "%s: %s", judgement->title_prefix, diagnosis->title);
}
