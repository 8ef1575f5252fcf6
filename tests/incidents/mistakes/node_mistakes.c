/* The addon of caller.js. */
#include <node_api.h>
#include <signal.h>
#include <unistd.h>

static void execute(napi_env env, void *data)
{
    napi_value result;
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

static void leave(int number)
{
    _exit(number);
}

static napi_value take_signals(napi_env env, napi_callback_info info)
{
    signal(SIGSEGV, leave);
    return NULL;
}

NAPI_MODULE_INIT()
{
    const napi_property_descriptor functions[] = {
        {"inAsyncWork", NULL, in_async_work},
        {"badArgument", NULL, bad_argument},
        {"takeSignals", NULL, take_signals},
    };
    napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
    return exports;
}
