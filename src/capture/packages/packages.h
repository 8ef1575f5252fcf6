/* Which installed packages a live process's frames are in, by its package managers' records. */
#pragma once

#include "capture/surroundings/viewpoint.h"

/* Fills the report's `packages`. The report has its threads and open files already. */
void packages_capture(struct viewpoint *view);
