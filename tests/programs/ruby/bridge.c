/* An extension that calls back into Ruby, blocks with and without the VM lock, and crashes. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

/* Declared here so that one build serves every Ruby. */
typedef unsigned long VALUE;
void rb_define_global_function(const char *name, VALUE (*function)(VALUE), int arity);
VALUE rb_yield(VALUE value);
VALUE rb_protect(VALUE (*function)(VALUE), VALUE argument, int *state);
void *rb_thread_call_without_gvl(void *(*function)(void *), void *argument, void *, void *);

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool sweeping, looking_up;
static const VALUE *volatile nowhere;

static VALUE bridge_call(VALUE self)
{
    int state;
    rb_protect(rb_yield, self, &state);
    return self;
}

static VALUE bridge_crash(VALUE self)
{
    return self + *nowhere;
}

static VALUE bridge_stop(VALUE self)
{
    raise(SIGSTOP);
    return self;
}

static void *await_flag(void *flag)
{
    while (!*(atomic_bool *)flag)
        usleep(1000);
    return NULL;
}

static VALUE bridge_sweep(VALUE self)
{
    pthread_mutex_lock(&table_lock);
    sweeping = true;
    rb_thread_call_without_gvl(await_flag, &looking_up, NULL, NULL);
    pthread_mutex_unlock(&table_lock);
    return self;
}

static VALUE bridge_lookup(VALUE self)
{
    rb_thread_call_without_gvl(await_flag, &sweeping, NULL, NULL);
    looking_up = true;
    pthread_mutex_lock(&table_lock);
    pthread_mutex_unlock(&table_lock);
    return self;
}

void Init_bridge(void)
{
    rb_define_global_function("call_back", bridge_call, 0);
    rb_define_global_function("crash", bridge_crash, 0);
    rb_define_global_function("stop_here", bridge_stop, 0);
    rb_define_global_function("sweep", bridge_sweep, 0);
    rb_define_global_function("lookup", bridge_lookup, 0);
}
