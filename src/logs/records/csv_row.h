/* One row of CSV as RFC 4180 has it, with any delimiter and any kind of line ending. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

/* The cells as they are written, with their quotes. A heap vector. */
typedef VECTOR(struct slice) csv_row;

enum csv_result {
    CSV_ROW,
    CSV_MALFORMED,
    CSV_UNFINISHED, /* the text ends within the row, whose cells so far are given */
};

/* Replaces the row's cells with those of the text's first row, which it takes if that is whole. */
enum csv_result csv_take_row(struct slice *text, char delimiter, csv_row *row);

/* The cell's value, which is in `room` if quotes within it had to be undone. */
struct slice csv_value(struct slice cell, struct buffer *room);
