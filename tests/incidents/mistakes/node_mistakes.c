/* The addon of caller.js. */
#include <node_api.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int main_thread_polls(void)
{
    char path[64];
    long call = -1;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", getpid());
    FILE *file = fopen(path, "r");
    int found = fscanf(file, "%ld", &call);
    fclose(file);
    return found == 1 && call == SYS_epoll_pwait;
}

/* While the main thread has a scope open, the call may get away with using that. */
static void execute(napi_env env, void *data)
{
    napi_value result;
    while (!main_thread_polls())
        usleep(1000);
    napi_create_string_utf8(env, "done", NAPI_AUTO_LENGTH, &result);
}

static napi_value in_async_work(napi_env env, napi_callback_info info)
{
    napi_value name;
    napi_async_work work;
    napi_create_string_utf8(env, "work", NAPI_AUTO_LENGTH, &name);
    napi_create_async_work(env, NULL, name, execute, NULL, NULL, &work);
    napi_queue_async_work(env, work);
    return NULL;
}

static napi_value bad_argument(napi_env env, napi_callback_info info)
{
    double number;
    napi_get_value_double(env, (napi_value)8, &number);
    return NULL;
}

static napi_value kept;

static napi_value keep_global(napi_env env, napi_callback_info info)
{
    napi_get_global(env, &kept);
    return NULL;
}

/* What becomes of the slot is up to V8, so this puts there what a later call may leave. */
static napi_value use_kept(napi_env env, napi_callback_info info)
{
    napi_valuetype type;
    *(uintptr_t *)kept = 0x300000009;
    napi_typeof(env, kept, &type);
    return NULL;
}

static napi_value kept_and_bad_argument(napi_env env, napi_callback_info info)
{
    napi_value result;
    napi_get_global(env, &kept);
    napi_get_property(env, kept, (napi_value)8, &result);
    return result;
}

static napi_value give_up(napi_env env, napi_callback_info info)
{
    napi_fatal_error("sensor", NAPI_AUTO_LENGTH, "the sensor is on fire", NAPI_AUTO_LENGTH);
}

static void leave(int number)
{
    _exit(number);
}

static napi_value take_signals(napi_env env, napi_callback_info info)
{
    signal(SIGSEGV, leave);
    return NULL;
}

static napi_value reset_signals(napi_env env, napi_callback_info info)
{
    signal(SIGSEGV, SIG_DFL);
    return NULL;
}

NAPI_MODULE_INIT()
{
    const napi_property_descriptor functions[] = {
        {"inAsyncWork", NULL, in_async_work},
        {"badArgument", NULL, bad_argument},
        {"keepGlobal", NULL, keep_global},
        {"useKept", NULL, use_kept},
        {"keptAndBadArgument", NULL, kept_and_bad_argument},
        {"giveUp", NULL, give_up},
        {"takeSignals", NULL, take_signals},
        {"resetSignals", NULL, reset_signals},
    };
    napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
    return exports;
}
