/*
 * Where the runtime's structs have their fields. Every program describes its types for reflection,
 * the runtime's among them, so no table by version is needed.
 */
#pragma once

#include "runtimes/go/table.h"

/* Offsets, in bytes. */
struct go_layout {
    /* In a goroutine, runtime.g. */
    uint64_t id, status, wait_reason, start, stack_low, stack_high, panic, machine, locked_machine;
    uint64_t self, saved_pc, saved_sp, saved_fp, saved_link, call_pc, call_sp;
    uint64_t signal, signal_code, signal_address;
    /* In a thread, runtime.m. */
    uint64_t thread_id, system_goroutine, current_goroutine;
    uint64_t waiter_object, waiter_channel; /* in runtime.sudog */
    uint64_t panic_value, panic_earlier;    /* in runtime._panic */
};

/* The kinds of reflect.Kind that are told apart here. */
enum go_kind { GO_INT = 2, GO_STRING = 24, GO_STRUCT = 25 };

/* Returns the first field that is not described, or NULL. */
const char *go_layout_read(struct go_layout *layout, struct target *target,
                           const struct go_table *table);

enum go_kind go_type_kind(struct target *target, uint64_t type);
/* Such as "main.Account". It lives as long as the module. */
struct slice go_type_name(struct target *target, const struct go_table *table, uint64_t type);
