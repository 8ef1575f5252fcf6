/* Finding out what a program needs, without the supervisor's ever reading it. See program.h. */
#include "base/clock.h"
#include "base/debug.h"
#include "supervise/identity.h"
#include "supervise/run/state.h"

enum { SCREENING_MS = 5 * SECOND_MS };

static enum outcome read_executable(int channel, void *path)
{
    struct program_traits traits = program_read_traits(path);
    return send(channel, &traits, sizeof traits, MSG_NOSIGNAL) > 0 ? OUTCOME_REPORTED
                                                                   : OUTCOME_FAILED;
}

static bool is_being_read(const struct supervisor *supervisor, uint64_t identity)
{
    vector_for_each (screening, &supervisor->screenings)
        if (screening->identity == identity)
            return true;
    return false;
}

static bool screening_start(struct supervisor *supervisor, pid_t pid, uint64_t identity, char *path)
{
    struct screening screening = {.pid = pid, .identity = identity};
    if (!is_being_read(supervisor, identity)) {
        if (!worker_start(&screening.worker, SCREENING_MS, read_executable, path, NULL))
            return false;
        inbox_add_worker(&supervisor->inbox, screening.worker.pid);
    }
    vector_append(NULL, &supervisor->screenings, screening);
    return events_hold(supervisor, pid);
}

bool screening_find(struct supervisor *supervisor, pid_t pid, struct program *program,
                    enum program_need *need)
{
    AUTO_IDENTITY bool borrowed = identity_borrow(pid);
    struct proc_path path = proc_path(pid, "exe");
    if (program_identify(path.text, program) &&
        !program_cache_find(&supervisor->programs, program) &&
        screening_start(supervisor, pid, program->identity, path.text))
        return false;
    *need = program_need_in(program, pid);
    return true;
}

/* Each process is answered afresh, and now finds its executable in the cache. */
static void screenings_end(struct supervisor *supervisor, uint64_t identity,
                           struct program_traits traits)
{
    program_cache_add(&supervisor->programs, identity, traits);
    for (size_t i = supervisor->screenings.count; i-- > 0;) {
        struct screening screening = supervisor->screenings.items[i];
        if (screening.identity != identity)
            continue;
        vector_remove(&supervisor->screenings, i, 1);
        events_release(supervisor, screening.pid);
    }
}

bool screenings_reap(struct supervisor *supervisor, pid_t pid, int status)
{
    vector_for_each (screening, &supervisor->screenings) {
        if (screening->worker.pid != pid)
            continue;
        struct program_traits traits = {0};
        recv(screening->worker.channel, &traits, sizeof traits, MSG_DONTWAIT);
        enum outcome outcome;
        struct error failure;
        if (!worker_finish(&screening->worker, status, &outcome, &failure))
            debug("run", "process %d is taken to need nothing: %s", screening->pid,
                  failure.message);
        screenings_end(supervisor, screening->identity, traits);
        return true;
    }
    return false;
}

void screenings_advance(struct supervisor *supervisor)
{
    vector_for_each (screening, &supervisor->screenings) {
        if (screening->worker.pid && clock_ms_until(screening->worker.deadline) == 0) {
            debug("run", "process %d is taken to need nothing: its file is slow", screening->pid);
            worker_abandon(&screening->worker, NULL);
            screenings_end(supervisor, screening->identity, (struct program_traits){0});
            return;
        }
    }
}
