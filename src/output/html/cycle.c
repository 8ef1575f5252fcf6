/*
 * A deadlock as a ring in two columns, which fits a phone however long it is. Threads and locks
 * take turns, from the top left, down the right column and back up the left one. It is a grid of
 * text and not a drawing, so that a name wraps and none is cut short.
 */
#include "base/text.h"
#include "output/html/parts.h"

enum { MOST_THREADS = 6, COLUMNS = 3 };

/* Nodes are in the even rows and columns of the grid, and the arrows between them in the odd. */
struct cell {
    int row, column;
};

struct ring_node {
    const char *role; /* "thread", "lock", or "absent" for what is gone or not drawn */
    const char *label;
    const char *arrow; /* the words on the way to the next; NULL where the ring is broken */
};

struct ring {
    struct ring_node nodes[2 * MOST_THREADS + 1];
    int count;
};

static void ring_add(struct ring *ring, const char *role, const char *label, const char *arrow)
{
    ring->nodes[ring->count++] = (struct ring_node){role, label, arrow};
}

static struct ring ring_of(struct arena *arena, const struct view *view)
{
    const struct wait_view *last = vector_last(&view->waits);
    size_t count = view->waits.count;
    size_t drawn = count > MOST_THREADS ? MOST_THREADS - 1 : count;
    struct ring ring = {0};
    for (size_t i = 0; i < drawn; i++) {
        ring_add(&ring, "thread", view->waits.items[i].waiter, "waits for");
        ring_add(&ring, "lock", view->waits.items[i].lock, view->waits.items[i].relation);
    }
    if (drawn < count) {
        struct phrase rest = text_count(count - drawn, "more thread");
        ring_add(&ring, "absent", arena_format(arena, "a chain of %s", rest.text), "waits for");
        ring_add(&ring, "lock", last->lock, last->relation);
    }
    if (last->holder_is_gone)
        ring_add(&ring, "absent", last->holder, NULL);
    return ring;
}

static int nodes_per_column(const struct ring *ring)
{
    return (ring->count + 1) / 2;
}

static struct cell cell_of_node(const struct ring *ring, int index)
{
    int height = nodes_per_column(ring);
    if (index == 0)
        return (struct cell){0, 0};
    if (index <= height)
        return (struct cell){2 * (index - 1), COLUMNS - 1};
    return (struct cell){2 * (2 * height - index), 0};
}

static const char *direction(struct cell from, struct cell to)
{
    if (from.row == to.row)
        return from.column < to.column ? "right" : "left";
    return from.row < to.row ? "down" : "up";
}

static void add_cell(struct buffer *out, const struct ring *ring, struct cell cell)
{
    html_add(out, "<div>");
    for (int i = 0; i < ring->count; i++) {
        const struct ring_node *node = &ring->nodes[i];
        struct cell from = cell_of_node(ring, i);
        struct cell to = cell_of_node(ring, (i + 1) % ring->count);
        if (from.row == cell.row && from.column == cell.column)
            html_add(out, "<p class=\"node %s\">%s</p>", node->role, node->label);
        if (node->arrow && from.row + to.row == 2 * cell.row &&
            from.column + to.column == 2 * cell.column)
            html_add(out, "<p class=\"arrow %s\">%s</p>", direction(from, to), node->arrow);
    }
    html_add(out, "</div>");
}

void html_add_cycle(struct buffer *out, const struct view *view)
{
    AUTO_ARENA struct arena arena = {0};
    struct ring ring = ring_of(&arena, view);
    html_add(out, "<div class=\"cycle\" role=\"img\" ");
    html_add(out, "aria-label=\"A deadlock of %s. The list that follows says the same.\">\n",
             text_count(view->waits.count, "thread").text);
    for (int row = 0; row < 2 * nodes_per_column(&ring) - 1; row++)
        for (int column = 0; column < COLUMNS; column++)
            add_cell(out, &ring, (struct cell){row, column});
    html_add(out, "</div>\n");
}
