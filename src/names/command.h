/* A process's command in a few words. */
#pragma once

#include "report/report.h"

/*
 * The program without its folder, and its arguments. A long command keeps what tells it from
 * others of the same program: "java … com.acme.Importer orders.csv". A title that the process gave
 * itself, such as "nginx: master process /usr/sbin/nginx", is taken as it stands. Without a
 * command it is the process's name, or empty.
 */
const char *label_command(struct arena *arena, const struct process *process);
