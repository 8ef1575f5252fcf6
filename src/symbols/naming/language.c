#include "symbols/naming/language.h"

#include <dwarf.h>

/* Registered since DWARF 5, and not yet in every dwarf.h. */
enum {
    LANG_CXX_17 = 0x2a,
    LANG_CXX_20 = 0x2b,
    LANG_C17 = 0x2c,
    LANG_FORTRAN_18 = 0x2d,
    LANG_ASSEMBLY = 0x31,
};

static const enum language languages[] = {
    [DW_LANG_C89] = LANGUAGE_C,
    [DW_LANG_C] = LANGUAGE_C,
    [DW_LANG_C99] = LANGUAGE_C,
    [DW_LANG_C11] = LANGUAGE_C,
    [LANG_C17] = LANGUAGE_C,
    [DW_LANG_C_plus_plus] = LANGUAGE_CXX,
    [DW_LANG_C_plus_plus_03] = LANGUAGE_CXX,
    [DW_LANG_C_plus_plus_11] = LANGUAGE_CXX,
    [DW_LANG_C_plus_plus_14] = LANGUAGE_CXX,
    [LANG_CXX_17] = LANGUAGE_CXX,
    [LANG_CXX_20] = LANGUAGE_CXX,
    [DW_LANG_Fortran77] = LANGUAGE_FORTRAN,
    [DW_LANG_Fortran90] = LANGUAGE_FORTRAN,
    [DW_LANG_Fortran95] = LANGUAGE_FORTRAN,
    [DW_LANG_Fortran03] = LANGUAGE_FORTRAN,
    [DW_LANG_Fortran08] = LANGUAGE_FORTRAN,
    [LANG_FORTRAN_18] = LANGUAGE_FORTRAN,
    [DW_LANG_ObjC] = LANGUAGE_OBJECTIVE_C,
    [DW_LANG_ObjC_plus_plus] = LANGUAGE_OBJECTIVE_C,
    [DW_LANG_Go] = LANGUAGE_GO,
    [DW_LANG_Rust] = LANGUAGE_RUST,
    [DW_LANG_Swift] = LANGUAGE_SWIFT,
    [DW_LANG_Julia] = LANGUAGE_JULIA,
    [LANG_ASSEMBLY] = LANGUAGE_ASSEMBLY,
};

enum language source_language(uint16_t code)
{
    if (code == DW_LANG_Mips_Assembler) /* what GNU as writes for every CPU */
        return LANGUAGE_ASSEMBLY;
    return code < COUNT_OF(languages) ? languages[code] : LANGUAGE_UNKNOWN;
}
