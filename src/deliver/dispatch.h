/*
 * Takes one report to several places at once, so that a place which fails or stalls costs the
 * others nothing, and the whole takes no longer than the slowest.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

#include <pthread.h>

struct delivery {
    const char *name; /* of the place */
    bool (*carry)(struct delivery *delivery);
    void *context;
    struct buffer bytes;

    bool arrived;
    struct error error; /* why not; or, if it did arrive, a warning or nothing */

    pthread_t thread;
    bool has_thread;
};
typedef VECTOR(struct delivery) delivery_list;

#define AUTO_DELIVERIES AUTO(deliveries_free)
void deliveries_free(delivery_list *deliveries);

/* Returns the empty buffer for the new delivery's bytes. */
struct buffer *deliveries_add(delivery_list *deliveries, const char *name,
                              bool (*carry)(struct delivery *), void *context);

/* Returns when all have ended, and says whether all arrived. Each keeps its own deadline. */
bool deliveries_carry(delivery_list *deliveries);
