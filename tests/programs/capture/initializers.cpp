// Usage: initializers SCENE. Threads that wait for an initializer, a hook or a process.
#include "scenario.h"

#include <atomic>
#include <condition_variable>
#include <dlfcn.h>
#include <mutex>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

static std::mutex registry;
static pthread_once_t tables, other_tables;
static std::atomic<int> begun;
static std::atomic<bool> locked;

static void start(const char *name, void (*function)())
{
    std::thread([=] {
        pthread_setname_np(pthread_self(), name);
        function();
    }).detach();
}

static void rest()
{
    puts("ready");
    fflush(stdout);
    sleep(3600);
}

FRAME static void need_registry()
{
    while (!locked)
        usleep(1000);
    begun++;
    registry.lock();
}

FRAME static void take_long()
{
    begun++;
    sleep(3600);
}

static void lock_and_await(int initializers)
{
    registry.lock();
    locked = true;
    while (begun < initializers)
        usleep(1000);
}

struct Settings {
    FRAME explicit Settings(void (*load)())
    {
        load();
    }
};

__attribute__((always_inline)) static inline void use_settings(void (*load)())
{
    static Settings settings(load);
}

static void once_cycle()
{
    start("first", [] { pthread_once(&tables, need_registry); });
    start("second", [] {
        lock_and_await(1);
        pthread_once(&tables, need_registry);
    });
    rest();
}

// The thread that needs the lock is inside another pthread_once than the awaited one.
static void slow_once()
{
    start("bystander", [] { pthread_once(&other_tables, need_registry); });
    start("first", [] { pthread_once(&tables, take_long); });
    start("second", [] {
        lock_and_await(2);
        pthread_once(&tables, take_long);
    });
    rest();
}

static void static_cycle()
{
    start("first", [] { use_settings(need_registry); });
    start("second", [] {
        lock_and_await(1);
        use_settings(need_registry);
    });
    rest();
}

// The thread that needs the lock has yet to reach the variable.
static void slow_static()
{
    start("bystander", [] {
        need_registry();
        use_settings(take_long);
    });
    start("first", [] { use_settings(take_long); });
    start("second", [] {
        lock_and_await(2);
        use_settings(take_long);
    });
    rest();
}

static void load_plugin()
{
    pthread_setname_np(pthread_self(), "main");
    dlopen("./libplugin.so", RTLD_NOW);
}

static void exit_hook()
{
    atexit([] {
        std::unique_lock<std::mutex> lock(registry);
        puts("ready");
        fflush(stdout);
        std::condition_variable().wait(lock, [] { return false; });
    });
}

static struct Shared {
    pthread_mutex_t mutexes[2];
    std::atomic<int> holders;
} * shared;

static void take_both(int own, bool other)
{
    pthread_mutex_lock(&shared->mutexes[own]);
    for (shared->holders++; shared->holders < 2;)
        usleep(1000);
    if (other)
        pthread_mutex_lock(&shared->mutexes[!own]);
    sleep(3600);
}

static void share_mutexes(void (*child)())
{
    shared = static_cast<Shared *>(
        mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    for (auto &mutex : shared->mutexes)
        pthread_mutex_init(&mutex, &attributes);
    if (fork() == 0)
        start("child", child);
    else
        start("parent", [] { take_both(0, true); });
    rest();
}

static void shared_cycle()
{
    share_mutexes([] { take_both(1, true); });
}

static void shared_queue()
{
    share_mutexes([] { take_both(1, false); });
}

PLAY(SCENARIO(shared_cycle), SCENARIO(shared_queue), SCENARIO(once_cycle), SCENARIO(slow_once),
     SCENARIO(static_cycle), SCENARIO(slow_static), SCENARIO(load_plugin), SCENARIO(exit_hook))
