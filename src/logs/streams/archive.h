/*
 * zip and tar archives, as a stream of each regular file in turn. Nothing is unpacked to disk, so a
 * member's name is only ever a label.
 */
#pragma once

#include "logs/streams/stream.h"

/* Whether the source begins as an archive does. */
bool archive_detect(struct stream *source);

/* Returns false to stop. */
typedef bool archive_visitor(void *context, const char *name, struct stream *member);

/* Visits each member. Fails if the archive is damaged, after visiting those before the damage. */
bool archive_visit(struct stream *source, archive_visitor *visit, void *context,
                   struct error *error);
