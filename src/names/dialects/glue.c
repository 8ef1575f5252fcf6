/* The libraries that carry a call from one language to another. */
#include "names/interface.h"

static const struct interface libffi_interface = {
    .calls_out = WORDS("ffi_call*", "ffi_prep_*", "ffi_raw_call")};

DEFINE_DIALECT(libffi) = {
    .title = "libffi",
    .role = ROLE_GLUE,
    .modules = WORDS("libffi*"),
    .functions = WORDS("ffi_call*", "ffi_closure*"),
    .interface = &libffi_interface,
};

static const struct interface ctypes_interface = {
    .fixes =
        FIXES({ROOT_CAUSE_COLLECTED_CALLBACK,
               "Keep the CFUNCTYPE object in a variable or an attribute that lives as long as the "
               "library may call it."},
              {ROOT_CAUSE_LOCK_NOT_HELD,
               "ctypes.CDLL releases the GIL around each call; ctypes.PyDLL keeps it."},
              {ROOT_CAUSE_TRUNCATED_POINTER,
               "Set `restype = ctypes.c_void_p` on the function that returns this pointer, and "
               "`argtypes` on those that take it: ctypes assumes int."},
              {ROOT_CAUSE_MISALIGNED_DATA,
               "ctypes and NumPy do not promise this alignment: allocate some bytes more, and pass "
               "the first address that is a multiple of it."}),
};

DEFINE_DIALECT(ctypes) = {
    .title = "ctypes",
    .role = ROLE_GLUE,
    .modules = WORDS("_ctypes.*"),
    .functions = WORDS("_ctypes_*", "PyCFuncPtr_*"),
    .interface = &ctypes_interface,
};

static const struct interface cffi_interface = {
    .fixes = FIXES(
        {ROOT_CAUSE_COLLECTED_CALLBACK,
         "Keep the object that `ffi.callback` returns for as long as the library may call it, "
         "or use `extern \"Python\"`."},
        {ROOT_CAUSE_TRUNCATED_POINTER,
         "In `ffi.cdef`, declare this pointer as `void *`, not as `int`, wherever it is "
         "returned or taken."},
        {ROOT_CAUSE_MISALIGNED_DATA,
         "`ffi.new` does not promise this alignment: use `ffi.new_allocator` with "
         "`aligned_alloc`, and keep offsets a multiple of it."}),
};

DEFINE_DIALECT(cffi) = {
    .title = "cffi",
    .role = ROLE_GLUE,
    .modules = WORDS("_cffi_backend*"),
    .functions = WORDS("cdata_call"),
    .interface = &cffi_interface,
};

DEFINE_DIALECT(jpype) = {
    .title = "JPype",
    .role = ROLE_GLUE,
    .modules = WORDS("_jpype*"),
    .functions = WORDS("PyJP*"),
};

DEFINE_DIALECT(jpy) = {
    .title = "jpy",
    .role = ROLE_GLUE,
    .modules = WORDS("jpy.cpython-*"),
};

static const struct interface jna_interface = {
    .complaints =
        COMPLAINTS({ROOT_CAUSE_COLLECTED_CALLBACK, "callback object has been garbage collected"}),
    .fixes =
        FIXES({ROOT_CAUSE_COLLECTED_CALLBACK,
               "Keep the Callback object in a field for as long as the library may call it."},
              {ROOT_CAUSE_TRUNCATED_POINTER,
               "In the JNA interface, declare this pointer as `Pointer`, not as `int`, wherever it "
               "is returned or taken."},
              {ROOT_CAUSE_MISALIGNED_DATA,
               "Allocate some bytes more, and pass what `Memory.align` returns."}),
};

DEFINE_DIALECT(jna) = {
    .title = "JNA",
    .role = ROLE_GLUE,
    .modules = WORDS("libjnidispatch*", "jna[0-9]*.tmp"),
    .functions = WORDS("Java_com_sun_jna_*"),
    .interface = &jna_interface,
};

static const struct interface ruby_ffi_interface = {
    .unmaps_callbacks = true,
    .fixes = FIXES(
        {ROOT_CAUSE_COLLECTED_CALLBACK,
         "Keep the Proc or the FFI::Function in a constant or an instance variable for as long "
         "as the library may call it."},
        {ROOT_CAUSE_TRUNCATED_POINTER,
         "In `attach_function`, declare this pointer as `:pointer`, not as `:int`, wherever it "
         "is returned or taken."},
        {ROOT_CAUSE_MISALIGNED_DATA,
         "FFI::MemoryPointer is aligned to 8 bytes only: allocate some bytes more, and pass "
         "the first address that is a multiple of the alignment."}),
};

DEFINE_DIALECT(ruby_ffi) = {
    .title = "the ffi gem",
    .role = ROLE_GLUE,
    .modules = WORDS("ffi_c.*"),
    .functions = WORDS("rbffi_*"),
    .interface = &ruby_ffi_interface,
};

static const struct interface fiddle_interface = {
    .fixes = FIXES(
        {ROOT_CAUSE_COLLECTED_CALLBACK,
         "Keep the Fiddle::Closure in a constant or an instance variable for as long as the "
         "library may call it."},
        {ROOT_CAUSE_TRUNCATED_POINTER,
         "Declare this pointer as `Fiddle::TYPE_VOIDP` (`void *`), not as `TYPE_INT`, wherever "
         "it is returned or taken."},
        {ROOT_CAUSE_MISALIGNED_DATA,
         "Allocate some bytes more with `Fiddle::Pointer.malloc`, and pass the first address "
         "that is a multiple of the alignment."}),
};

DEFINE_DIALECT(fiddle) = {
    .title = "Fiddle",
    .role = ROLE_GLUE,
    .modules = WORDS("fiddle.*"),
    .functions = WORDS("nogvl_ffi_call"),
    .interface = &fiddle_interface,
};
