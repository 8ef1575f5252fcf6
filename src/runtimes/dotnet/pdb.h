/* Portable PDBs, which map offsets in a method's IL to lines. */
#pragma once

#include "report/frame.h"
#include "runtimes/dotnet/image.h"
#include "runtimes/dotnet/metadata.h"

/* Finds the image's own PDB: inside it, beside `path`, or in a symbol folder. */
bool pdb_open(struct metadata *pdb, const struct image *image, const char *path,
              struct arena *arena);

/* Sets the frame's file and line, if the method has any up to that offset. */
void pdb_place_frame(const struct metadata *pdb, uint32_t method, uint32_t il_offset,
                     struct arena *arena, struct frame *frame);
