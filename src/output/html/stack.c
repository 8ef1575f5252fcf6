/* A stack as a list: each frame marked with its language, and each fold a <details>. */
#include "output/html/parts.h"

#include "names/language.h"

#include <inttypes.h>

static void add_frame(struct buffer *out, const struct stack_row *row)
{
    const char *language = language_title(row->frame->language);
    html_add(out, "<li class=\"frame\" data-language=\"%s\" data-colour=\"%s\">", language,
             language_colour(row->frame->language));
    html_add(out, "<b>%s</b> <code>%s</code>", language, row->text);
    if (row->place || row->package) {
        html_add(out, " <span class=\"place\">%s", row->place ?: "");
        if (row->package)
            html_add(out, " <span class=\"chip\">%s</span>", row->package);
        html_add(out, "</span>");
    }
    if (row->arguments)
        html_add(out, " <code class=\"arguments\">%s</code>", row->arguments);
    if (row->source_line)
        html_add(out, " <code class=\"source%s\">%s</code>", row->quoted ? " blamed" : "",
                 row->source_line);
    html_add(out, "</li>\n");
}

static void add_row(struct buffer *out, const struct stack_row *row)
{
    if (row->kind == ROW_FRAME)
        add_frame(out, row);
    else
        html_add(out, "<li class=\"remark\">… %s</li>\n", row->text);
}

static void add_fold(struct buffer *out, const struct stack_row *fold, bool outermost_first)
{
    AUTO_ARENA struct arena arena = {0};
    stack_rows rows = stack_rows_unfold(&arena, fold, outermost_first);
    html_add(out, "<li><details class=\"fold\"><summary>%s</summary><ol>\n", fold->text);
    vector_for_each (row, &rows)
        add_row(out, row);
    html_add(out, "</ol></details></li>\n");
}

static void add_rows(struct buffer *out, const stack_rows *rows, enum fold_style folds)
{
    if (rows->count == 0)
        return;
    html_add(out, "<ol class=\"frames\">\n");
    vector_for_each (row, rows) {
        if (row->kind == ROW_FOLD && folds != FOLDS_STAY_SHUT)
            add_fold(out, row, folds == FOLDS_OPEN_OUTERMOST_FIRST);
        else
            add_row(out, row);
    }
    html_add(out, "</ol>");
}

static void add_registers(struct buffer *out, const register_list *registers)
{
    AUTO_ARENA struct arena arena = {0};
    html_add(out, "<details class=\"registers\"><summary>Registers</summary><dl>");
    vector_for_each (entry, registers)
        html_add(out, "<div><dt>%s</dt><dd>%s</dd></div>", entry->name,
                 arena_format(&arena, "0x%016" PRIx64, entry->value));
    html_add(out, "</dl></details>\n");
}

void html_add_stack(struct buffer *out, const struct stack_view *stack, enum fold_style folds)
{
    vector_for_each (remark, &stack->remarks)
        html_add(out, "<p class=\"locks\">%s</p>", *remark);
    add_rows(out, &stack->rows, folds);
    if (stack->differences.count > 0) {
        html_add(out, "<dl class=\"differences\">");
        html_add_definitions(out, &stack->differences);
        html_add(out, "</dl>\n");
    }
    if (stack->registers && stack->registers->count > 0)
        add_registers(out, stack->registers);
}
