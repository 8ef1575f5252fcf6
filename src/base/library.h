/*
 * Libraries that load on first use, so that a run which needs no HTTP or archives does not pay
 * for them. A user lists the functions that it wants once:
 *
 *     #define CURL_FUNCTIONS(X) X(curl_easy_init) X(curl_easy_cleanup)
 *     DEFINE_LIBRARY(curl, "libcurl.so.4", CURL_FUNCTIONS)
 *
 * and after curl_load(error) has succeeded, calls them as curl.curl_easy_init().
 */
#pragma once

#include "base/error.h"

#define LIBRARY_MEMBER(function) typeof(function) *function;
#define LIBRARY_NAME(function) #function,

#define DEFINE_LIBRARY(name, soname, FUNCTIONS)                                                    \
    static struct {                                                                                \
        FUNCTIONS(LIBRARY_MEMBER)                                                                  \
    } name;                                                                                        \
    static bool name##_load(struct error *error)                                                   \
    {                                                                                              \
        static const char *const functions[] = {FUNCTIONS(LIBRARY_NAME) NULL};                     \
        static bool loaded;                                                                        \
        return library_load(soname, functions, &name, &loaded, error);                             \
    }

#define LIBRARY_ADDRESS(function) function,
#define DEFINE_LINKED_LIBRARY(name, soname, FUNCTIONS)                                             \
    static const struct {                                                                          \
        FUNCTIONS(LIBRARY_MEMBER)                                                                  \
    } name = {FUNCTIONS(LIBRARY_ADDRESS)};                                                         \
    static bool name##_load(UNUSED struct error *error)                                            \
    {                                                                                              \
        return true;                                                                               \
    }

/* The portable build links the bundled and the required ones, and the static build the required. */
#if defined INQUEST_PORTABLE
#define DEFINE_BUNDLED_LIBRARY DEFINE_LINKED_LIBRARY
#define DEFINE_REQUIRED_LIBRARY DEFINE_LINKED_LIBRARY
#elif defined INQUEST_STATIC
#define DEFINE_BUNDLED_LIBRARY DEFINE_LIBRARY
#define DEFINE_REQUIRED_LIBRARY DEFINE_LINKED_LIBRARY
#else
#define DEFINE_BUNDLED_LIBRARY DEFINE_LIBRARY
#define DEFINE_REQUIRED_LIBRARY DEFINE_LIBRARY
#endif

#define STRINGIFY(macro) STRINGIFY_EXPANDED(macro)
#define STRINGIFY_EXPANDED(text) #text

/* Fills `table` with a pointer for each name, unless `*loaded`. Safe from several threads. */
bool library_load(const char *soname, const char *const *functions, void *table, bool *loaded,
                  struct error *error);
