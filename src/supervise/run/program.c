#include "supervise/run/program.h"

#include "base/cstring.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/search_path.h"
#include "supervise/identity.h"

#include <gelf.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

enum { CACHE_LIMIT = 4096 };

bool program_identify(const char *path, struct program *program)
{
    struct statx file;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) < 0)
        return false;
    const uint64_t key[] = {file.stx_dev_major,
                            file.stx_dev_minor,
                            file.stx_ino,
                            file.stx_size,
                            (uint64_t)file.stx_ctime.tv_sec,
                            file.stx_ctime.tv_nsec};
    *program = (struct program){
        .identity = hash_slice(HASH_START, (struct slice){(const char *)key, sizeof key}),
        .mode = file.stx_mode,
        .owner = file.stx_uid,
        .group = file.stx_gid,
    };
    return true;
}

static void read_symbols(Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                         struct program_traits *traits)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        /* Libraries refer weakly to a sanitizer, to find out whether there is one. */
        bool optional = symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) == STB_WEAK;
        traits->uses_ptrace |= !optional && string_equals(name, "ptrace");
        traits->checks_leaks |=
            !optional && name && string_is_any(name, "__asan_init", "__lsan_init");
    }
}

static bool is_sanitizer_library(struct slice names)
{
    return slice_contains_any(names, WORDS("libasan", "liblsan", "libclang_rt.asan"));
}

static bool needs_sanitizer(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_NEEDED &&
            is_sanitizer_library(slice_of(elf_strptr(elf, header->sh_link, entry.d_un.d_val))))
            return true;
    return false;
}

static uint64_t find_unwinder_slot(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *data = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    if (!data || !symbols || !gelf_getshdr(table, &table_header))
        return 0;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(data, i, &relocation); i++)
        if (GELF_R_SYM(relocation.r_info) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) &&
            string_equals(elf_strptr(elf, table_header.sh_link, symbol.st_name),
                          "_Unwind_RaiseException"))
            return relocation.r_offset;
    return 0;
}

/* Stripping leaves the name of the variable that Rust's panic hook reads. */
static bool has_rust_library(Elf *elf)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && slice_contains((struct slice){bytes, size}, "RUST_BACKTRACE");
}

static void read_sections(Elf *elf, struct program_traits *traits)
{
    uint64_t slot = 0;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB)
            read_symbols(elf, section, &header, traits);
        else if (header.sh_type == SHT_DYNAMIC)
            traits->checks_leaks |= needs_sanitizer(elf, section, &header);
        else if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            slot = slot ?: find_unwinder_slot(elf, section, &header);
    }
    GElf_Ehdr file;
    if (slot && gelf_getehdr(elf, &file) && has_rust_library(elf))
        traits->unwinder_slot = slot - file.e_entry;
}

struct program_traits program_read_traits(const char *path)
{
    struct statvfs mount;
    struct program_traits traits = {
        .has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0,
        .mounted_nosuid = statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID),
    };
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
    elf_version(EV_CURRENT);
    Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    read_sections(elf, &traits);
    elf_end(elf);
    return traits;
}

bool program_cache_find(const struct program_cache *cache, struct program *program)
{
    const struct map_entry *entry = map_find(&cache->traits, program->identity);
    if (entry)
        program->traits = *(const struct program_traits *)entry->pointer;
    return entry;
}

void program_cache_add(struct program_cache *cache, uint64_t identity, struct program_traits traits)
{
    if (cache->traits.count == CACHE_LIMIT)
        program_cache_free(cache);
    struct map_entry *entry = map_insert(&cache->traits, identity, NULL);
    entry->pointer = entry->pointer ?: heap_new(struct program_traits);
    *(struct program_traits *)entry->pointer = traits;
}

void program_cache_free(struct program_cache *cache)
{
    map_for_each (entry, &cache->traits)
        free(entry->pointer);
    map_free(&cache->traits);
}

/* This is how an interpreter is run with an extension that was built for AddressSanitizer. */
static bool preloads_sanitizer(pid_t pid)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice rest = proc_read(&scratch, pid, "environ");
    for (struct slice variable; slice_take_field(&rest, '\0', &variable);)
        if (slice_skip(&variable, "LD_PRELOAD="))
            return is_sanitizer_library(variable);
    return false;
}

bool program_checks_leaks(const struct program *program, pid_t pid)
{
    return program->traits.checks_leaks || preloads_sanitizer(pid);
}

static bool would_lose_privileges(const struct program *program, pid_t pid)
{
    bool sets_user = program->mode & S_ISUID;
    bool sets_group = (program->mode & S_ISGID) && (program->mode & S_IXGRP);
    bool has_capabilities = program->traits.has_capabilities;
    struct proc_status status;
    if (!(sets_user || sets_group || has_capabilities) || program->traits.mounted_nosuid ||
        identity_can_trace_anyone() || !proc_read_status(pid, &status) || status.no_new_privileges)
        return false;
    return (sets_user && status.effective_uid != program->owner) ||
           (sets_group && status.effective_gid != program->group) ||
           (has_capabilities && !status.permitted_capabilities);
}

enum program_need program_need_in(const struct program *program, pid_t pid)
{
    if (would_lose_privileges(program, pid))
        return PROGRAM_NEEDS_PRIVILEGES;
    if (program->traits.uses_ptrace || program_checks_leaks(program, pid))
        return PROGRAM_MAY_NEED_PTRACE;
    return PROGRAM_NEEDS_NOTHING;
}

enum program_need program_need_of_command(struct program_cache *cache, const char *command)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path = search_path_find(&scratch, command);
    struct program program;
    if (!path || !program_identify(path, &program))
        return PROGRAM_NEEDS_NOTHING;
    program.traits = program_read_traits(path);
    program_cache_add(cache, program.identity, program.traits);
    return program_need_in(&program, getpid());
}
