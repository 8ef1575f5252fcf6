#include "output/terminal.h"

#include "base/text.h"
#include "names/language.h"

#include <inttypes.h>

enum {
    USUAL_WIDTH = 100,
    NARROWEST = 60,
    WIDEST = 120,
    GAP = 2,
    FUNCTION_COLUMN = 10,
    LONGEST_ALIGNED_FUNCTION = 56,
    LONGEST_ALIGNED_PLACE = 28,
    REGISTERS_PER_LINE = 3,
};

struct terminal terminal_open(struct buffer *out, const struct output_style *style)
{
    size_t width = style->width ? MIN(style->width, WIDEST) : USUAL_WIDTH;
    return (struct terminal){.out = out, .color = style->color, .width = MAX(width, NARROWEST)};
}

void terminal_write(struct terminal *terminal, enum ink ink, const char *text)
{
    static const char *const codes[] = {
        [INK_BOLD] = "1",    [INK_FAINT] = "2",    [INK_ALARM] = "1;31",
        [INK_NATIVE] = "36", [INK_MANAGED] = "32",
    };
    bool colored = terminal->color && ink != INK_PLAIN && text;
    if (colored)
        buffer_format(terminal->out, "\033[%sm", codes[ink]);
    size_t start = terminal->out->size;
    text_add_escaped(terminal->out, slice_of(text));
    terminal->column += utf8_length(slice_from(buffer_slice(terminal->out), start));
    if (colored)
        buffer_add(terminal->out, "\033[0m");
}

void terminal_move_to(struct terminal *terminal, size_t column)
{
    column = MAX(column, terminal->column ? terminal->column + GAP : 0);
    buffer_add_repeated(terminal->out, ' ', column - terminal->column);
    terminal->column = column;
}

void terminal_end_line(struct terminal *terminal)
{
    buffer_add_char(terminal->out, '\n');
    terminal->column = 0;
}

void terminal_write_wrapped(struct terminal *terminal, size_t indent, const char *text)
{
    AUTO_BUFFER struct buffer escaped = {0};
    text_add_escaped(&escaped, slice_of(text));
    text_add_wrapped(terminal->out, buffer_slice(&escaped), terminal->column, indent,
                     terminal->width);
    terminal->column = 0;
}

/* A very long name sticks out, so that it does not push the whole column away. */
static size_t widen(size_t width, const char *text, size_t longest)
{
    size_t length = utf8_length(slice_of(text));
    return length <= longest ? MAX(width, length) : width;
}

/* Where each part of a frame's row begins. */
struct columns {
    size_t place, details;
};

static struct columns measure_columns(const stack_rows *rows)
{
    size_t function_width = 0;
    size_t place_width = 0;
    vector_for_each (row, rows) {
        if (row->kind == ROW_FRAME)
            function_width = widen(function_width, row->text, LONGEST_ALIGNED_FUNCTION);
        if (row->package || row->arguments)
            place_width = widen(place_width, row->place, LONGEST_ALIGNED_PLACE);
    }
    size_t place = FUNCTION_COLUMN + function_width + GAP + 1;
    return (struct columns){place, place + place_width + GAP + 1};
}

static void write_frame(struct terminal *terminal, const struct stack_row *row,
                        struct columns columns)
{
    terminal_move_to(terminal, GAP);
    terminal_write(terminal, frame_is_managed(row->frame) ? INK_MANAGED : INK_NATIVE,
                   language_title(row->frame->language));
    terminal_move_to(terminal, FUNCTION_COLUMN);
    terminal_write(terminal, row->source_line ? INK_BOLD : INK_PLAIN, row->text);
    if (row->place) {
        terminal_move_to(terminal, columns.place);
        terminal_write(terminal, INK_PLAIN, row->place);
    }
    if (row->package) {
        terminal_move_to(terminal, row->place ? columns.details : columns.place);
        terminal_write(terminal, INK_FAINT, row->package);
    }
    if (row->arguments) {
        terminal_move_to(terminal, columns.details);
        terminal_write(terminal, INK_FAINT, row->arguments);
    }
    terminal_end_line(terminal);
    if (row->source_line) {
        terminal_move_to(terminal, FUNCTION_COLUMN + GAP);
        terminal_write(terminal, INK_FAINT, "> ");
        terminal_write(terminal, INK_PLAIN, row->source_line);
        terminal_end_line(terminal);
    }
}

static void write_registers(struct terminal *terminal, const register_list *registers)
{
    for (size_t i = 0; i < registers->count; i++) {
        AUTO_BUFFER struct buffer text = {0};
        buffer_format(&text, "%6s 0x%016" PRIx64, registers->items[i].name,
                      registers->items[i].value);
        terminal_move_to(terminal, GAP);
        terminal_write(terminal, INK_PLAIN, text.data);
        if ((i + 1) % REGISTERS_PER_LINE == 0 || i + 1 == registers->count)
            terminal_end_line(terminal);
    }
}

static void write_aside(struct terminal *terminal, size_t column, enum ink ink, const char *mark,
                        const char *text)
{
    terminal_move_to(terminal, column);
    terminal_write(terminal, ink, mark);
    terminal_write(terminal, ink, text);
    terminal_end_line(terminal);
}

void terminal_write_pairs(struct terminal *terminal, size_t indent, const pair_list *pairs)
{
    size_t width = 0;
    vector_for_each (pair, pairs)
        width = MAX(width, utf8_length(slice_of(pair->name)));
    vector_for_each (pair, pairs) {
        terminal_move_to(terminal, indent);
        terminal_write(terminal, INK_PLAIN, pair->name);
        terminal_move_to(terminal, indent + width + GAP + 1);
        terminal_write(terminal, INK_FAINT, pair->value);
        terminal_end_line(terminal);
    }
}

void terminal_write_stack(struct terminal *terminal, const struct stack_view *stack)
{
    vector_for_each (remark, &stack->remarks)
        write_aside(terminal, GAP, INK_PLAIN, NULL, *remark);

    struct columns columns = measure_columns(&stack->rows);
    vector_for_each (row, &stack->rows) {
        if (row->kind == ROW_FRAME)
            write_frame(terminal, row, columns);
        else
            write_aside(terminal, FUNCTION_COLUMN, INK_FAINT, "… ", row->text);
    }
    terminal_write_pairs(terminal, GAP, &stack->differences);
    if (stack->registers)
        write_registers(terminal, stack->registers);
}
