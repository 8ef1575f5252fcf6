/* The short facts at the foot of a view. */
#include "output/view/view.h"

#include "base/text.h"
#include "names/dialect.h"

#include <inttypes.h>

static void add_runtimes(struct view *view, const struct report *report)
{
    AUTO_BUFFER struct buffer text = {0};
    vector_for_each (runtime, &report->runtimes)
        buffer_format(&text, "%s%s%s%s", text.size ? ", " : "", runtime_title(runtime->name),
                      runtime->version ? " " : "", runtime->version ?: "");
    if (text.size > 0)
        view_add_fact(view, "Runtimes", "%s", text.data);
}

static void add_signal(struct view *view, const struct signal *signal)
{
    if (!signal->name ||
        (!signal->address.known && (!signal->code || string_equals(signal->code, "SI_TKILL"))))
        return;
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, signal->name);
    if (signal->code)
        buffer_format(&text, " (%s)", signal->code);
    if (signal->address.known)
        buffer_format(&text, " at 0x%" PRIx64, signal->address.value);
    view_add_fact(view, "Signal", "%s", text.data);
}

static void add_text(struct view *view, const char *name, const char *value)
{
    if (value)
        view_add_fact(view, name, "%s", value);
}

static void add_process(struct view *view, const struct report *report)
{
    const struct process *process = &report->process;
    AUTO_BUFFER struct buffer command = {0};
    text_add_command(&command, &process->command);
    add_text(view, "Command", command.data);
    add_text(view, "Directory", process->directory);
    add_text(view, "User", process->user);
    add_text(view, "Host", report->host);
    add_text(view, "Time", report->time);
    add_text(view, "System", process->os_version ?: process->os);
    add_text(view, "CPU", process->cpu ?: process->arch);
}

static void add_surroundings(struct view *view, const struct surroundings *surroundings)
{
    const struct memory *memory = &surroundings->memory;
    if (memory->resident.known)
        view_add_fact(view, "Memory", "%s resident", text_size(memory->resident.value).text);
    if (memory->limit.known)
        view_add_fact(view, "Memory", "limited to %s", text_size(memory->limit.value).text);
    if (memory->total.known && memory->available.known)
        view_add_fact(view, "Memory", "%s free of the machine's %s",
                      text_size(memory->available.value).text, text_size(memory->total.value).text);
    vector_for_each (setting, &surroundings->settings)
        view_add_fact(view, "Settings", "%s=%s", setting->name, setting->value);
}

static void add_dumps(struct view *view, const struct report *report, bool full)
{
    vector_for_each (dump, &report->surroundings.dumps) {
        if (dump->failure && (full || (report_is_first_hand(report) && dump->type != DUMP_CORE)))
            view_add_fact(view, "Dumps", "no %s: %s", dump->kind ?: "dump", dump->failure);
        else if (!dump->failure && dump->path && (full || report_is_first_hand(report)))
            view_add_fact(view, "Dumps", "%s",
                          path_relative_to(dump->path, report->process.directory));
    }
}

static void add_everything_else(struct view *view, const struct report *report)
{
    add_process(view, report);
    add_surroundings(view, &report->surroundings);
    vector_for_each (message, &report->messages)
        add_text(view, "Messages", message->text);
    vector_for_each (detail, &report->details)
        view_add_fact(view, "Details", "%s: %s", detail->name, detail->value);
    vector_for_each (module, &report->modules)
        view_add_fact(view, "Modules", "0x%012" PRIx64 " %s%s%s", module->base.value,
                      module->path ?: "", module->build_id ? " " : "", module->build_id ?: "");
    add_text(view, "Fingerprint", report->fingerprint);
}

void view_add_facts(struct view *view, const struct report *report, bool full)
{
    add_text(view, "Whose code", report->diagnosis.culprit);
    add_signal(view, &report->signal);
    add_runtimes(view, report);
    add_dumps(view, report, full);
    if (full)
        add_everything_else(view, report);
    vector_for_each (note, &report->notes)
        add_text(view, "Notes", *note);
}
