#include "output/html/markup.h"

#include "base/text.h"

enum { MOST_VALUES_UNFOLDED = 5 };

static bool is_plain_in_markup(char c)
{
    return c != '<' && c != '>' && c != '&' && c != '"';
}

static void add_text(struct buffer *out, struct slice text)
{
    static const char *const entities[] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    for (;;) {
        text_add_escaped(out, slice_take_while(&text, is_plain_in_markup));
        if (text.size == 0)
            return;
        buffer_add(out, entities[(uint8_t)text.data[0]]);
        text = slice_from(text, 1);
    }
}

void html_add(struct buffer *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct slice rest = slice_of(format);
    for (struct slice markup; slice_take_until(&rest, "%", &markup);) {
        buffer_add_slice(out, markup);
        if (slice_skip(&rest, "s"))
            add_text(out, slice_of(va_arg(arguments, const char *)));
        else if (slice_skip(&rest, "d"))
            buffer_format(out, "%d", va_arg(arguments, int));
        else if (slice_skip(&rest, "zu"))
            buffer_format(out, "%zu", va_arg(arguments, size_t));
        else if (slice_skip(&rest, "g"))
            buffer_format(out, "%g", va_arg(arguments, double));
        else
            abort();
    }
    buffer_add_slice(out, rest);
    va_end(arguments);
}

static void add_sentence(struct buffer *out, const char *sentence)
{
    struct slice rest = slice_of(sentence);
    for (struct slice after = rest, prose, code;
         slice_take_until(&after, "`", &prose) && slice_take_until(&after, "`", &code);
         rest = after) {
        add_text(out, prose);
        html_add(out, "<code>");
        add_text(out, code);
        html_add(out, "</code>");
    }
    add_text(out, rest);
}

void html_add_sentences(struct buffer *out, const char *element, const char *class_name,
                        const string_list *sentences)
{
    if (sentences->count == 0)
        return;
    html_add(out, "<%s class=\"%s\">", element, class_name);
    vector_for_each (sentence, sentences) {
        html_add(out, "<li>");
        add_sentence(out, *sentence);
        html_add(out, "</li>");
    }
    html_add(out, "</%s>\n", element);
}

void html_add_next_steps(struct buffer *out, const string_list *steps)
{
    if (steps->count == 0)
        return;
    html_add(out, "<div class=\"card next\"><h2>Next steps</h2>");
    html_add_sentences(out, "ol", "steps", steps);
    html_add(out, "</div>\n");
}

static void add_definition(struct buffer *out, const struct pair *run, size_t count)
{
    bool folded = count > MOST_VALUES_UNFOLDED;
    html_add(out, "<dt>%s</dt><dd>", run->name);
    if (folded)
        html_add(out, "<details class=\"lines\"><summary>%s</summary>",
                 text_count(count, "line").text);
    for (size_t i = 0; i < count; i++)
        html_add(out, "<p>%s</p>", run[i].value);
    if (folded)
        html_add(out, "</details>");
    html_add(out, "</dd>\n");
}

void html_add_definitions(struct buffer *out, const pair_list *pairs)
{
    for (size_t start = 0, end = 1; start < pairs->count; end++) {
        if (end < pairs->count && string_equals(pairs->items[end].name, pairs->items[start].name))
            continue;
        add_definition(out, &pairs->items[start], end - start);
        start = end;
    }
}
