#include "runtimes/musl/holders.h"

#include "base/debug.h"
#include "runtimes/musl/code.h"
#include "target/callee.h"
#include "target/libc.h"
#include "unwind/emulation.h"

#include <inttypes.h>

enum { MOST_LOCKS = 32, MOST_FRAMES = 12, MOST_THREADS = 256 };

/* A bit for each lock that is asked about. A path's `marks` are two of these. */
typedef uint32_t lock_set;

struct question {
    struct target *target;
    uint64_t locks[MOST_LOCKS];
    unsigned lock_count;
};

/* What a path has done since the thread stopped. */
struct deeds {
    lock_set taken;    /* and not released since */
    lock_set released; /* without having been taken first */
};

/* What all the paths through one frame have done. */
struct outcome {
    lock_set released; /* by some */
    lock_set kept;     /* by some that returned */
    lock_set wanted;   /* some take it first, so the thread does not have it */
    lock_set taken;    /* by some that returned */
};

static lock_set lock_at(const struct question *question, uint64_t address)
{
    for (unsigned i = 0; i < question->lock_count; i++)
        if (question->locks[i] == address)
            return UINT32_C(1) << i;
    return 0;
}

static struct deeds deeds_of(const struct path *path)
{
    return (struct deeds){(lock_set)path->marks, (lock_set)(path->marks >> MOST_LOCKS)};
}

static void set_deeds(struct path *path, struct deeds deeds)
{
    path->marks = (uint64_t)deeds.released << MOST_LOCKS | deeds.taken;
}

/* False if it locks something that is not known, which a later unlock would then be taken for. */
static bool note_call(const struct question *question, const char *symbol, struct path *path,
                      struct outcome *outcome)
{
    if (!string_contains_any(symbol, "pthread_mutex_", "pthread_rwlock_", "mtx_") ||
        !string_ends_with(symbol, "lock"))
        return true;
    struct term argument = path->registers[question->target->cpu->this_pointer];
    bool unlocks = string_ends_with(symbol, "unlock");
    if (!term_is_constant(argument))
        return unlocks;

    lock_set lock = lock_at(question, (uint64_t)argument.offset);
    struct deeds deeds = deeds_of(path);
    if (unlocks) {
        deeds.released |= lock & ~deeds.taken;
        deeds.taken &= ~lock;
    } else {
        outcome->wanted |= lock & ~deeds.released;
        deeds.taken |= lock;
    }
    outcome->released |= deeds.released;
    set_deeds(path, deeds);
    return true;
}

/* A return that ends elsewhere than the frame does comes of running on past a call of abort(). */
static void note_return(struct emulation *run, const struct native_frame *frame,
                        struct outcome *outcome)
{
    struct term sp = emulation_sp_after_return(run);
    if (run->path.depth == 0 && term_is_constant(sp) && (uint64_t)sp.offset == frame->end) {
        outcome->kept |= ~deeds_of(&run->path).released;
        outcome->taken |= deeds_of(&run->path).taken;
    }
    emulation_leave(run);
}

/* A call with which a function ends does not return. */
static bool ends_function(const struct emulation *run)
{
    struct symbol function;
    return target_symbol_covering(run->target, run->path.pc, &function) &&
           run->path.pc + run->effect.length == function.address + function.size;
}

/* The program's own functions are entered, since they may wrap the locking. */
static struct outcome follow_frame(const struct question *question,
                                   const struct native_frame *frame,
                                   const struct registers *registers, lock_set taken)
{
    struct outcome outcome = {0};
    AUTO_EMULATION struct emulation run = {question->target, path_from_registers(registers)};
    set_deeds(&run.path, (struct deeds){.taken = taken});
    while (emulation_next(&run)) {
        bool calls = run.effect.flow == FLOW_CALL;
        if (run.effect.returns)
            note_return(&run, frame, &outcome);
        if (!calls && run.effect.flow != FLOW_JUMP)
            continue;
        struct callee callee = callee_of(run.target, &run.effect.destination);
        if (!callee.address || (calls && ends_function(&run)) ||
            !note_call(question, callee.symbol, &run.path, &outcome))
            emulation_drop(&run);
        else if (calls && !musl_has_code_at(run.target, callee.address))
            emulation_enter(&run, callee.address);
        else if (!calls && musl_has_code_at(run.target, callee.address))
            note_return(&run, frame, &outcome);
    }
    return outcome;
}

/* `awaited` is what the call that the thread is in will have taken when it returns. */
static lock_set locks_held(const struct question *question, const struct stack *stack,
                           lock_set awaited)
{
    lock_set held = 0, wanted = 0, taken = awaited;
    size_t first = musl_frames_end(question->target, stack, 0);
    for (size_t i = first; i < MIN(stack->registers.count, first + MOST_FRAMES); i++) {
        const struct native_frame *frame = &stack->frames.items[i];
        if (musl_has_code_at(question->target, native_frame_address(frame)))
            continue;
        struct outcome outcome = follow_frame(question, frame, &stack->registers.items[i], taken);
        wanted |= outcome.wanted;
        held |= outcome.released & ~outcome.kept & ~wanted;
        /* Without a way out of the frame, it is not known what its callers are handed. */
        if (!outcome.kept)
            break;
        taken = outcome.taken;
    }
    return held;
}

static const struct waiter *waiter_of(const waiter_list *waiters, size_t thread)
{
    vector_for_each (waiter, waiters)
        if (waiter->thread == thread)
            return waiter;
    return NULL;
}

/* A thread in the midst of musl may be about to get a mutex, as a condition's waiter is. */
static bool can_be_asked(struct target *target, const struct stack *stack,
                         const struct waiter *waiter)
{
    if (musl_frames_end(target, stack, 0) == 0)
        return true;
    if (string_equals(stack->thread->syscall.name, "futex"))
        return waiter && waiter->object_class != WAIT_CONDITION;
    return stack->thread->syscall.name;
}

void musl_find_holders(const struct workspace *workspace, waiter_list *waiters)
{
    struct question question = {workspace->target};
    vector_for_each (waiter, waiters)
        if (waiter->lacks_owner && !lock_at(&question, waiter->address) &&
            question.lock_count < MOST_LOCKS)
            question.locks[question.lock_count++] = waiter->address;
    if (question.lock_count == 0 || workspace->stack_count > MOST_THREADS)
        return;

    lock_set claimed = 0, disputed = 0, held[MOST_THREADS] = {0};
    for (size_t i = 0; i < workspace->stack_count; i++) {
        const struct stack *stack = &workspace->stacks[i];
        const struct waiter *waiter = waiter_of(waiters, i);
        if (can_be_asked(question.target, stack, waiter))
            held[i] =
                locks_held(&question, stack, waiter ? lock_at(&question, waiter->address) : 0);
        disputed |= claimed & held[i];
        claimed |= held[i];
    }
    vector_for_each (waiter, waiters) {
        for (size_t i = 0; waiter->lacks_owner && i < workspace->stack_count; i++) {
            if (!(held[i] & ~disputed & lock_at(&question, waiter->address)))
                continue;
            waiter->lock.owner.id = workspace->stacks[i].thread->id;
            waiter->lock.basis = BASIS_INFERRED;
            debug("owner",
                  "thread %" PRId64 " is taken to hold %s: only its code goes on to unlock it",
                  waiter->lock.owner.id, waiter->lock.id);
        }
    }
}
