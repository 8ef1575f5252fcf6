#include "supervise/run/aside.h"

#include "base/cstring.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "supervise/census.h"
#include "supervise/identity.h"
#include "supervise/ptrace/machine.h"
#include "target/source.h"

#include <gelf.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

/* The whole tree waits while a table is read. */
enum { SYMBOL_LIMIT = 500000 };

static bool symbols_use_ptrace(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && i < SYMBOL_LIMIT && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        /* Libraries refer weakly to a sanitizer, to find out whether there is one. */
        bool optional = symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) == STB_WEAK;
        if (name && !optional && string_is_any(name, "ptrace", "__asan_init", "__lsan_init"))
            return true;
    }
    return false;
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

static bool file_uses_ptrace(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path);
    elf_version(EV_CURRENT);
    Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    bool found = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         !found && (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB)
            found = symbols_use_ptrace(elf, section, &header);
        else if (header.sh_type == SHT_DYNAMIC)
            found = needs_sanitizer(elf, section, &header);
    }
    elf_end(elf);
    return found;
}

static bool program_uses_ptrace(struct aside_cache *cache, const char *path,
                                const struct stat *file)
{
    const uint64_t key[] = {file->st_dev, file->st_ino, (uint64_t)file->st_ctim.tv_sec,
                            (uint64_t)file->st_ctim.tv_nsec};
    uint64_t identity = hash_slice(HASH_START, (struct slice){(const char *)key, sizeof key});
    struct aside_entry *entry = &cache->entries[identity % COUNT_OF(cache->entries)];
    if (entry->identity != identity)
        *entry = (struct aside_entry){identity, file_uses_ptrace(path)};
    return entry->uses_ptrace;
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

static bool would_lose_privileges(pid_t pid, const char *path, const struct stat *file)
{
    if (identity_can_trace_anyone())
        return false;
    bool sets_user = file->st_mode & S_ISUID;
    bool sets_group = (file->st_mode & S_ISGID) && (file->st_mode & S_IXGRP);
    bool has_capabilities = getxattr(path, "security.capability", NULL, 0) > 0;
    struct proc_status status;
    struct statvfs mount;
    if (!(sets_user || sets_group || has_capabilities) || !proc_read_status(pid, &status) ||
        status.no_new_privileges || statvfs(path, &mount) < 0 || (mount.f_flag & ST_NOSUID))
        return false;
    return (sets_user && status.effective_uid != file->st_uid) ||
           (sets_group && status.effective_gid != file->st_gid) ||
           (has_capabilities && !status.permitted_capabilities);
}

/* The kernel decided at the exec, which is over. Only another, with no tracer, grants them. */
static bool regain_privileges(pid_t pid, const char *path)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice auxv = proc_read(&scratch, pid, "auxv");
    uint64_t name = auxv_value(cursor_over(auxv.data, auxv.size), AT_EXECFN);
    if (name && machine_repeat_exec(pid, name))
        return true;
    complain("%s runs without its privileges, since it is traced. Start it outside inquest",
             file_read_link(&scratch, AT_FDCWD, path) ?: path);
    return false;
}

/*
 * The tree may hold the server of a FUSE mount, as an AppImage does. That would wait for the
 * supervisor while the supervisor waited for the file.
 */
static bool is_safe_to_read(pid_t pid, const char *path)
{
    struct statx file, root;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, 0, &file) < 0)
        return false;
    if (file.stx_dev_major != 0 ||
        (statx(AT_FDCWD, "/", AT_STATX_DONT_SYNC, 0, &root) == 0 && root.stx_dev_major == 0 &&
         root.stx_dev_minor == file.stx_dev_minor))
        return true;

    /* "36 35 0:52 / /tmp/.mount_app ro,nosuid - fuse.app app ro" */
    AUTO_ARENA struct arena scratch = {0};
    const char *device = arena_format(&scratch, " 0:%u /", file.stx_dev_minor);
    struct slice mount =
        slice_before(slice_after(proc_read(&scratch, pid, "mountinfo"), device), "\n");
    return !slice_contains(mount, " - fuse");
}

bool aside_is_needed(struct aside_cache *cache, pid_t pid)
{
    AUTO_IDENTITY bool borrowed = identity_borrow(pid);
    struct proc_path path = proc_path(pid, "exe");
    struct stat file;
    if (!is_safe_to_read(pid, path.text) || stat(path.text, &file) < 0)
        return false;
    if (would_lose_privileges(pid, path.text, &file))
        return regain_privileges(pid, path.text);
    return program_uses_ptrace(cache, path.text, &file) || preloads_sanitizer(pid);
}

/* As execvp() will. */
static const char *find_program(struct arena *arena, const char *command)
{
    if (strchr(command, '/'))
        return command;
    struct slice folders = slice_of(getenv("PATH") ?: "/bin:/usr/bin");
    for (struct slice folder; slice_take_field(&folders, ':', &folder);) {
        const char *path = arena_format(arena, "%.*s%s%s", SLICE_ARGUMENTS(folder),
                                        folder.size ? "/" : "", command);
        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

bool aside_is_needed_for(const char *command)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path = find_program(&scratch, command);
    struct stat file;
    return path && stat(path, &file) == 0 && would_lose_privileges(getpid(), path, &file);
}
