#include "logs/parse/platform.h"

/* A log gives its platform away within its first paths, if at all. */
enum { PATHS_TRIED = 200, SPELLING_LIMIT = 10 };

struct spellings {
    const char *name;
    const char *words[SPELLING_LIMIT];
};

/* In each table the first row that fits wins, so a name comes before those that it contains. */
static const struct spellings systems[] = {
    {"linux", {"linux"}},
    {"ios", {"iphone os", "ipados"}},
    {"macos", {"darwin", "mac os", "macos", "osx"}},
    {"windows", {"windows", "mingw", "mswin", "cygwin"}},
    {"solaris", {"solaris", "sunos"}},
    {"freebsd", {"freebsd"}},
    {"openbsd", {"openbsd"}},
    {"netbsd", {"netbsd"}},
    {"aix", {"aix"}},
    {"zos", {"z/os"}},
    {"hpux", {"hp-ux", "hpux"}},
};

static const struct spellings processors[] = {
    {"x86_64", {"x86_64", "x86-64", "amd64", "x64"}},
    {"aarch64", {"aarch64", "arm64", "arm-64"}},
    {"ppc64le", {"ppc64le", "powerpc64le"}},
    {"ppc64", {"ppc64", "powerpc64", "ppc-64"}},
    {"ppc", {"ppc", "powerpc"}},
    {"s390x", {"s390x", "s390"}},
    {"sparc", {"sparc"}},
    {"riscv64", {"riscv64"}},
    {"loongarch64", {"loongarch64"}},
    {"ia64", {"ia64"}},
    {"x86", {"x86", "i386", "i486", "i586", "i686", "80386", "windows 32"}},
    {"arm", {"aarch32", "arm"}},
};

static const struct spellings systems_by_path[] = {
    {"windows", {".dll", ".exe", ":\\"}},
    {"macos", {".dylib", ".framework/", "/opt/homebrew/", "-darwin", "/Library/"}},
    {"linux", {"linux", "libc.so.6", "libpthread.so.0", "ld-musl", "/libc-2.", "/lib64/"}},
};

static const struct spellings processors_by_path[] = {
    {"x86_64", {"x86_64-", "-x86_64", "-x86-64.so", ".x64.", "/amd64/", "sysv/linux/x86_64/"}},
    {"aarch64", {"aarch64-", "-aarch64", ".aarch64.", "/aarch64/"}},
    {"ppc64le", {"powerpc64le-"}},
    {"s390x", {"s390x-"}},
    {"x86", {"i386-linux", "/i386/", "/i686/"}},
    {"arm", {"arm-linux-"}},
};

static const struct spellings processors_by_register[] = {
    {"x86_64", {"rip", "rax", "rsp"}},
    {"x86", {"eip", "eax", "esp"}},
    {"aarch64", {"x28", "x0"}},
};

static const char *find_name(const struct spellings *table, size_t count, struct slice text)
{
    for (const struct spellings *row = table; row < table + count; row++)
        for (const char *const *word = row->words; *word; word++)
            if (slice_contains_ignoring_case(text, *word))
                return row->name;
    return NULL;
}

void platform_read(struct report *report, struct slice text)
{
    struct process *process = &report->process;
    process->os = process->os ?: find_name(systems, COUNT_OF(systems), text);
    process->arch = process->arch ?: find_name(processors, COUNT_OF(processors), text);
}

void platform_read_processor(struct report *report, struct slice text)
{
    report->process.arch =
        find_name(processors, COUNT_OF(processors), text) ?: report->process.arch;
}

static void infer_from_path(struct process *process, const char *path)
{
    if (!path)
        return;
    array_for_each (row, systems_by_path)
        if (!process->os && slice_contains_any(slice_of(path), row->words))
            process->os = row->name;
    array_for_each (row, processors_by_path)
        if (!process->arch && slice_contains_any(slice_of(path), row->words))
            process->arch = row->name;
}

static void infer_from_registers(struct process *process, const struct thread *thread)
{
    array_for_each (row, processors_by_register)
        vector_for_each (value, &thread->registers)
            if (!process->arch && slice_is_any(slice_of(value->name), row->words))
                process->arch = row->name;
}

void platform_infer(struct report *report)
{
    struct process *process = &report->process;
    vector_for_each (thread, &report->threads)
        infer_from_registers(process, thread);
    for (size_t i = 0; i < MIN(report->modules.count, PATHS_TRIED); i++)
        infer_from_path(process, report->modules.items[i].path);

    size_t tried = 0;
    vector_for_each (thread, &report->threads) {
        vector_for_each (frame, &thread->frames) {
            if ((process->os && process->arch) || ++tried > PATHS_TRIED)
                return;
            infer_from_path(process, frame->module);
            infer_from_path(process, frame->file);
        }
    }
}
