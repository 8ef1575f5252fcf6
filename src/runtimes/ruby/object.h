/*
 * Ruby's objects, by their VALUE. Any value may be passed: what is not an object of the expected
 * type reads as NULL or 0. Text lasts until the next stop.
 */
#pragma once

#include "runtimes/ruby/vm.h"

enum ruby_type {
    RUBY_CLASS = 0x02,
    RUBY_MODULE = 0x03,
    RUBY_STRING = 0x05,
    RUBY_ARRAY = 0x07,
    RUBY_HASH = 0x08,
    RUBY_DATA = 0x0c,
    RUBY_SYMBOL = 0x14,
    RUBY_MEMO = 0x1a,
};

bool ruby_has_type(struct ruby *ruby, uint64_t value, enum ruby_type type);

/* Kinds of the VM's internal objects (imemo). */
enum ruby_memo { RUBY_MEMO_SPECIAL_VARIABLES = 2, RUBY_MEMO_METHOD = 6, RUBY_MEMO_ISEQ = 7 };

bool ruby_is_memo(struct ruby *ruby, uint64_t value, enum ruby_memo kind);

/* Whether it is a slot of the collector's heap that holds no object. */
bool ruby_is_collected(struct ruby *ruby, uint64_t value);

/* A class or module; not the hidden class by which a module is included. */
bool ruby_is_module(struct ruby *ruby, uint64_t value);
uint64_t ruby_class_of(struct ruby *ruby, uint64_t value);

const char *ruby_string(struct ruby *ruby, uint64_t value);
uint64_t ruby_array_item(struct ruby *ruby, uint64_t array, uint64_t index);

/* The C structure that an object wraps, if its rb_data_type_t has this name. */
uint64_t ruby_typed_data(struct ruby *ruby, uint64_t value, const char *type_name);

/* The name of an ID, in the table `chunks` or in the VM's own. */
const char *ruby_symbol_in(struct ruby *ruby, uint64_t chunks, uint64_t id);
const char *ruby_symbol(struct ruby *ruby, uint64_t id);
