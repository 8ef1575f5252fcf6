/* gevent's queues, locks and events. They are compiled, so a wait in one leaves no frame. */
#pragma once

#include "runtimes/cpython/state.h"

/* What a greenlet's innermost frame has called. Its kind is NULL if that is none of them. */
struct lock cpython_gevent_wait(struct cpython_state *state, struct cpython_waiter waiter);
