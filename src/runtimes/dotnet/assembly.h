/* The names of types and methods, from the metadata of the assembly that defines them. */
#pragma once

#include "runtimes/dotnet/clr.h"

/* "Shop.Errors+SoldOut", in the report's arena, for a MethodTable; or NULL. */
const char *clr_type_name(struct clr *clr, uint64_t type);

/*
 * Sets the function and module of a MethodDesc's frame; and, given an offset in its IL, the file
 * and line. Returns false if it is no method, as when the runtime's layout is not the one expected.
 */
bool clr_name_frame(struct clr *clr, uint64_t method, struct number il_offset, struct frame *frame);
