/* The addon of caller.js. */
#include <node_api.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static napi_value listener;

static void *make_object(void *env)
{
    napi_value object;
    return napi_create_object(env, &object) == napi_ok ? NULL : env;
}

static napi_value on_foreign_thread(napi_env env, napi_callback_info info)
{
    pthread_t thread;
    pthread_create(&thread, NULL, make_object, env);
    pthread_join(thread, NULL);
    return NULL;
}

static void execute(napi_env env, void *data)
{
    napi_value result;
    napi_create_string_utf8(env, "done", NAPI_AUTO_LENGTH, &result);
    make_object(env);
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

static napi_value watch(napi_env env, napi_callback_info info)
{
    napi_get_cb_info(env, info, &(size_t){1}, &listener, NULL, NULL);
    return NULL;
}

static napi_value notify(napi_env env, napi_callback_info info)
{
    napi_value global;
    napi_get_global(env, &global);
    napi_call_function(env, global, listener, 0, NULL, NULL);
    return NULL;
}

NAPI_MODULE_INIT()
{
    const napi_property_descriptor functions[] = {
        {"onForeignThread", NULL, on_foreign_thread},
        {"inAsyncWork", NULL, in_async_work},
        {"badArgument", NULL, bad_argument},
        {"takeSignals", NULL, take_signals},
        {"watch", NULL, watch},
        {"notify", NULL, notify},
    };
    napi_define_properties(env, exports, sizeof functions / sizeof *functions, functions);
    return exports;
}
