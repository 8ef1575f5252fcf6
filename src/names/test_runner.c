#include "names/test_runner.h"

#include "base/debug.h"
#include "names/dialect.h"

#include <regex.h>

bool runner_has_frame(const struct test_runner *runner, const struct frame *frame)
{
    return frame->language == runner->language &&
           (name_matches_any(frame->file, runner->files) ||
            name_matches_any(frame->function, runner->functions));
}

static bool add_group(struct buffer *out, const char *text, const char *expression)
{
    regex_t compiled;
    regmatch_t groups[2];
    if (regcomp(&compiled, expression, REG_EXTENDED) != 0)
        return false;
    bool found = regexec(&compiled, text, COUNT_OF(groups), groups, 0) == 0 && groups[1].rm_so >= 0;
    if (found)
        buffer_add_slice(out, slice_between(text + groups[1].rm_so, text + groups[1].rm_eo));
    regfree(&compiled);
    return found;
}

const char *template_fill(struct arena *arena, const char *template, template_lookup *lookup,
                          void *context)
{
    AUTO_BUFFER struct buffer text = {0};
    struct slice rest = slice_of(template), literal, hole;
    while (slice_take_until(&rest, "{", &literal) && slice_take_until(&rest, "}", &hole)) {
        AUTO_BUFFER struct buffer value = {0};
        struct slice expression = slice_after(hole, " ");
        buffer_add_slice(&text, literal);
        if (!lookup(context, slice_before(hole, " "), &value) || value.size == 0)
            return NULL;
        if (expression.size == 0)
            buffer_add_slice(&text, buffer_slice(&value));
        else if (!add_group(&text, value.data, arena_slice(arena, expression)))
            return NULL;
    }
    buffer_add_slice(&text, rest);
    return arena_slice(arena, buffer_slice(&text));
}

const struct test *report_test(const struct report *report)
{
    const struct diagnosis *diagnosis = &report->diagnosis;
    if (diagnosis->subject && diagnosis->subject->test.id)
        return &diagnosis->subject->test;
    if (diagnosis->client && diagnosis->client->test.id)
        return &diagnosis->client->test;

    const struct test *only = NULL;
    vector_for_each (thread, &report->threads) {
        if (!thread->test.id || thread->pid)
            continue;
        if (only && !string_equals(only->id, thread->test.id)) {
            debug("test", "none is named: several are running, and none on the thread at fault");
            return NULL;
        }
        only = &thread->test;
    }
    return only;
}

const char *label_test(struct arena *arena, const struct test *test)
{
    return test->parameters ? arena_format(arena, "%s %s", test->id, test->parameters) : test->id;
}

bool process_is_worker(const struct process *process)
{
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        vector_for_each (word, &process->command)
            if (name_matches_any(*word, (*dialect)->worker_words))
                return true;
    return false;
}

static bool launcher_applies(const struct test_launcher *launcher, const struct report *report)
{
    vector_for_each (thread, &report->threads)
        vector_for_each (frame, &thread->frames)
            if (name_matches_any(frame->file, launcher->files) ||
                name_matches_any(frame->function, launcher->functions))
                return true;
    return !launcher->files && !launcher->functions;
}

static const struct test_launcher *find_launcher(const struct report *report, const char *title)
{
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        for (const struct test_runner *runner = (*dialect)->runners; runner && runner->title;
             runner++)
            for (const struct test_launcher *launcher = runner->launchers;
                 launcher && launcher->command; launcher++)
                if (string_equals(runner->title, title) && launcher_applies(launcher, report))
                    return launcher;
    return NULL;
}

/* The command's first word keeps a virtual environment, which the executable's path has lost. */
static const char *interpreter_of(const struct report *report)
{
    const struct process *process = &report->process;
    if (process->command.count > 0 && dialect_of_module(process->command.items[0]))
        return process->command.items[0];
    return report_usual_program(report);
}

struct rerun {
    const struct report *report;
    const struct test *test;
};

static bool look_up_word(void *context, struct slice path, struct buffer *out)
{
    const struct rerun *rerun = context;
    if (slice_is(path, "program"))
        buffer_add(out, interpreter_of(rerun->report));
    else if (slice_is(path, "suite"))
        buffer_add(out, path_relative_to(rerun->test->suite, rerun->report->process.directory));
    else if (slice_is(path, "name"))
        buffer_add(out, rerun->test->name);
    return out->size > 0;
}

/* A process that has set its title has one word, with spaces in it, for a command. */
static bool has_usable_command(const struct process *process)
{
    return process->command.count > 1 && !process_is_worker(process);
}

string_list report_test_command(struct arena *arena, const struct report *report)
{
    struct rerun rerun = {report, report_test(report)};
    const struct test_launcher *launcher =
        rerun.test ? find_launcher(report, rerun.test->runner) : NULL;
    string_list words = {0};
    for (size_t i = 0; launcher && launcher->command[i]; i++) {
        if (string_equals(launcher->command[i], "{command}") &&
            has_usable_command(&report->process)) {
            vector_for_each (word, &report->process.command)
                vector_append(arena, &words, *word);
            continue;
        }
        const char *word = template_fill(arena, launcher->command[i], look_up_word, &rerun);
        if (!word) {
            debug("test", "no rerun is given: %s is not known", launcher->command[i]);
            return (string_list){0};
        }
        vector_append(arena, &words, word);
    }
    return words;
}
