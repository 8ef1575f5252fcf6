/*
 * The metadata of ECMA-335: heaps of strings and blobs, and tables whose columns are as wide as
 * their values need. An assembly has it, and so does a portable PDB.
 */
#pragma once

#include "base/cursor.h"

enum metadata_table {
    TABLE_TYPE = 0x02,
    TABLE_METHOD = 0x06,
    TABLE_NESTED_TYPE = 0x29,
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_LINES = 0x31,
    TABLE_COUNT = 64,
};

/* It points into the bytes that it was opened on. */
struct metadata {
    struct cursor strings, blobs, tables;
    struct cursor pdb; /* a PDB's own stream, which opens with its id */
    unsigned wide_heaps;
    uint32_t rows[TABLE_COUNT];
    size_t starts[TABLE_COUNT], row_sizes[TABLE_COUNT];
};

bool metadata_open(struct metadata *metadata, struct cursor bytes);

/* Rows count from 1, and columns from 0. Gives 0 where there is no such row. */
uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
                       unsigned column);

/* What a cell refers to; "" or a failed cursor if it is out of range. */
const char *metadata_string(const struct metadata *metadata, uint32_t index);
struct cursor metadata_blob(const struct metadata *metadata, uint32_t index);

/* The compressed integers of blobs. */
uint32_t metadata_take_unsigned(struct cursor *blob);
int32_t metadata_take_signed(struct cursor *blob);
