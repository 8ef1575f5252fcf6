/* The languages that have no dialect of their own. */
#include "names/language.h"

#include <dwarf.h>

/* Registered since DWARF 5, and not yet in every dwarf.h. */
enum { LANG_C17 = 0x2c, LANG_FORTRAN_18 = 0x2d, LANG_ASSEMBLY = 0x31 };

DEFINE_LANGUAGE(C) = {
    .title = "C",
    .extensions = WORDS(".c"),
    .dwarf_codes = {DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, LANG_C17},
};

DEFINE_LANGUAGE(FORTRAN) = {
    .title = "Fortran",
    .extensions = WORDS(".f", ".f90", ".F90"),
    .dwarf_codes = {DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95, DW_LANG_Fortran03,
                    DW_LANG_Fortran08, LANG_FORTRAN_18},
};

DEFINE_LANGUAGE(OBJECTIVE_C) = {
    .title = "ObjC",
    .extensions = WORDS(".m", ".mm"),
    .dwarf_codes = {DW_LANG_ObjC, DW_LANG_ObjC_plus_plus},
};

DEFINE_LANGUAGE(SWIFT) = {
    .title = "Swift",
    .extensions = WORDS(".swift"),
    .dwarf_codes = {DW_LANG_Swift},
};

/* GNU as writes MIPS's code for every CPU. */
DEFINE_LANGUAGE(ASSEMBLY) = {
    .title = "asm",
    .extensions = WORDS(".S", ".s"),
    .dwarf_codes = {LANG_ASSEMBLY, DW_LANG_Mips_Assembler},
};
