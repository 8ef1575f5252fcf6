/* The libraries that carry a call from one language to another. */
#include "names/dialect.h"

DEFINE_DIALECT(libffi) = {
    .title = "libffi",
    .role = ROLE_GLUE,
    .modules = WORDS("libffi*"),
    .functions = WORDS("ffi_call*", "ffi_closure*"),
};

DEFINE_DIALECT(ctypes) = {
    .title = "ctypes",
    .role = ROLE_GLUE,
    .modules = WORDS("_ctypes.*"),
    .functions = WORDS("_ctypes_*", "PyCFuncPtr_*"),
};

DEFINE_DIALECT(cffi) = {
    .title = "cffi",
    .role = ROLE_GLUE,
    .modules = WORDS("_cffi_backend*"),
    .functions = WORDS("cdata_call"),
};

DEFINE_DIALECT(jpype) = {
    .title = "JPype",
    .role = ROLE_GLUE,
    .modules = WORDS("_jpype*"),
    .functions = WORDS("PyJP*"),
};

DEFINE_DIALECT(jna) = {
    .title = "JNA",
    .role = ROLE_GLUE,
    .modules = WORDS("libjnidispatch*", "jna[0-9]*.tmp"),
    .functions = WORDS("Java_com_sun_jna_*"),
};

DEFINE_DIALECT(ruby_ffi) = {
    .title = "the ffi gem",
    .role = ROLE_GLUE,
    .modules = WORDS("ffi_c.*"),
    .functions = WORDS("rbffi_*"),
};

DEFINE_DIALECT(fiddle) = {
    .title = "Fiddle",
    .role = ROLE_GLUE,
    .modules = WORDS("fiddle.*"),
    .functions = WORDS("nogvl_ffi_call"),
};
