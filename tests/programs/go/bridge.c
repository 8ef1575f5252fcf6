/* The C half of bridge.go. */
#include <pthread.h>
#include <unistd.h>

int reenter(int depth);
void greet(void);

static int *volatile nowhere;

int bridge_call(int depth)
{
    return reenter(depth) + 1;
}

int bridge_crash(void)
{
    return *nowhere;
}

static void *bridge_visit(void *unused)
{
    greet();
    for (;;)
        pause();
    return unused;
}

void bridge_join(void)
{
    pthread_t visitor;
    pthread_create(&visitor, NULL, bridge_visit, NULL);
    pthread_join(visitor, NULL);
}
