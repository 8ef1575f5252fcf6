/*
 * What a file tells the loader, found as the loader finds it: without section headers. A library
 * that was replaced on disk has none, since all that is left of it is a process's memory. Strings
 * point into the file.
 */
#pragma once

#include "symbols/elf/elf_file.h"

/* Gives the entries, or NULL, and their names. */
Elf_Data *dynamic_symbols(const struct elf_file *file, struct slice *names);

/* Whether it needs a symbol of one of these names from another file. */
bool dynamic_imports_any(const struct elf_file *file, const char *const *names);

struct dependencies {
    const char *soname;
    const char *run_path; /* DT_RUNPATH, or failing that DT_RPATH */
    string_list needed;
};

struct dependencies dynamic_dependencies(const struct elf_file *file, struct arena *arena);

/* A word that the loader fills with a symbol's address. */
struct dynamic_slot {
    const char *name;
    uint64_t address;
    bool defined; /* by the file itself */
    bool weak;    /* as all of C++'s inline functions and templates are */
};
typedef VECTOR(struct dynamic_slot) slot_list;

slot_list dynamic_slots(const struct elf_file *file, struct arena *arena);
