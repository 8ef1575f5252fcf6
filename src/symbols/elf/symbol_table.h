/*
 * The .symtab or .dynsym of one file, searched where it lies. A search by name reads it through,
 * until there have been enough to pay for an index. The first search by address deals the symbols
 * into buckets, which unlike sorting them takes well under a millisecond for the 60,000 of libjvm.
 */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/elf/symbol.h"

struct symbol_table;

/* `type` is SHT_SYMTAB or SHT_DYNSYM. NULL if the file has none; the others then find nothing. */
struct symbol_table *symbol_table_open(const struct elf_file *file, uint32_t type);
void symbol_table_close(struct symbol_table *table);

bool symbol_table_find(struct symbol_table *table, const char *name, struct symbol *symbol);

/*
 * The symbol that covers `address`. Of several names for it, this gives the one that a programmer
 * would know, without its version: `raise`, and not `gsignal` or `__GI_raise`.
 */
bool symbol_table_covering(struct symbol_table *table, uint64_t address, struct symbol *symbol);

/*
 * The symbol that llvm-symbolizer names for `address`: the nearest before it, and of several the
 * largest, then the last. For a local one, `file` is the source file that the table lists it under.
 */
bool symbol_table_nearest(struct symbol_table *table, uint64_t address, struct symbol *symbol,
                          const char **file);
