/*
 * A deadlock as a ring in two columns, which fits a phone however long it is. Threads and locks
 * take turns, from the top left, down the right column and back up the left one.
 */
#include "base/text.h"
#include "output/html/parts.h"

enum {
    MOST_THREADS = 6,
    LINE_LENGTH = 21, /* characters */
    MOST_LINES = 3,

    /* In the drawing's own units. */
    NODE_WIDTH = 168,
    NODE_HEIGHT = 56,
    COLUMN_GAP = 68,
    ROW_GAP = 48,
    MARGIN = 2,
    LINE_HEIGHT = 15,
    CLEARANCE = 5,    /* between an arrow and a node or its own words */
    TWO_WAY_GAP = 16, /* between the arrows of a ring of two */
};

struct ring_node {
    const char *role; /* "thread", "lock", or "absent" for what is gone or not drawn */
    const char *label;
    const char *arrow; /* the words on the way to the next */
    int x, y;          /* of its centre */
};

struct ring {
    struct ring_node nodes[2 * MOST_THREADS + 1];
    int count;
    bool broken; /* it ends at a holder that is gone */
};

static void ring_add(struct ring *ring, const char *role, const char *label, const char *arrow)
{
    ring->nodes[ring->count++] = (struct ring_node){role, label, arrow};
}

static int ring_rows(const struct ring *ring)
{
    return (ring->count + 1) / 2;
}

static struct ring ring_of(struct arena *arena, const struct view *view)
{
    const struct wait_view *last = vector_last(&view->waits);
    size_t count = view->waits.count;
    size_t drawn = count > MOST_THREADS ? MOST_THREADS - 1 : count;
    struct ring ring = {.broken = last->holder_is_gone};
    for (size_t i = 0; i < drawn; i++) {
        ring_add(&ring, "thread", view->waits.items[i].waiter, "waits for");
        ring_add(&ring, "lock", view->waits.items[i].lock, view->waits.items[i].relation);
    }
    if (drawn < count) {
        ring_add(
            &ring, "absent",
            arena_format(arena, "a chain of %s", text_count(count - drawn, "more thread").text),
            "waits for");
        ring_add(&ring, "lock", last->lock, last->relation);
    }
    if (ring.broken)
        ring_add(&ring, "absent", last->holder, NULL);

    int rows = ring_rows(&ring);
    for (int i = 0; i < ring.count; i++) {
        bool right = i >= 1 && i <= rows;
        int row = right ? i - 1 : (2 * rows - i) % (2 * rows);
        ring.nodes[i].x = MARGIN + NODE_WIDTH / 2 + right * (NODE_WIDTH + COLUMN_GAP);
        ring.nodes[i].y = MARGIN + NODE_HEIGHT / 2 + row * (NODE_HEIGHT + ROW_GAP);
    }
    return ring;
}

/* SVG does not wrap text. A line ends at a space if it can, or else between parts of a name. */
static struct slice take_line(struct slice *text)
{
    struct slice rest = *text;
    const char *at_space = NULL;
    const char *in_name = NULL;
    for (int length = 0; length < LINE_LENGTH && rest.size > 0; length++) {
        if (length > 0 && !char_is_word(rest.data[-1]) && char_is_word(rest.data[0]))
            in_name = rest.data;
        utf8_take(&rest);
        if (slice_at(rest, 0) == ' ')
            at_space = rest.data;
    }
    const char *end = rest.size == 0 ? rest.data : (at_space ?: in_name ?: rest.data);
    struct slice line = slice_between(text->data, end);
    *text = slice_trim(slice_from(*text, line.size));
    return line;
}

static void add_label(struct buffer *out, struct arena *arena, const struct ring_node *node)
{
    AUTO_BUFFER struct buffer spelled = {0};
    text_add_escaped(&spelled, slice_of(node->label));
    struct slice rest = buffer_slice(&spelled);
    const char *lines[MOST_LINES];
    int count = 0;
    while (count < MOST_LINES && rest.size > 0)
        lines[count++] = arena_slice(arena, take_line(&rest));
    for (int i = 0; i < count; i++)
        html_add(out, "<text x=\"%d\" y=\"%d\">%s%s</text>", node->x,
                 node->y + (2 * i + 1 - count) * LINE_HEIGHT / 2, lines[i],
                 i + 1 == count && rest.size > 0 ? "…" : "");
}

static void add_node(struct buffer *out, struct arena *arena, const struct ring_node *node)
{
    html_add(out, "<g class=\"%s\"><title>%s</title>", node->role, node->label);
    html_add(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"%d\"/>",
             node->x - NODE_WIDTH / 2, node->y - NODE_HEIGHT / 2, NODE_WIDTH, NODE_HEIGHT,
             string_equals(node->role, "lock") ? 4 : NODE_HEIGHT / 3);
    add_label(out, arena, node);
    html_add(out, "</g>\n");
}

/* Neighbours share a row or a column. The arrow is drawn pointing right, and then turned. */
static void add_arrow(struct buffer *out, const struct ring *ring, int index)
{
    const struct ring_node *from = &ring->nodes[index];
    const struct ring_node *to = &ring->nodes[(index + 1) % ring->count];
    int across = COMPARE(to->x, from->x);
    int down = COMPARE(to->y, from->y);
    int x = (from->x + to->x) / 2;
    int y = (from->y + to->y) / 2 - (ring->count == 2 ? across * TWO_WAY_GAP / 2 : 0);
    int reach = (across ? COLUMN_GAP : ROW_GAP) / 2 - CLEARANCE;
    html_add(out, "<g class=\"arrow\"><path transform=\"matrix(%d %d %d %d %d %d)\" ", across, down,
             -down, across, x, y);
    html_add(out, "d=\"M%d 0H%dm-6 -4l6 4l-6 4\"/>", -reach, reach);
    html_add(out, "<text x=\"%d\" y=\"%d\">%s</text></g>\n", x + down * COLUMN_GAP / 2,
             y - across * (CLEARANCE + LINE_HEIGHT / 2), from->arrow);
}

void html_add_cycle(struct buffer *out, const struct view *view)
{
    AUTO_ARENA struct arena arena = {0};
    struct ring ring = ring_of(&arena, view);
    html_add(out, "<svg class=\"cycle\" viewBox=\"0 0 %d %d\" role=\"img\" ",
             2 * (MARGIN + NODE_WIDTH) + COLUMN_GAP,
             2 * MARGIN + ring_rows(&ring) * (NODE_HEIGHT + ROW_GAP) - ROW_GAP);
    html_add(out, "aria-label=\"A deadlock of %s. The list that follows says the same.\">\n",
             text_count(view->waits.count, "thread").text);
    for (int i = 0; i < ring.count; i++) {
        add_node(out, &arena, &ring.nodes[i]);
        if (i + 1 < ring.count || !ring.broken)
            add_arrow(out, &ring, i);
    }
    html_add(out, "</svg>");
}
