#include "diagnose/title.h"

#include "names/labels.h"
#include "names/roles.h"

/* Glue, and the nameless or inlined insides of a runtime, say less than the user's call of them. */
static const struct frame *title_frame(const struct inquiry *inquiry)
{
    const struct frame *frame = inquiry->blamed ?: inquiry->top;
    enum role role = frame ? frame_owner(frame).role : ROLE_USER;
    const struct frame *user = thread_user_frame(inquiry->thread);
    bool obscure = role == ROLE_GLUE ||
                   (role == ROLE_RUNTIME && (!frame->function || frame->inlined)) ||
                   (frame && frame->language == LANGUAGE_JULIA && frame_is_library_code(frame));
    return obscure && user && user > frame && user->function ? user : frame;
}

static const char *compose_title(const struct inquiry *inquiry)
{
    const char *headline = inquiry->headline ?: cause_title(inquiry->report->diagnosis.cause);
    const struct frame *frame = inquiry->report->diagnosis.frame;
    if (frame && frame->function)
        return say(inquiry, "%s %s %s", headline,
                   inquiry->blamed && frame != inquiry->blamed ? "under" : "in",
                   label_function(&inquiry->report->arena, frame));
    const char *where =
        path_basename(frame ? frame->module : NULL) ?: inquiry->report->process.name;
    return where ? say(inquiry, "%s in %s", headline, where) : headline;
}

void give_title(struct inquiry *inquiry)
{
    struct diagnosis *diagnosis = &inquiry->report->diagnosis;
    if (diagnosis->title)
        return;
    diagnosis->frame = title_frame(inquiry);
    diagnosis->title = compose_title(inquiry);
}
