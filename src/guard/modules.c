#include "guard/modules.h"

#include "cpu/native.h"
#include "guard/pool.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* C's allocators, and the forms of C++'s operator new. */
/* clang-format off */
#define ROUTED_FUNCTIONS(X)                                                                        \
    X(malloc) X(calloc) X(realloc) X(reallocarray) X(strdup) X(strndup)                            \
    X(memalign) X(posix_memalign) X(aligned_alloc) X(valloc)                                       \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t)                                        \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t)
/* clang-format on */

/* Each of those takes at most three arguments, all in registers. */
typedef uintptr_t any_function(uintptr_t, uintptr_t, uintptr_t);

static bool guarding;
static const char *selected;
static PER_THREAD bool call_is_selected;

#define DEFINE_STUB(name)                                                                          \
    static any_function *original_##name;                                                          \
    static uintptr_t stub_##name(uintptr_t a, uintptr_t b, uintptr_t c)                            \
    {                                                                                              \
        call_is_selected = true;                                                                   \
        return original_##name(a, b, c);                                                           \
    }
#define ROUTE(name) {#name, stub_##name, &original_##name},

ROUTED_FUNCTIONS(DEFINE_STUB)

static const struct route {
    const char *name;
    any_function *stub, **original;
} routes[] = {ROUTED_FUNCTIONS(ROUTE){0}};

/* The parts of a loaded module that say where its imports are. */
struct imports {
    uintptr_t bias;
    void *library; /* a handle in whose scope they are found, if not in the global one */
    const Elf64_Sym *symbols;
    const char *names;
    uintptr_t read_only_start, read_only_end;
};

bool modules_take_call(void)
{
    bool taken = !selected || call_is_selected;
    call_is_selected = false;
    return taken;
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

static void patch(const struct imports *imports, uintptr_t address, any_function *stub)
{
    void *page = (void *)page_of(address);
    bool read_only = address >= imports->read_only_start && address < imports->read_only_end;
    if (read_only && mprotect(page, sizeof stub, PROT_READ | PROT_WRITE) < 0)
        return;
    *(any_function **)address = stub;
    if (read_only)
        mprotect(page, sizeof stub, PROT_READ);
}

static void reroute(const struct imports *imports, const Elf64_Rela *relocations, size_t size)
{
    for (size_t i = 0; i < size / sizeof *relocations; i++) {
        uint64_t type = ELF64_R_TYPE(relocations[i].r_info);
        if (type != NATIVE_RELOCATION_JUMP_SLOT && type != NATIVE_RELOCATION_GLOB_DAT)
            continue;
        const char *name =
            imports->names + imports->symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        const struct route *route = routes;
        while (route->name && strcmp(route->name, name) != 0)
            route++;
        if (route->name && !*route->original)
            *route->original = dlsym(RTLD_DEFAULT, name) ?: dlsym(imports->library, name);
        if (route->name && *route->original)
            patch(imports, imports->bias + relocations[i].r_offset, route->stub);
    }
}

static int reroute_module(struct dl_phdr_info *module, __attribute__((unused)) size_t size,
                          void *library)
{
    if (!strstr(*module->dlpi_name ? module->dlpi_name : program_invocation_name, selected))
        return 0;

    struct imports imports = {.bias = module->dlpi_addr, .library = library};
    uintptr_t dynamic[DT_NUM] = {0}; /* glibc has turned these offsets into addresses */
    for (const Elf64_Phdr *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        uintptr_t start = module->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_GNU_RELRO) {
            imports.read_only_start = start;
            imports.read_only_end = page_of(start + header->p_memsz);
        }
        for (const Elf64_Dyn *entry = (void *)start; header->p_type == PT_DYNAMIC && entry->d_tag;
             entry++)
            if ((uint64_t)entry->d_tag < DT_NUM)
                dynamic[entry->d_tag] = entry->d_un.d_val;
    }
    imports.symbols = (void *)dynamic[DT_SYMTAB];
    imports.names = (void *)dynamic[DT_STRTAB];
    reroute(&imports, (void *)dynamic[DT_RELA], dynamic[DT_RELASZ]);
    reroute(&imports, (void *)dynamic[DT_JMPREL], dynamic[DT_PLTRELSZ]);
    return 0;
}

void modules_start(const char *name)
{
    guarding = true;
    if (!*name)
        return;
    selected = name;
    dl_iterate_phdr(reroute_module, RTLD_DEFAULT);
}

EXPORTED void *dlopen(const char *file, int mode)
{
    static typeof(dlopen) *next_dlopen;
    if (!next_dlopen)
        next_dlopen = dlsym(RTLD_NEXT, "dlopen");

    /* Julia asks for this, and its libraries would then bind to libc's malloc and free. */
    if (guarding)
        mode &= ~RTLD_DEEPBIND;
    if (selected && file && (strchr(file, '/') || strstr(file, selected))) {
        void *library = next_dlopen(file, mode);
        if (library) {
            dl_iterate_phdr(reroute_module, library);
            dlerror(); /* our lookups may have failed, but the caller's dlopen did not */
            return library;
        }
    }
    /* This must be a tail call: the loader searches the run path of the module that called it. */
    return next_dlopen(file, mode);
}
