/*
 * From the names that compilers and logs give to the names that people know: demangled and
 * qualified, without return type, parameters or a compiler's suffix. Results live in the arena.
 * names/roles.h says whose code a named frame is.
 */
#pragma once

#include "names/language.h"
#include "report/thread.h"

/*
 * A native function's name, from a symbol that is mangled (C++, Rust), plain, or demangled
 * already with its signature: "_ZN4chem4Atom4massEv.isra.0" and "double chem::Atom::mass() const"
 * both give "chem::Atom::mass". NULL for no name, such as "??".
 */
const char *name_native(struct arena *arena, struct slice symbol);

/* A mangled type, as in a typeinfo: "N6config10MissingKeyE" gives "config::MissingKey". */
const char *name_type(struct arena *arena, const char *mangled);

/* "java/util/Map.get(Ljava/lang/Object;)V" and "java.base@17/java.util.Map.get" alike. */
const char *name_java(struct arena *arena, struct slice method);

/*
 * Julia's name for a symbol of its compiler, "julia_pushNOT._123.1" giving "push!", or NULL if the
 * symbol is not one of those. `wrapper`, which may be NULL, is set for calling wrappers (jfptr_).
 */
const char *name_julia(struct arena *arena, struct slice symbol, bool *wrapper);

/*
 * Names a native frame from its symbol, by these or by names/generated.h: sets `function`,
 * `symbol` where it differs, and `language` where that is unknown and the name shows it.
 */
void frame_set_symbol(struct arena *arena, struct frame *frame, struct slice symbol);
