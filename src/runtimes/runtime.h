/*
 * What a language runtime tells the capture. Several runtimes may share a process and a thread; the
 * capture finds them in one table and knows none by name.
 *
 * For each thread, and each task that a runtime lists, the capture unwinds the native stack (with
 * `step` for generated code), lets every runtime attach its own frames to it, merges the two, and
 * lets every runtime describe the thread. Each hook but `detect` is optional, and receives the
 * state that `detect` returned.
 */
#pragma once

#include "names/dialects/list.h"
#include "report/report.h"
#include "runtimes/probe.h"
#include "target/target.h"

/* One frame of the machine's stack. It occupies the addresses [sp, end). */
struct native_frame {
    uint64_t pc, sp, fp;          /* fp is 0 when it is not known */
    uint64_t end;                 /* 0 until the frame has been stepped over, and for the last */
    struct target_module *module; /* NULL in generated code without an object */
    const struct registers *registers; /* kept for innermost and interrupted frames; else NULL */
    uint32_t run_end; /* the index past the frames that follow it on one stack, once unwound */
    enum found_by found_by;
    bool interrupted; /* pc is the next instruction to run, rather than a return address */
    bool trampoline;  /* a signal handler returns here; the next frame is the one it interrupted */
};

/* An address inside the instruction that the frame is executing. */
static inline uint64_t native_frame_address(const struct native_frame *frame)
{
    return frame->interrupted || frame->trampoline ? frame->pc : frame->pc - 1;
}

struct attached_frame {
    size_t native; /* an index into the stack's frames */
    struct frame frame;
};

/* The stack of a thread or of a suspended task. */
struct stack {
    const struct target_thread *thread; /* NULL for a task */
    uint64_t task;                      /* the runtime's handle for a task; else 0 */
    VECTOR(struct native_frame) frames; /* innermost first */
    VECTOR(struct attached_frame) attached;
    VECTOR(struct registers) registers; /* of the first frames, for their variables */
    bool complete;                      /* unwinding reached the outermost frame */
    bool damaged;                       /* a return address was overwritten */
};

/*
 * Puts a copy of `frame` just inside native frame `native`, after those already put there: so
 * attach innermost first. `frames.count` puts it after the last. Generated code without a module
 * is replaced by what is attached to it. The frame's strings must be in the report's arena.
 */
void stack_attach(struct stack *stack, size_t native, const struct frame *frame);

/* The index of the native frame that holds a stack address, or `frames.count` if none does. */
size_t stack_frame_holding(const struct stack *stack, uint64_t address);

/* The raw symbol of a native frame, or NULL. */
const char *native_frame_symbol(const struct native_frame *frame);

/* The first of `limit` frames from `first` whose symbol contains one of the WORDS; or `count`. */
size_t stack_find_symbol(const struct stack *stack, size_t first, size_t limit,
                         const char *const *parts);

/* What runtimes work on. It outlives their state, so they may keep the pointer. */
struct workspace {
    struct target *target;
    struct report *report;
    bool locals; /* the values of arguments may be read */

    /* Every thread's native stack, for an owner that only its frames show. For `describe`. */
    const struct stack *stacks;
    size_t stack_count;

    /*
     * Unwinds a suspended task or fiber, and takes it through `add_frames` and `describe` like a
     * thread. `registers` are those of a call that has not returned; with NULL it has only the
     * frames that are attached to it. For use in `list_tasks`.
     */
    void (*add_task)(struct workspace *workspace, uint64_t task, const struct registers *registers);
};

struct crash;

struct runtime {
    /*
     * Returns NULL if the process does not have this runtime. Otherwise it adds the runtime to the
     * report, and a note if its frames cannot be read. The process may still be running and has no
     * threads yet: read only what does not change, such as symbols and layouts.
     */
    void *(*detect)(struct workspace *workspace);

    /* The process has stopped: drop what was read at an earlier stop, and read the thread list. */
    void (*begin)(void *state);

    /* For an address outside any module, the result of `target_add_object`; or NULL. */
    struct target_module *(*find_object)(void *state, uint64_t address);

    /* Whether code inside a module is its own to step over and name, as generated code is. */
    bool (*claims)(void *state, uint64_t address);

    /*
     * Steps over the stack's last frame, which is outside any module: changes `registers` from
     * that frame's to its caller's, whose pc is 0 if there is none. Returns false, with them
     * untouched, for code that is not its.
     */
    bool (*step)(void *state, const struct stack *stack, struct registers *registers);

    /* Unwinding is lost after the stack's last frame: sets `registers` to a frame further out. */
    bool (*recover)(void *state, const struct stack *stack, struct registers *registers);

    /* Whether a thread that exits the process does so for a failure; see `crash_exit` in dialect.h.
     */
    bool (*is_failing)(void *state, const struct stack *stack);

    /* Names its generated code and adds its interpreted frames, with `stack_attach`. */
    void (*add_frames)(void *state, struct stack *stack);

    /*
     * Sets the thread's name, `waits_for` and `holds`; its frames are merged, but the native ones
     * are not named yet. A `waits_for` set here stands: libc reads only the waits that are left.
     */
    void (*describe)(void *state, const struct stack *stack, struct thread *thread);

    /* Adds the text that a path leads to, or returns false: see probe.h. After `describe`. */
    bool (*probe)(void *state, struct probe probe, struct buffer *out);

    /* Calls `add_task` for each task that is not on a thread. Every thread is in the report. */
    void (*list_tasks)(void *state);

    /* Last words, once native frames have their names. The process may be running again. */
    void (*finish)(void *state);

    /* The failing thread is inside the C library's own malloc: fills the report's `heap`. */
    void (*check_heap)(void *state);

    /* These are for a crash only, and serve the report's `boundary`. Frames have their names. */
    uint64_t (*dying_object)(const struct crash *crash); /* see struct crash */
    enum clearance (*clearance)(void *state, const struct target_thread *thread);
    void (*examine_crash)(void *state, const struct crash *crash);

    void (*destroy)(void *state);
};

#define DECLARE_RUNTIME(name) extern const struct runtime name##_runtime;
#define WITHOUT_HOOKS(name)
DIALECTS(DECLARE_RUNTIME, WITHOUT_HOOKS)

/* DEFINE_RUNTIME(lua) = {.detect = detect}; names/dialect.h has the checklist for a new one. */
#define DEFINE_RUNTIME(name)                                                                       \
    _Static_assert(sizeof name##_runtime, "it is declared by its line in names/dialects/list.h");  \
    const struct runtime name##_runtime

/* Every runtime, in the order in which they are asked. */
extern const struct runtime *const runtime_table[];
extern const char *const runtime_names[]; /* in the same order */
extern const size_t runtime_count;
