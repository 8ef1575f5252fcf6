/* Crashes in a callback from code that it generated, and tells of that code in several ways. */
#include <elf.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

/* push rbp; mov rbp, rsp; call rdi; pop rbp; ret */
static const uint8_t with_frame_pointer[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
/* push 0; push 0; push 0; call rdi; add rsp, 24; ret */
static const uint8_t without_frame_pointer[] = {0x6a, 0,    0x6a, 0,    0x6a, 0,   0xff,
                                                0xd7, 0x48, 0x83, 0xc4, 0x18, 0xc3};

struct jit_code_entry {
    struct jit_code_entry *next, *previous;
    const void *image;
    uint64_t size;
};

struct {
    uint32_t version, action;
    struct jit_code_entry *relevant, *first;
} __jit_debug_descriptor = {.version = 1};

static FRAME void callback(void)
{
    *(volatile int *)8 = 1;
}

static void *generate(const uint8_t *code, size_t size)
{
    return memcpy(
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
        code, size);
}

static FRAME void enter(void *code)
{
    ((void (*)(void (*)(void)))code)(callback);
}

static FRAME void framed(void)
{
    enter(generate(with_frame_pointer, sizeof with_frame_pointer));
}

static FRAME void frameless(void)
{
    enter(generate(without_frame_pointer, sizeof without_frame_pointer));
}

static FRAME void perf_map(void)
{
    char path[64];
    void *code = generate(with_frame_pointer, sizeof with_frame_pointer);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 8 replaced\n%lx 8 JS:*render /app/view.js:12:5\n", (long)code, (long)code);
    fclose(map);
    enter(code);
}

static FRAME void gdb_interface(void)
{
    static struct object {
        Elf64_Ehdr header;
        Elf64_Shdr sections[4];
        Elf64_Sym symbols[2];
        char names[48];
    } object;
    static struct jit_code_entry entry = {.image = &object, .size = sizeof object};
    void *code = generate(with_frame_pointer, sizeof with_frame_pointer);
    object = (struct object){
        .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_REL,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct object, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 4,
                   .e_shstrndx = 3},
        .sections[1] = {.sh_name = 1,
                        .sh_type = SHT_NOBITS,
                        .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                        .sh_addr = (uintptr_t)code,
                        .sh_size = sizeof with_frame_pointer},
        .sections[2] = {.sh_name = 7,
                        .sh_type = SHT_SYMTAB,
                        .sh_offset = offsetof(struct object, symbols),
                        .sh_size = sizeof object.symbols,
                        .sh_link = 3,
                        .sh_info = 1,
                        .sh_entsize = sizeof(Elf64_Sym)},
        .sections[3] = {.sh_name = 15,
                        .sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct object, names),
                        .sh_size = sizeof object.names},
        .symbols[1] = {.st_name = 23,
                       .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                       .st_shndx = 1,
                       .st_size = sizeof with_frame_pointer},
        .names = "\0.text\0.symtab\0.strtab\0compiled_query",
    };
    __jit_debug_descriptor.first = &entry;
    enter(code);
}

PLAY(SCENARIO(framed), SCENARIO(frameless), SCENARIO(perf_map), SCENARIO(gdb_interface))
