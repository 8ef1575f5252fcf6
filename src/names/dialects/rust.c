#include "names/interface.h"
#include "names/language.h"

#include <dwarf.h>

DEFINE_LANGUAGE(RUST) = {
    .title = "Rust",
    .extensions = WORDS(".rs"),
    .dwarf_codes = {DW_LANG_Rust},
};

static const struct interface rust_interface = {
    .language = LANGUAGE_RUST,
    .fixes = FIXES({ROOT_CAUSE_TRUNCATED_POINTER,
                    "In the `extern` block, declare this pointer as `*mut c_void`, not as `c_int`, "
                    "and cast it only to `usize`."},
                   {ROOT_CAUSE_MISALIGNED_DATA,
                    "A Vec is aligned only to its element: put the data in a type with "
                    "`#[repr(align(N))]`, and keep offsets into it a multiple of the alignment."}),
};

DEFINE_DIALECT(rust) = {
    .title = "Rust's standard library",
    .product = "Rust",
    .role = ROLE_STANDARD,
    .modules = WORDS("libstd-*.so"),
    .functions = WORDS("rust_panic*", "rust_begin_unwind", "__rust_*", "__rustc::*",
                       "std::panicking::*", "core::panicking::*", "panic_abort::*",
                       "std::process::abort"),
    /* Not all of std::panicking, whose catch_unwind lies below every main. */
    .parts = {[PART_ABORT] = WORDS("rust_panic*", "rust_begin_unwind", "rust_abort",
                                   "rust_start_panic", "__rustc::*rust_abort",
                                   "__rustc::*rust_*panic*", "__rustc::rust_begin_unwind",
                                   "std::panicking::rust_panic*", "std::panicking::begin_panic*",
                                   "std::panicking::panic_*", "core::panicking::*",
                                   "panic_abort::*", "std::process::abort")},
    .rules = RULES({LANGUAGE_RUST,
                    .functions = WORDS("std::*", "core::*", "alloc::*", "<std::*", "<<std::*",
                                       "<core::*", "<alloc::*", "panic_abort::*"),
                    .role = ROLE_STANDARD},
                   {.files = WORDS("/rustc/*", "/usr/src/rustc-*", "library/std/*",
                                   "library/core/*", "*/rustlib/src/*"),
                    .role = ROLE_STANDARD}),
    .stack_setting = "`RUST_MIN_STACK` or `thread::Builder::stack_size`",
    .interface = &rust_interface,
};
