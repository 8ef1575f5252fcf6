/* Where package managers install code, and what a path there says of its package. */
#pragma once

#include "report/report.h"

/*
 * Whether a module or a source file is part of an installed package. If so, sets its name, and its
 * version where the path has one; they live in the arena.
 */
bool package_of_path(struct arena *arena, const char *path, struct package *package);

/* Reads "nokogiri-1.16.2": the version begins at the first dash before a digit and a dot. */
bool package_of_versioned_name(struct arena *arena, struct slice name, struct package *package);

/*
 * What stands for a frame in the report's `packages`: its module, a managed frame's source file, or
 * a Java method's package. Empty if it has none.
 */
struct slice frame_package_path(const struct frame *frame);

bool path_is_shared_library(const char *path);
