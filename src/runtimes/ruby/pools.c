#include "runtimes/ruby/pools.h"

static bool is_pools(const struct ruby_frame *frame)
{
    return !frame->is_core && string_contains(frame->shown.file, "pool");
}

static bool lends(const struct ruby_frame *frame)
{
    return is_pools(frame) && ruby_frame_calls(frame, WORDS("with", "with_connection", "hold"));
}

static bool is_borrowers(const struct ruby_frame *frame)
{
    return !frame->is_core && !is_pools(frame) &&
           !string_equals(path_basename(frame->shown.file), "monitor.rb");
}

static void add_loans(struct ruby_state *state, const struct ruby_frames *frames, int64_t id,
                      uint64_t pool, const struct lock *lock)
{
    bool yielded = false;
    vector_for_each (frame, &frames->list) {
        if (yielded && frame->self == pool && lends(frame)) {
            loans_add(&state->loans, lock, id, BASIS_INFERRED);
            yielded = false;
        }
        yielded |= is_borrowers(frame);
    }
}

static const struct ruby_frame *find_lender(const struct ruby_frames *frames)
{
    vector_for_each (frame, &frames->list) {
        if (lends(frame))
            return frame;
        if (is_borrowers(frame))
            break;
    }
    return NULL;
}

struct lock ruby_pool_wait(struct ruby_state *state, const struct ruby_frames *frames)
{
    const struct ruby_frame *lender = find_lender(frames);
    if (!lender)
        return (struct lock){0};
    struct lock lock =
        lock_new(&state->ruby.workspace->report->arena, WAIT_POOL, "pool", lender->self);
    lock.name = "the connection pool";
    if (loans_begin(&state->loans, &lock)) {
        vector_for_each (thread, &state->threads.list)
            add_loans(state, &(*thread)->frames, ruby_thread_id(*thread), lender->self, &lock);
        vector_for_each (fiber, &state->fibers.list)
            add_loans(state, &(*fiber)->frames, (int64_t)(*fiber)->address, lender->self, &lock);
    }
    return loans_taken(&state->loans, &lock) > 0 ? lock : (struct lock){0};
}
