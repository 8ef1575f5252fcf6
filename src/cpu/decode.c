#include "cpu/decode.h"

#include "base/library.h"

#include <pthread.h>
#include <stdio.h>

/* Merely loading it takes 3 MB, which a supervisor that sees no crash should not pay. */
#define CAPSTONE_FUNCTIONS(X) X(cs_open) X(cs_option) X(cs_disasm_iter) X(cs_close)
DEFINE_REQUIRED_LIBRARY(capstone, "libcapstone.so." STRINGIFY(CS_API_MAJOR), CAPSTONE_FUNCTIONS)

/* Capstone sorts its tables on first use, with no lock of its own. */
static pthread_mutex_t capstone_lock = PTHREAD_MUTEX_INITIALIZER;

static bool disassemble(cs_arch arch, cs_mode mode, const uint8_t *code, size_t size, uint64_t pc,
                        cs_insn *decoded)
{
    csh handle;
    if (!capstone_load(NULL) || capstone.cs_open(arch, mode, &handle) != CS_ERR_OK)
        return false;
    capstone.cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    bool known = capstone.cs_disasm_iter(handle, &code, &size, &pc, decoded);
    capstone.cs_close(&handle);
    return known;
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
