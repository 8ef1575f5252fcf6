#include "names/dialect.h"
#include "names/language.h"

DEFINE_LANGUAGE(DOTNET) = {
    .title = ".NET",
    .sentry_platform = "csharp",
    .colour = "violet",
    .extensions = WORDS(".cs", ".fs", ".vb"),
};

DEFINE_DIALECT(dotnet) = {
    .title = ".NET",
    .role = ROLE_RUNTIME,
    .modules = WORDS("libcoreclr.*", "coreclr.dll", "libclrjit.*", "libhostfxr.*",
                     "libhostpolicy.*", "libSystem.*Native*.so"),
    .programs = WORDS("dotnet"),
    .functions = WORDS("coreclr_*", "CallDescrWorker*"),
    .parts =
        {
            [PART_ABORT] = WORDS("PROCAbort", "PROCEndProcess", "TerminateProcess"),
            [PART_HANDLER] = WORDS("sigsegv_handler", "invoke_previous_action"),
        },
    .rules = RULES(
        {LANGUAGE_DOTNET, .functions = WORDS("System.*", "Microsoft.*", "Internal.*", "Interop.*"),
         .role = ROLE_STANDARD, .package = "the .NET libraries"},
        {LANGUAGE_DOTNET,
         .functions = WORDS("System.Threading.*Wait*", "System.Threading.Thread.Sleep*"),
         .part = PART_WAITING},
        {LANGUAGE_DOTNET,
         .functions = WORDS("System.Environment.FailFast", "System.Diagnostics.Debug*.Fail*"),
         .part = PART_ABORT}),
    .settings = WORDS("DOTNET_GCHeapHardLimit", "DOTNET_gcServer", "DOTNET_TieredCompilation"),
    .stack_setting = "the `maxStackSize` of the Thread's constructor",
};
