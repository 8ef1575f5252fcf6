#include "names/dialect.h"
#include "names/language.h"

DEFINE_LANGUAGE(R) = {
    .title = "R",
    .extensions = WORDS(".R"),
};

DEFINE_DIALECT(r) = {
    .title = "R",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libR.*"),
    .programs = WORDS("Rscript"),
    .parts = {[PART_HANDLER] = WORDS("sigactionSegv")},
    .rules = RULES({LANGUAGE_R, .functions = WORDS(".C", ".Call", ".External*", ".Fortran"),
                    .role = ROLE_GLUE},
                   {LANGUAGE_R,
                    .functions = WORDS("FUN", "[lsvm]apply", "do.call", "eval", "source",
                                       "withVisible", "try", "tryCatch*", "doTryCatch",
                                       "withCallingHandlers"),
                    .role = ROLE_STANDARD, .package = "base R"}),
};
