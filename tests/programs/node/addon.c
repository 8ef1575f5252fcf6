/* A Node-API addon: `callBack(f)` calls f, and `crash()` reads through a null pointer. */
#include <stddef.h>

/* The ABI is stable, so these stand in for Node's headers. */
typedef void *handle;
int napi_get_cb_info(handle env, handle info, size_t *count, handle *arguments, handle *receiver,
                     void **data);
int napi_call_function(handle env, handle receiver, handle function, size_t count,
                       const handle *arguments, handle *result);
int napi_create_int32(handle env, int value, handle *result);
int napi_create_function(handle env, const char *name, size_t length,
                         handle (*function)(handle, handle), void *data, handle *result);
int napi_set_named_property(handle env, handle object, const char *name, handle value);

static int *volatile nowhere;

static handle addon_crash(handle env, __attribute__((unused)) handle info)
{
    handle result;
    napi_create_int32(env, *nowhere, &result);
    return result;
}

static handle addon_call_back(handle env, handle info)
{
    size_t count = 1;
    handle function, receiver, result;
    napi_get_cb_info(env, info, &count, &function, &receiver, NULL);
    napi_call_function(env, receiver, function, 0, NULL, &result);
    return result;
}

static void add_function(handle env, handle exports, const char *name,
                         handle (*code)(handle, handle))
{
    handle function;
    napi_create_function(env, name, (size_t)-1, code, NULL, &function);
    napi_set_named_property(env, exports, name, function);
}

handle napi_register_module_v1(handle env, handle exports)
{
    add_function(env, exports, "crash", addon_crash);
    add_function(env, exports, "callBack", addon_call_back);
    return exports;
}
