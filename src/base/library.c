#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>

#ifdef INQUEST_STATIC

static bool library_bind(const char *soname, UNUSED const char *const *functions,
                         UNUSED void **table, struct error *error)
{
    return error_set(error, "this needs %s, which the static build leaves out", soname);
}

#else

static bool library_bind(const char *soname, const char *const *functions, void **table,
                         struct error *error)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_set(error, "this needs %s: %s", soname, dlerror());
    for (size_t i = 0; functions[i]; i++) {
        table[i] = dlsym(library, functions[i]);
        if (!table[i])
            return error_set(error, "%s is too old: it has no %s", soname, functions[i]);
    }
    return true;
}

#endif

bool library_load(const char *soname, const char *const *functions, void *table, bool *loaded,
                  struct error *error)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    bool usable = *loaded = *loaded || library_bind(soname, functions, table, error);
    pthread_mutex_unlock(&mutex);
    return usable;
}
