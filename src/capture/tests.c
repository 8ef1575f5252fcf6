/* The test that a thread is running, read as each runner's description says. */
#include "base/debug.h"
#include "capture/state.h"
#include "names/dialect.h"
#include "names/test_runner.h"

#include <inttypes.h>

struct reading {
    struct capture *capture;
    const struct stack *stack;
    const struct test_runner *runner;
};

static bool ask_runtimes(void *context, struct slice path, struct buffer *out)
{
    const struct reading *reading = context;
    struct probe probe = {.stack = reading->stack, .runner = reading->runner, .steps = path};
    slice_take_field(&probe.steps, '.', &probe.root);
    runtimes_for_each (runtime, reading->capture, probe)
        if (runtime->hooks->probe(runtime->state, probe, out))
            return true;
    return false;
}

static const char *read_text(struct reading *reading, const char *const *templates)
{
    const char *text = NULL;
    for (; !text && templates && *templates; templates++)
        text = template_fill(&reading->capture->report->arena, *templates, ask_runtimes, reading);
    return text;
}

static bool may_be_running(const struct test_runner *runner, const struct thread *thread)
{
    vector_for_each (frame, &thread->frames)
        if (runner_has_frame(runner, frame))
            return true;
    return !runner->files && !runner->functions;
}

static bool read_test(struct reading *reading, struct thread *thread)
{
    const struct test_runner *runner = reading->runner;
    const char *id = may_be_running(runner, thread) ? read_text(reading, runner->id) : NULL;
    if (!id)
        return false;
    debug("test", "thread %" PRId64 " is running a test of %s", thread->id, runner->title);
    thread->test = (struct test){
        .runner = runner->title,
        .id = id,
        .suite = read_text(reading, runner->suite),
        .name = read_text(reading, runner->name),
    };
    if (reading->capture->workspace.locals)
        thread->test.parameters = read_text(reading, runner->parameters);
    return true;
}

void tests_record(struct capture *capture, const struct stack *stack, struct thread *thread)
{
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        for (const struct test_runner *runner = (*dialect)->runners; runner && runner->title;
             runner++)
            if (read_test(&(struct reading){capture, stack, runner}, thread))
                return;
}
