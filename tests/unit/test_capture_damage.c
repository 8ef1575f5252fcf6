/*
 * Captures a real process again and again while its memory reads as damaged, to show that no walker
 * crashes or goes on for ever. It examines a child of its own; tests/runtimes/test_damage.py gives
 * it a process of each runtime instead:
 *
 *     test_capture_damage PID FIRST_SEED ROUNDS
 */
#include "unit.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/hash.h"
#include "capture/capture.h"
#include "target/live.h"
#include "target/proc.h"
#include "target/source.h"

enum { ROUND_SECONDS = 60, WORDS_PER_PAGE = TARGET_PAGE_SIZE / sizeof(uint64_t) };

struct held_thread {
    pid_t id;
    struct user_regs_struct registers;
};

static pid_t pid;
static uint64_t first_seed, rounds = 200, seed;
static VECTOR(struct held_thread) threads;
static bool (*read_intact)(struct target *target, uint64_t address, void *buffer, size_t size);

static uint64_t next_random(uint64_t *state)
{
    *state = hash_number(*state, seed);
    return *state >> 16;
}

/* Wrong values that are nearly right lead a walker further astray than noise does. */
static void damage_word(uint64_t *words, uint64_t page, uint64_t *random)
{
    size_t index = next_random(random) % WORDS_PER_PAGE,
           other = next_random(random) % WORDS_PER_PAGE;
    const uint64_t choices[] = {
        0,
        UINT64_MAX,
        INT32_MAX,
        *random,
        words[other],
        words[index] ^ UINT64_C(1) << other % 64,
        words[index] + sizeof *words,
        page + (index - other % 4) * sizeof *words, /* a list that leads back to itself */
    };
    words[index] = choices[next_random(random) % COUNT_OF(choices)];
}

/* The seed chooses how many pages are hit, and how hard. */
static bool read_damaged(struct target *target, uint64_t address, void *buffer, size_t size)
{
    uint64_t random = hash_number(HASH_START, address);
    if (!read_intact(target, address, buffer, size))
        return false;
    if (size != TARGET_PAGE_SIZE || next_random(&random) % (UINT64_C(1) << seed % 5) != 0)
        return true;
    uint64_t words[WORDS_PER_PAGE];
    memcpy(words, buffer, size);
    for (uint64_t hits = UINT64_C(1) << seed / 5 % 8; hits > 0; hits--)
        damage_word(words, address, &random);
    memcpy(buffer, words, size);
    return next_random(&random) % 64 != 0;
}

static void hold_threads(void)
{
    AUTO_ARENA struct arena scratch = {0};
    number_list ids = proc_list(&scratch, "/proc/%d/task", pid);
    vector_for_each (id, &ids) {
        struct held_thread thread = {.id = *id};
        if (ptrace(PTRACE_SEIZE, *id, 0, 0) == 0 && ptrace(PTRACE_INTERRUPT, *id, 0, 0) == 0 &&
            waitpid(*id, NULL, __WALL) == *id &&
            ptrace(PTRACE_GETREGS, *id, 0, &thread.registers) == 0)
            vector_append(NULL, &threads, thread);
    }
}

/* Naming the frames reads only files, so most rounds leave it out. */
static size_t count_frames(struct target *target, bool named)
{
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "live");
    live_begin_snapshot(target);
    AUTO_CAPTURE struct capture *capture =
        capture_prepare(target, report, &(struct capture_options){0});
    vector_for_each (thread, &threads)
        live_add_thread(target, thread->id, &thread->registers, (struct extra_registers){0});
    capture_snapshot(capture);
    size_t count = 0;
    vector_for_each (thread, &report->threads)
        count += thread->frames.count;
    if (named)
        capture_finish(capture);
    return count;
}

TEST(damaged_memory_is_read_safely)
{
    hold_threads();
    struct module_set *files = module_set_new(NULL);
    struct target *target = live_open(files, pid, pid, -1, -1, NULL);
    assert_non_null(target);
    size_t intact = count_frames(target, false), changed = 0;
    assert_true(intact > threads.count);

    read_intact = EXCHANGE(target->source->read, read_damaged);
    for (seed = first_seed; seed < first_seed + rounds; seed++) {
        alarm(ROUND_SECONDS);
        target->objects.count = 0; /* so that generated objects are read, and damaged, afresh */
        changed += count_frames(target, seed % 16 == 0) != intact;
    }
    print_message("%zu of %zu rounds changed the number of frames\n", changed, (size_t)rounds);
    assert_true(changed > 0);
    target_close(target);
    module_set_free(files);
    vector_free(&threads);
}

int main(int argc, char **argv)
{
    bool own_child = argc < 4;
    pid = own_child ? fork() : (pid_t)strtol(argv[1], NULL, 10);
    if (pid == 0)
        _exit((int)sleep(ROUND_SECONDS));
    if (!own_child) {
        first_seed = strtoull(argv[2], NULL, 10);
        rounds = strtoull(argv[3], NULL, 10);
    }

    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_memory_is_read_safely)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (own_child && pid > 0)
        kill(pid, SIGKILL);
    return failures;
}
