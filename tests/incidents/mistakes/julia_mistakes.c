/* For caller.jl. */
#include <pthread.h>

void *ijl_eval_string(const char *code);

static void *evaluate(void *unused)
{
    return ijl_eval_string("1 + 1") ? unused : "failed";
}

void call_julia(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, evaluate, NULL);
    pthread_join(thread, NULL);
}
