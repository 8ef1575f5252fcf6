#include "cli/guard_options.h"

#include "base/cstring.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/search_path.h"
#include "cpu/native.h"
#include "guard/ledger.h"
#include "symbols/elf/elf_file.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The linker's names for the bytes of the library. */
extern const char _binary_libguard_so_start[], _binary_libguard_so_end[];

#define USUAL_BUDGET (512 * MIB)
#define UNSET UINT64_MAX

static bool wanted;
static const char *sizes, *module;
static uint64_t budget = UNSET;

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
    struct slice bytes = slice_between(_binary_libguard_so_start, _binary_libguard_so_end);
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < bytes.size)
        return error_set(error, "the library for --guard-heap is larger than `ulimit -f` allows");
    if (access("/proc/self", F_OK) < 0)
        return error_set_errno(error, "--guard-heap needs /proc");
    AUTO_CLOSE int file = memfd_create("inquest-guard", MFD_CLOEXEC);
    if (file < 0 || !file_write_all(file, bytes))
        return error_set_errno(error, "cannot prepare the library for --guard-heap");
    library = TAKE_FD(file);
    return true;
}

static bool has_interpreter(const struct elf_file *program)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(program->elf, i, &header); i++)
        if (header.p_type == PT_INTERP)
            return true;
    return false;
}

/* Why the library would not be loaded into this program, and so could not speak for itself. */
static const char *find_obstacle(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
    AUTO_ELF_FILE struct elf_file *program = fd < 0 ? NULL : elf_file_map(fd, path, NULL);
    struct stat status;
    if (!program || fstat(fd, &status) < 0)
        return NULL;
    if (program->header.e_machine != NATIVE_ELF_MACHINE)
        return "it is for another processor";
    if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
        return "it is setuid or setgid";
    /* The dynamic loader has none either, and can be given a program to run. */
    if (!has_interpreter(program) && !string_starts_with(path_basename(path), "ld-"))
        return "it is linked statically";
    return NULL;
}

static void warn_if_out_of_reach(const char *command)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path = search_path_find(&scratch, command);
    const char *obstacle = path ? find_obstacle(path) : NULL;
    if (obstacle)
        complain("the heap of %s is not guarded: %s", path_basename(path), obstacle);
}

bool guard_open(const char *command, struct error *error)
{
    if (!wanted && !sizes && !module && budget == UNSET)
        return true;
    if (budget == UNSET)
        budget = USUAL_BUDGET;

    uint64_t smallest = 0;
    uint64_t largest = INT64_MAX;
    if (!parse_sizes(slice_of(sizes), &smallest, &largest))
        return error_set(error, "--guard-size needs a size or a range such as 1K-4K, not '%s'",
                         sizes);
    settings = xasprintf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %s", smallest, largest, budget,
                         module ?: "");
    warn_if_out_of_reach(command);
    if (!offer_library(error))
        complain("%s; the command runs unguarded", error->message);
    return true;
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
    /* The library asks for this too, but a program may have default options of its own. */
    AUTO_FREE char *sanitizer =
        xasprintf("verify_asan_link_order=0:%s", getenv("ASAN_OPTIONS") ?: "");
    setenv("ASAN_OPTIONS", sanitizer, true);
}

/* Not at the death: Julia turns a write to a protected page into an exception, and lives on. */
bool guard_wants_fault(UNUSED pid_t pid, const struct target_signal *fault)
{
    return library >= 0 && fault->info.si_signo == SIGSEGV && fault->info.si_code == SEGV_ACCERR &&
           guard_pool_holds((uintptr_t)fault->info.si_addr);
}
