/*
 * A module is one ELF image that a process had loaded: the program, a library, the vDSO or an
 * object that a JIT compiler made. It answers what only its file can: what its symbols are called,
 * how to unwind through its code, and which source lines an address came from.
 *
 * Opening one maps the file and reads its headers. All else waits until it is asked for, and that
 * includes the search for a separate debug file.
 *
 * Addresses here are the file's own, as it was linked:
 *
 *     file address = run-time address - load base + module_link_base()
 *
 * where the load base is the start of the module's lowest mapping. A relocatable object states its
 * run-time addresses in its section headers, so both its bases are 0.
 *
 * Strings that a module hands out live as long as it does. A module is not thread-safe.
 */
#pragma once

#include "symbols/elf/symbol.h"
#include "symbols/files/finder.h"
#include "symbols/member.h"
#include "symbols/source_frame.h"

#include <elfutils/libdw.h>

struct module;

/*
 * `path` is the name that the process knew the file by. Each gives NULL, and the cause in `error`,
 * for anything but an ELF file. The descriptor stays the caller's; the bytes are copied.
 */
struct module *module_open_descriptor(int descriptor, const char *path, struct error *error);
struct module *module_open_memory(const void *bytes, size_t size, const char *path,
                                  struct error *error);
/* Takes over `file`, and gives NULL for NULL. */
struct module *module_new(struct elf_file *file, const char *path);
void module_close(struct module *module);
DEFINE_CLEANUP(struct module *, module_close)
#define AUTO_MODULE AUTO(module_close_at)

/* Without one, a module looks for debug files in this machine's usual places only. */
void module_use_finder(struct module *module, struct finder *finder);

const char *module_path(const struct module *module);
/* In lower-case hex, or NULL if the file has none. */
const char *module_build_id(const struct module *module);
const struct elf_file *module_file(const struct module *module);
/* For program headers and the like; the module keeps it. */
Elf *module_elf(const struct module *module);
/* The address at which the file's first page was linked: 0 if it is position-independent. */
uint64_t module_link_base(const struct module *module);
bool module_has_code_at(const struct module *module, uint64_t address);
/* The file's bytes from `address` to the end of their segment; empty where it has none. */
struct slice module_bytes_at(const struct module *module, uint64_t address);

/*
 * Both look at local symbols too, of functions and of data, and at the symbol table of a debug file
 * that is on this machine.
 */
bool module_symbol_named(struct module *module, const char *name, struct symbol *symbol);
bool module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol);
/* Looks in the dynamic symbols only, which is cheap enough to ask of every module of a process. */
bool module_symbol_exported(struct module *module, const char *name, struct symbol *symbol);

/* They differ for a stripped file: what it exports, and what was stripped from it. */
enum symbol_scope { OWN_SYMBOLS, DEBUG_SYMBOLS };

/* The symbol that llvm-symbolizer would name; see symbol_table_nearest(). */
bool module_symbol_nearest(struct module *module, uint64_t address, enum symbol_scope scope,
                           struct symbol *symbol, const char **file);

/* The unwinding rules at `address`, from .eh_frame or else .debug_frame, to free(); or NULL. */
Dwarf_Frame *module_unwind_rules(struct module *module, uint64_t address);
bool module_has_eh_frame_at(struct module *module, uint64_t address);

bool module_has_dwarf(struct module *module);
/* The file that has it, and libdw's reader of that, which is NULL without any. The module keeps
 * both. */
const struct elf_file *module_debug_file(struct module *module);
Dwarf *module_dwarf(struct module *module);
/* Asks debuginfod for a debug file unless there is DWARF already. Nothing else here does. */
void module_download_dwarf(struct module *module);
/* The first thing found damaged or missing in the file or its DWARF so far, or NULL. */
const char *module_problem(struct module *module);

/* Says which addresses will be asked for, so that the DWARF is read in one pass. */
void module_prepare(struct module *module, const uint64_t *addresses, size_t count);

/*
 * The functions that were running at `address` by the DWARF, innermost first: those inlined there,
 * then the one that holds the code. Returns how many, 0 if it says nothing.
 */
size_t module_source_frames(struct module *module, uint64_t address,
                            struct source_frame frames[static SOURCE_FRAMES_MAX]);

/*
 * Where a member lies in a struct, by the DWARF of the first unit that defines `type`, a struct's
 * tag or a typedef. `path` is dotted ("heap.live_tasks.len") and sees through anonymous members;
 * the empty path is the whole struct.
 */
bool module_member(struct module *module, const char *type, const char *path,
                   struct member *member);
