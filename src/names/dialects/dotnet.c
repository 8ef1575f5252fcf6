#include "names/interface.h"
#include "names/language.h"

DEFINE_LANGUAGE(DOTNET) = {
    .title = ".NET",
    .sentry_platform = "csharp",
    .colour = "violet",
    .extensions = WORDS(".cs", ".fs", ".vb"),
};

static const struct interface dotnet_interface = {
    .title = "P/Invoke",
    .language = LANGUAGE_DOTNET,
    .deliberate_faults = FAULT_NULL_CHECK | FAULT_DIVISION,
    .handler_stays = true,
    .complaints = COMPLAINTS({ROOT_CAUSE_COLLECTED_CALLBACK, "on a garbage collected delegate"}),
    .fixes = FIXES(
        {ROOT_CAUSE_COLLECTED_CALLBACK,
         "Keep the delegate in a field, or under a `GCHandle`, for as long as the library may "
         "call it."},
        {ROOT_CAUSE_CRASH_AT_EXIT, "Stop this thread and join it in a handler of `ProcessExit`."},
        {ROOT_CAUSE_TRUNCATED_POINTER,
         "In each `DllImport` that returns or takes this pointer, declare it as `IntPtr`, not as "
         "`int`."},
        {ROOT_CAUSE_SMALL_STACK, "Pass a larger `maxStackSize` to the constructor of this Thread."},
        {ROOT_CAUSE_MISALIGNED_DATA,
         "Arrays are aligned to 8 bytes only: allocate with `NativeMemory.AlignedAlloc`."}),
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
    .interface = &dotnet_interface,
};
