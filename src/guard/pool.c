#include "guard/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    ORDERS = 64,
    SITES = 4096,
    GROWTH = 4 << 20,
    /* Past half of the budget, blocks of a rare kind are guarded, and the others sampled. */
    RARE_FOR_A_SITE = 16,
    RARE_FOR_A_SIZE = 512,
    SAMPLE_ONE_IN = 64,
    /* A block costs microseconds, so after this many in all, busy sites are sampled too. */
    UNHURRIED_BLOCKS = 200000,
    BUSY_FOR_A_SITE = 2048,
    RESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
};

/* What pthread_atfork() is in glibc. musl lacks it, and has to load this library all the same. */
extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                             void *module) __attribute__((weak));

static struct guard_ledger *const ledger = (struct guard_ledger *)GUARD_BASE;

static struct {
    pthread_mutex_t mutex;
    uint64_t page; /* its size */
    uint64_t budget, live_bytes, freed_bytes;
    bool narrowed;
    uint32_t live_count, freed_count;
    uint32_t slot_count;
    uint64_t unused, unreserved;   /* from where on the pool has no slots yet, and no mapping */
    uint32_t oldest, newest;       /* of the quarantine */
    uint32_t spare[ORDERS];        /* by the logarithm of their pages */
    uint16_t live_of_size[ORDERS]; /* by the logarithm of the size */
    uint16_t live_of_site[SITES];
    uint64_t ever_of_site[SITES];
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER,
          .unused = GUARD_POOL,
          .unreserved = GUARD_POOL,
          .slot_count = 1};

/* Set while this thread has the mutex, so that a signal handler that allocates does not wait. */
static PER_THREAD volatile bool inside;
static PER_THREAD uint32_t thread_id;

static void lock(void)
{
    inside = true;
    pthread_mutex_lock(&pool.mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&pool.mutex);
    inside = false;
}

static void unlock_in_child(void)
{
    thread_id = 0;
    unlock();
}

static bool reserve(uint64_t address, size_t size, int protection)
{
    return mmap((void *)address, size, protection, RESERVED | MAP_FIXED_NOREPLACE, -1, 0) ==
           (void *)address;
}

bool pool_open(uint64_t budget, bool narrowed)
{
    if (!reserve(GUARD_BASE, sizeof *ledger, PROT_READ | PROT_WRITE))
        return false;
    pool.page = (uint64_t)getpagesize();
    pool.budget = budget;
    pool.narrowed = narrowed;
    ledger->magic = GUARD_MAGIC;
    return __register_atfork(lock, unlock, unlock_in_child, NULL) == 0;
}

static unsigned logarithm(uint64_t number)
{
    return number <= 1 ? 0 : 64 - (unsigned)__builtin_clzll(number - 1);
}

static uint64_t pages_for(uint64_t size)
{
    return (size + pool.page - 1) / pool.page;
}

static uint64_t guard_page_of(const struct guard_slot *slot)
{
    return slot->end - pool.page;
}

/* The first of the slot's pages that its block makes accessible. */
static uint64_t first_page_of(const struct guard_slot *slot)
{
    return (slot->address - GUARD_MARGIN) & -pool.page;
}

static void record_trace(struct guard_trace *trace, struct caller caller)
{
    thread_id = thread_id ?: (uint32_t)syscall(SYS_gettid);
    *trace = (struct guard_trace){caller.pc, caller.sp, caller.fp, thread_id, GUARD_TRACE_SIZE};

    /* A fiber's stack may end with this page, so the kernel reads what lies beyond it. */
    size_t in_page = pool.page - (caller.sp & (pool.page - 1));
    memcpy(trace->stack, (void *)caller.sp, MIN(in_page, GUARD_TRACE_SIZE));
    if (in_page < GUARD_TRACE_SIZE) {
        struct iovec to = {trace->stack + in_page, GUARD_TRACE_SIZE - in_page};
        struct iovec from = {(void *)(caller.sp + in_page), to.iov_len};
        if (syscall(SYS_process_vm_readv, thread_id, &to, 1L, &from, 1L, 0L) < 0)
            trace->size = (uint32_t)in_page;
    }
}

static bool worth_guarding(uint64_t size, uint64_t cost, unsigned site)
{
    if (ledger->finding) /* a crash handler that allocates must not reuse the slot in question */
        return false;
    if (pool.live_count == GUARD_MOST_LIVE || pool.live_bytes + cost > pool.budget)
        return false;

    bool sampled = ++pool.ever_of_site[site] % SAMPLE_ONE_IN == 0;
    bool busy = !pool.narrowed && ledger->guarded > UNHURRIED_BLOCKS &&
                pool.ever_of_site[site] > BUSY_FOR_A_SITE;
    bool roomy = pool.live_count < GUARD_MOST_LIVE / 2 && pool.live_bytes < pool.budget / 2;
    bool rare = pool.live_of_site[site] < RARE_FOR_A_SITE ||
                pool.live_of_size[logarithm(size)] < RARE_FOR_A_SIZE;
    return sampled || (!busy && (roomy || rare));
}

static void count_live(const struct guard_slot *slot, int change)
{
    pool.live_count += change;
    pool.live_bytes += change * (guard_page_of(slot) - first_page_of(slot));
    pool.live_of_site[slot->site] += change;
    pool.live_of_size[logarithm(slot->size)] += change;
}

/* The pool is mapped as it is needed, since the process may have a limit on its address space. */
static bool grow_to(uint64_t end)
{
    if (end <= pool.unreserved)
        return true;
    uint64_t size = end - pool.unreserved + GROWTH;
    int saved_errno = errno;
    bool grown = guard_pool_holds(end + GROWTH) && reserve(pool.unreserved, size, PROT_NONE);
    errno = saved_errno;
    if (grown)
        pool.unreserved += size;
    return grown;
}

static uint32_t take_slot(unsigned order)
{
    uint32_t index = pool.spare[order];
    if (index) {
        pool.spare[order] = ledger->slots[index].next;
        return index;
    }

    uint64_t start = pool.unused;
    uint64_t end = start + ((UINT64_C(1) << order) + 1) * pool.page;
    if (pool.slot_count == GUARD_MOST_SLOTS || !grow_to(end))
        return 0;
    index = pool.slot_count++;
    pool.unused = end;
    ledger->slots[index].start = start;
    ledger->slots[index].end = end;
    for (uint64_t grain = start; grain < end; grain += GUARD_GRAIN)
        ledger->slot_of_grain[(grain - GUARD_POOL) / GUARD_GRAIN] = index;
    return index;
}

static void release_oldest(void)
{
    uint32_t index = pool.oldest;
    struct guard_slot *slot = &ledger->slots[index];
    uint32_t *spare = &pool.spare[logarithm(pages_for(guard_page_of(slot) - slot->start))];
    pool.oldest = slot->next;
    pool.freed_count--;
    pool.freed_bytes -= slot->end - slot->start;
    slot->next = *spare;
    *spare = index;
}

static void quarantine(struct guard_slot *slot)
{
    uint32_t index = (uint32_t)(slot - ledger->slots);
    lock();
    count_live(slot, -1);
    if (pool.freed_count++ > 0)
        ledger->slots[pool.newest].next = index;
    else
        pool.oldest = index;
    pool.newest = index;
    pool.freed_bytes += slot->end - slot->start;
    while (pool.freed_count > GUARD_MOST_FREED || pool.freed_bytes > 2 * pool.budget)
        release_oldest();
    unlock();
}

static struct guard_slot *claim_slot(size_t size, size_t alignment, unsigned site)
{
    uint64_t pages = pages_for(GUARD_MARGIN + size + alignment);
    lock();
    uint32_t index =
        worth_guarding(size, pages * pool.page, site) ? take_slot(logarithm(pages)) : 0;
    struct guard_slot *slot = index ? &ledger->slots[index] : NULL;
    if (slot) {
        slot->size = size;
        slot->address = (guard_page_of(slot) - (size ?: 1)) & -alignment;
        slot->site = (uint16_t)site;
        count_live(slot, +1);
        ledger->guarded++;
    } else {
        ledger->passed_over++;
    }
    unlock();
    return slot;
}

/* A hash of who asks and for roughly how much. */
static unsigned site_of(struct caller caller, size_t size)
{
    return (caller.pc * 31 + logarithm(size)) % SITES;
}

void *pool_allocate(size_t size, size_t alignment, struct caller caller)
{
    if (inside || size > pool.budget || alignment > pool.budget)
        return NULL;
    struct guard_slot *slot = claim_slot(size, alignment, site_of(caller, size));
    if (!slot)
        return NULL;

    int saved_errno = errno;
    char *block = (char *)slot->address;
    slot->live = mprotect((void *)first_page_of(slot), guard_page_of(slot) - first_page_of(slot),
                          PROT_READ | PROT_WRITE) == 0;
    if (slot->live) {
        memset(block - GUARD_MARGIN, GUARD_FILLER, GUARD_MARGIN);
        memset(block + size, GUARD_FILLER, guard_page_of(slot) - slot->address - size);
        record_trace(&slot->allocated, caller);
    } else {
        block = NULL; /* the process has run out of mappings */
        quarantine(slot);
    }
    errno = saved_errno;
    return block;
}

static _Noreturn void give_up(enum guard_finding finding, uint64_t address)
{
    ledger->finding = finding;
    ledger->address = address;
    abort();
}

static void check_filler(uint64_t start, uint64_t end)
{
    for (uint64_t address = start; address < end; address++)
        if (*(uint8_t *)address != GUARD_FILLER)
            give_up(GUARD_FILLER_DAMAGED, address);
}

static struct guard_slot *checked_slot(void *block)
{
    uint64_t address = (uintptr_t)block;
    struct guard_slot *slot =
        &ledger->slots[ledger->slot_of_grain[(address - GUARD_POOL) / GUARD_GRAIN]];
    if (address != slot->address)
        give_up(GUARD_INVALID_FREE, address);
    if (!slot->live)
        give_up(GUARD_DOUBLE_FREE, address);
    check_filler(address + slot->size, guard_page_of(slot));
    check_filler(address - GUARD_MARGIN, address);
    return slot;
}

size_t pool_block_size(void *block)
{
    return checked_slot(block)->size;
}

void pool_free(void *block, struct caller caller)
{
    struct guard_slot *slot = checked_slot(block);
    if (inside)
        return;
    if (!__atomic_exchange_n(&slot->live, false, __ATOMIC_ACQ_REL))
        give_up(GUARD_DOUBLE_FREE, slot->address);

    /* A fresh mapping drops the pages and protects them in one call. */
    int saved_errno = errno;
    record_trace(&slot->freed, caller);
    bool dropped = mmap((void *)first_page_of(slot), guard_page_of(slot) - first_page_of(slot),
                        PROT_NONE, RESERVED | MAP_FIXED, -1, 0) != MAP_FAILED;
    if (dropped)
        quarantine(slot);
    errno = saved_errno;
}
