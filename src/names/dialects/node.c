#include "names/dialect.h"
#include "names/language.h"

DEFINE_LANGUAGE(JAVASCRIPT) = {
    .title = "JS",
    .sentry_platform = "node",
    .colour = "teal",
    .extensions = WORDS(".js", ".mjs", ".cjs"),
};

#define STANDARD_LIBRARY .role = ROLE_STANDARD, .package = "Node's standard library"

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
                   {LANGUAGE_JAVASCRIPT, .files = WORDS("node:*"), STANDARD_LIBRARY}),
    .settings = WORDS("NODE_OPTIONS", "UV_THREADPOOL_SIZE"),
};
