#include "cli/guard_options.h"

#include "base/file.h"
#include "base/memory.h"
#include "guard/ledger.h"

#include <inttypes.h>
#include <sys/mman.h>

/* The linker's names for the bytes of the library. */
extern const char _binary_libguard_so_start[], _binary_libguard_so_end[];

#define USUAL_BUDGET (512 * MIB)

static bool wanted;
static const char *sizes, *module;
static uint64_t budget = USUAL_BUDGET;

static int library = -1;
static char *settings; /* the value of the command's variable */

const struct option_group guard_options = {
    .title = "Heap corruption",
    .from_environment = true,
    .options =
        (const struct command_option[]){
            {"guard-heap", OPTION_FLAG, &wanted, NULL,
             "Catch an overrun, a use after free or a double free as it happens. This loads a "
             "small library into the command."},
            {"guard-size", OPTION_TEXT, &sizes, "MIN-MAX",
             "Guard only blocks of these sizes: 96000, 1K-4K or 64K-."},
            {"guard-module", OPTION_TEXT, &module, "NAME",
             "Guard only what the modules with this in their path allocate themselves."},
            {"guard-budget", OPTION_SIZE, &budget, "SIZE",
             "The memory that guarded blocks may take in each process. The default is 512M."},
            {0},
        },
};

static bool parse_sizes(struct slice text, uint64_t *smallest, uint64_t *largest)
{
    struct slice low = text;
    slice_take_until(&text, "-", &low);
    return (low.size == 0 || option_parse_size(low, smallest)) &&
           (text.size == 0 || option_parse_size(text, largest)) && *smallest <= *largest;
}

/* The command reaches the library through the supervisor's descriptor, so no disk is needed. */
static bool offer_library(struct error *error)
{
    library = memfd_create("inquest-guard", MFD_CLOEXEC);
    if (library < 0 ||
        !file_write_all(library, slice_between(_binary_libguard_so_start, _binary_libguard_so_end)))
        return error_set_errno(error, "cannot prepare the library for --guard-heap");
    return access("/proc/self", F_OK) == 0 || error_set_errno(error, "--guard-heap needs /proc");
}

bool guard_open(struct error *error)
{
    if (!wanted && !sizes && !module && budget == USUAL_BUDGET)
        return true;

    uint64_t smallest = 0;
    uint64_t largest = INT64_MAX;
    if (!parse_sizes(slice_of(sizes), &smallest, &largest))
        return error_set(error, "--guard-size needs a size or a range such as 1K-4K, not '%s'",
                         sizes);
    settings = xasprintf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %s", smallest, largest, budget,
                         module ?: "");
    return offer_library(error);
}

void guard_prepare_command(const char *supervisor_folder)
{
    if (library < 0)
        return;
    const char *others = getenv("LD_PRELOAD");
    AUTO_FREE char *preload =
        xasprintf("%s/fd/%d%s%s", supervisor_folder, library, others ? ":" : "", others ?: "");
    setenv("LD_PRELOAD", preload, true);
    setenv(GUARD_SETTINGS_VARIABLE, settings, true);
}

/* Not at the death: Julia turns a write to a protected page into an exception, and lives on. */
bool guard_wants_fault(UNUSED pid_t pid, const struct target_signal *fault)
{
    return library >= 0 && fault->info.si_signo == SIGSEGV && fault->info.si_code == SEGV_ACCERR &&
           guard_pool_holds((uintptr_t)fault->info.si_addr);
}
