/*
 * The names that a dict or an instance binds. An instance keeps its attributes in slots, in a
 * dict, or in a bare array of values whose keys belong to its class, as its version prefers.
 */
#pragma once

#include "runtimes/cpython/python.h"

struct cpython_binding {
    const char *name;
    uint64_t value;
};
typedef VECTOR(struct cpython_binding) cpython_bindings;

/* Both give a heap vector. Keys that are not strings are left out. */
cpython_bindings cpython_dict_bindings(struct cpython *python, uint64_t dict);
cpython_bindings cpython_attributes(struct cpython *python, uint64_t object);

/* The value of an instance's own attribute, or 0. */
uint64_t cpython_attribute(struct cpython *python, uint64_t object, const char *name);

/* The module that an interpreter has imported under a name, and one of its globals; or 0. */
uint64_t cpython_module(struct cpython *python, uint64_t interpreter, const char *name);
uint64_t cpython_global(struct cpython *python, uint64_t module, const char *name);

/* Frees the bindings, and returns the value that they give a name; or 0. */
uint64_t cpython_bindings_take(cpython_bindings bindings, const char *name);
