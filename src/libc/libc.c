#include "libc/libc.h"

#include "libc/glibc.h"
#include "libc/musl.h"

#include <assert.h>

const struct libc *const libc_table[] = {&glibc_description, &musl_description, NULL};
const struct libc *const libc_of_static_programs = &glibc_description;

const struct libc_abi *libc_abi(const struct libc *libc, const struct cpu *cpu)
{
    const struct libc_abi *abi = libc->abis;
    while (abi->cpu != cpu) {
        abi++;
        assert(abi < libc->abis + libc->abi_count);
    }
    return abi;
}
