#include "deliver/dispatch.h"

void deliveries_free(delivery_list *deliveries)
{
    vector_for_each (delivery, deliveries)
        buffer_free(&delivery->bytes);
    vector_free(deliveries);
}

struct buffer *deliveries_add(delivery_list *deliveries, const char *name,
                              bool (*carry)(struct delivery *), void *context)
{
    struct delivery *delivery = vector_push(NULL, deliveries);
    *delivery = (struct delivery){.name = name, .carry = carry, .context = context};
    return &delivery->bytes;
}

static void *carry(void *argument)
{
    struct delivery *delivery = argument;
    delivery->arrived = delivery->carry(delivery);
    return NULL;
}

bool deliveries_carry(delivery_list *deliveries)
{
    /* This thread takes the first, and any for which a spent limit leaves no thread. */
    vector_for_each (delivery, deliveries)
        delivery->has_thread = delivery != deliveries->items &&
                               pthread_create(&delivery->thread, NULL, carry, delivery) == 0;

    bool all_arrived = true;
    vector_for_each (delivery, deliveries) {
        if (delivery->has_thread)
            pthread_join(delivery->thread, NULL);
        else
            carry(delivery);
        all_arrived &= delivery->arrived;
    }
    return all_arrived;
}
