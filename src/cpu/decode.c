#include "cpu/decode.h"

#include "base/library.h"

#include <pthread.h>
#include <stdio.h>

/* Merely loading it takes 3 MB, which a supervisor that sees no crash should not pay. */
#define CAPSTONE_FUNCTIONS(X)                                                                      \
    X(cs_version) X(cs_open) X(cs_option) X(cs_disasm_iter) X(cs_regs_access)
DEFINE_REQUIRED_LIBRARY(capstone, "libcapstone.so." STRINGIFY(CS_API_MAJOR), CAPSTONE_FUNCTIONS)

/* Capstone sorts its tables on first use, with no lock of its own. */
static pthread_mutex_t capstone_lock = PTHREAD_MUTEX_INITIALIZER;

/* A handle takes longer to open than an instruction to decode, so each is kept. */
static csh handles[CS_ARCH_MAX];
static _Thread_local csh last_handle;

/* Why Capstone could not be used; empty until that is tried. */
static struct error problem;

/* Its structures and the numbers of its registers change from one release to the next. */
static bool load(void)
{
    int major, minor;
    if (*problem.message || !capstone_load(&problem))
        return false;
    capstone.cs_version(&major, &minor);
    return (major == CS_API_MAJOR && minor == CS_API_MINOR) ||
           error_set(&problem, "this needs Capstone %d.%d, and the one here is %d.%d", CS_API_MAJOR,
                     CS_API_MINOR, major, minor);
}

const char *decode_problem(void)
{
    pthread_mutex_lock(&capstone_lock);
    const char *message = *problem.message ? problem.message : NULL;
    pthread_mutex_unlock(&capstone_lock);
    return message;
}

static bool disassemble(cs_arch arch, cs_mode mode, const uint8_t *code, size_t size, uint64_t pc,
                        cs_insn *decoded)
{
    if (!handles[arch]) {
        if (!load() || capstone.cs_open(arch, mode, &handles[arch]) != CS_ERR_OK)
            return false;
        capstone.cs_option(handles[arch], CS_OPT_DETAIL, CS_OPT_ON);
    }
    last_handle = handles[arch];
    return capstone.cs_disasm_iter(last_handle, &code, &size, &pc, decoded);
}

const cs_insn *decode_with_capstone(cs_arch arch, cs_mode mode, const uint8_t *code, size_t size,
                                    uint64_t pc, struct instruction *instruction)
{
    static _Thread_local cs_detail detail;
    static _Thread_local cs_insn decoded;
    decoded.detail = &detail;
    *instruction = (struct instruction){.base_register = -1};

    pthread_mutex_lock(&capstone_lock);
    bool known = disassemble(arch, mode, code, size, pc, &decoded);
    pthread_mutex_unlock(&capstone_lock);
    if (!known)
        return NULL;

    snprintf(instruction->text, sizeof instruction->text, "%s%s%s", decoded.mnemonic,
             decoded.op_str[0] ? " " : "", decoded.op_str);
    instruction->length = decoded.size;
    return &decoded;
}

uint64_t decoded_writes(const cs_insn *decoded, int (*number)(unsigned name))
{
    cs_regs read, written;
    uint8_t read_count, written_count;
    if (capstone.cs_regs_access(last_handle, decoded, read, &read_count, written, &written_count) !=
        CS_ERR_OK)
        return UINT64_MAX;
    uint64_t bits = 0;
    for (uint8_t i = 0; i < written_count; i++)
        bits |= register_bit(number(written[i]));
    return bits;
}

bool decoded_is_in_group(const cs_insn *decoded, cs_group_type group)
{
    return memchr(decoded->detail->groups, (int)group, decoded->detail->groups_count);
}
