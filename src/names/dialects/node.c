#include "names/interface.h"
#include "names/language.h"

DEFINE_LANGUAGE(JAVASCRIPT) = {
    .title = "JS",
    .sentry_platform = "node",
    .colour = "teal",
    .extensions = WORDS(".js", ".mjs", ".cjs"),
};

#define STANDARD_LIBRARY .role = ROLE_STANDARD, .package = "Node's standard library"

static const struct interface node_interface = {
    .title = "Node-API",
    .language = LANGUAGE_JAVASCRIPT,
    .functions = WORDS("napi_*", "node_api_*", "v8::[A-Z]*"),
    .unrestricted =
        WORDS("napi_*_threadsafe_function*", "napi_fatal_error", "v8::Isolate::*Interrupt",
              "v8::Isolate::TerminateExecution", "v8::V8::*"),
    .thread_roots =
        WORDS("node::Start*", "node::SpinEventLoop*", "node::worker::Worker::*", "uv_run",
              "Builtins_*", "node::*Environment*", "main", "__libc_start_main*"),
    .exits =
        WORDS("node::FreeEnvironment", "node::DisposePlatform", "node::TearDownOncePerProcess"),
    .fatal_errors = WORDS("napi_fatal_error", "_ZN2v85Utils16ReportApiFailure*"),
    .deliberate_faults = FAULT_PROTECTED_PAGE,
    .trapping_entries = WORDS("Builtins_*JSToWasmWrapper*", "wasm://*"),
    .complaints =
        COMPLAINTS({ROOT_CAUSE_WRONG_THREAD, "Entering the V8 API without proper locking"}),
    .fixes =
        FIXES({ROOT_CAUSE_WRONG_THREAD,
               "Only the JavaScript thread may use a napi_env. Move the call to the `complete` "
               "callback of the async work, or go through `napi_call_threadsafe_function`."},
              {ROOT_CAUSE_STALE_REFERENCE,
               "Keep what `napi_create_reference` returns, or a `v8::Global`, and get the value "
               "from that in each call."},
              {ROOT_CAUSE_REPLACED_HANDLER,
               "Or run with `--disable-wasm-trap-handler`, which checks bounds in the code."},
              {ROOT_CAUSE_CRASH_AT_EXIT,
               "Stop this thread and join it in a hook from `napi_add_env_cleanup_hook`."},
              {ROOT_CAUSE_TRUNCATED_POINTER,
               "Pass the pointer with `napi_create_external` or as a BigInt, not as an int32."},
              {ROOT_CAUSE_SMALL_STACK, "Give the Worker a larger `resourceLimits.stackSizeMb`."},
              {ROOT_CAUSE_MISALIGNED_DATA,
               "A small Buffer lies anywhere in a shared pool: use `Buffer.allocUnsafeSlow`, at an "
               "offset that is a multiple of the alignment."}),
};

DEFINE_DIALECT(node) = {
    .title = "Node.js",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libnode.*", "libuv.*", "node.exe"),
    .programs = WORDS("node", "nodejs"),
    .functions = WORDS("v8::*", "v8impl::*", "node::*", "Builtins_*", "V8_Fatal*", "uv__*"),
    .parts =
        {
            [PART_ABORT] = WORDS("node::Abort", "node::Assert", "node::OnFatalError",
                                 "node::OOMErrorHandler", "node::*AbortHandler", "V8_Fatal*",
                                 "v8::base::OS::Abort", "v8::Utils::Report*Failure",
                                 "v8::*::FatalProcessOutOfMemory", "napi_fatal_error"),
            [PART_HANDLER] = WORDS("node::TrapWebAssemblyOrContinue"),
            [PART_WAITING] = WORDS("uv__io_poll", "uv_cond_wait", "uv_sem_wait"),
        },
    .rules = RULES({LANGUAGE_JAVASCRIPT, .native_method = true, STANDARD_LIBRARY},
                   {LANGUAGE_JAVASCRIPT, .files = WORDS("node:*"), STANDARD_LIBRARY},
                   {.files = WORDS("*/include/node/node.h", "*/include/node/node_*.h",
                                   "*/include/node/v8*.h", "*/include/node/cppgc/*",
                                   "*/node-addon-api/napi.h", "*/napi-inl.h"),
                    .role = ROLE_STANDARD,
                    .package = "Node's headers"}),
    .settings = WORDS("NODE_OPTIONS", "UV_THREADPOOL_SIZE"),
    .interface = &node_interface,
};
