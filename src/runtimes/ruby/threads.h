/*
 * Ruby's threads at one stop, in every ractor, with what each holds and waits for. Each ractor has
 * a VM lock of its own. Under the M:N scheduler a thread that is not running has no system thread.
 */
#pragma once

#include "runtimes/ruby/frames.h"

struct ruby_thread {
    uint64_t address, context;
    const struct target_thread *system; /* NULL if it is on none */
    struct ruby_frames frames;

    uint64_t vm_lock;
    const struct ruby_thread *vm_lock_holder;
    bool queued;           /* for the VM lock */
    uint64_t wanted_mutex; /* a rb_mutex_t */
    const struct ruby_thread *joins;
};

struct ruby_threads {
    VECTOR(struct ruby_thread *) list; /* in the scratch arena */
    struct map by_address, by_id;
    struct map mutex_holders; /* from a rb_mutex_t to its ruby_thread */
    struct map mutex_names;   /* of those that are waited for */
};

/* Adds a note for what is corrupt. */
void ruby_threads_read(struct ruby *ruby, struct ruby_threads *threads);
void ruby_threads_free(struct ruby_threads *threads);

/* NULL for a stack that is not a Ruby thread's. */
const struct ruby_thread *ruby_thread_of(const struct ruby_threads *threads,
                                         const struct stack *stack);

/* Its id in the report. */
int64_t ruby_thread_id(const struct ruby_thread *thread);

/* In the report's arena; NULL if it has none. */
const char *ruby_thread_name(struct ruby *ruby, const struct ruby_thread *thread);

/* The mutex after `mutex` among those that a thread holds, or the first after 0. */
uint64_t ruby_next_held_mutex(struct ruby *ruby, const struct ruby_thread *thread, uint64_t mutex);
