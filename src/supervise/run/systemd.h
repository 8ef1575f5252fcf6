/* What it takes for a service to be the same to systemd with inquest as without. */
#pragma once

#include "base/macros.h"

#include <sys/types.h>

/* Whether the service is to send notifications, which by default only its main process may. */
bool systemd_awaits_messages(void);

/* Makes the variables by which systemd addresses process `former` address the caller instead. */
void systemd_hand_over_from(pid_t former);

/* Whether a descriptor is the service's stream to the journal. */
bool systemd_is_journal(int fd);

/*
 * For a supervisor that stays with a daemon, just before systemd sees process `started` exit. With
 * Type=forking and no PIDFile=, systemd takes its only child in the unit's control group for the
 * main process, and the supervisor is a second. Returns false if that cannot be helped.
 */
bool systemd_make_way_for_daemon(pid_t started);
