/* Memory before an out-of-memory kill: a bar for the control group, and one for what grew in it. */
#include "base/text.h"
#include "names/command.h"
#include "output/html/parts.h"

#include <inttypes.h>

static void add_bar(struct buffer *out, const char *name, struct number before, struct number after,
                    uint64_t scale)
{
    if (!before.known || !after.known)
        return;
    html_add(out, "<dt>%s</dt><dd>", name);
    html_add(out, "<svg viewBox=\"0 0 1 1\" preserveAspectRatio=\"none\" aria-hidden=\"true\">");
    html_add(out, "<rect class=\"new\" width=\"%g\" height=\"1\"/>",
             (double)after.value / (double)scale);
    html_add(out, "<rect width=\"%g\" height=\"1\"/></svg></dd>",
             (double)MIN(before.value, after.value) / (double)scale);
    html_add(out, "<dd>from %s to %s</dd>\n", text_size(before.value).text,
             text_size(after.value).text);
}

static const char *describe_grower(struct arena *arena, const struct report *report)
{
    const struct growth *growth = &report->surroundings.memory.growth;
    const char *command = growth->pid == report->process.pid
                              ? label_command(arena, &report->process)
                              : growth->command;
    return arena_format(arena, "%s (pid %" PRId64 ")", command ?: "a process", growth->pid);
}

void html_add_growth(struct buffer *out, const struct report *report)
{
    const struct memory *memory = &report->surroundings.memory;
    const struct growth *growth = &memory->growth;
    uint64_t scale = MAX(memory->limit.value, MAX(growth->group_after.value, growth->after.value));
    if (growth->duration_ms <= 0 || scale == 0)
        return;
    AUTO_ARENA struct arena arena = {0};
    html_add(out, "<section><h2>Memory</h2><figure class=\"card chart growth\"><figcaption>");
    if (scale == memory->limit.value)
        html_add(out, "<span>Of the limit of %s</span>", text_size(scale).text);
    html_add(out, "<span class=\"key\">taken in %s</span></figcaption><dl>",
             text_duration(growth->duration_ms).text);
    add_bar(out, "The control group", growth->group_before, growth->group_after, scale);
    if (growth->pid)
        add_bar(out, describe_grower(&arena, report), growth->before, growth->after, scale);
    html_add(out, "</dl></figure></section>\n");
}
