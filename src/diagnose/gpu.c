/* A GPU kernel failed. The host learns of that later, so its stack does not show where. */
#include "diagnose/rules.h"
#include "names/labels.h"
#include "names/roles.h"

/* The numbers that NVIDIA's driver logs most. Those that are no program's fault have a step. */
static const struct xid {
    uint64_t number;
    const char *meaning, *step;
} xids[] = {
    {8, "the GPU stopped making progress",
     "Shorten the kernel, or run it on a GPU that drives no display."},
    {13, "a kernel raised an exception, most often by an access out of bounds", NULL},
    {31, "a kernel touched an address that is not mapped on the GPU", NULL},
    {32, "the stream of commands to the GPU was corrupted", "Check the PCIe link and the driver."},
    {43, "the GPU stopped a program that had faulted", NULL},
    {45, "the driver cleaned up after a program that was ended, or after an earlier error",
     "Look for an earlier Xid, or for what ended the program."},
    {48, "the GPU's memory had an error that ECC could not correct",
     "Reset the GPU, and have it replaced if this repeats."},
    {63, "the GPU retired a defective part of its memory", "Reset the GPU when it is next idle."},
    {64, "the GPU could not retire a defective part of its memory",
     "Reset the GPU, and have it replaced if this repeats."},
    {74, "an NVLink connection failed",
     "Check the link with `nvidia-smi nvlink`, and reset the GPUs."},
    {79, "the GPU has fallen off the bus",
     "Check its power, cooling and PCIe slot; the machine needs a restart."},
    {94, "the GPU's memory had an ECC error, which hit only this program",
     "Start the program again, and reset the GPU when it is next idle."},
    {95, "the GPU's memory had an ECC error that it could not contain",
     "Reset the GPU, and have it replaced if this repeats."},
    {109, "a context switch on the GPU timed out", "Try another version of the driver."},
    {119, "the GPU's firmware did not answer in time",
     "Reset the GPU, and try another version of the driver."},
    {120, "the GPU's firmware failed", "Reset the GPU, and try another version of the driver."},
};

static const struct failure {
    const char *words, *meaning, *step;
} failures[] = {
    {"no kernel image", "was not compiled for this GPU",
     "Use a build that includes this GPU's compute capability."},
    {"invalid device function", "was not compiled for this GPU",
     "Use a build that includes this GPU's compute capability."},
    {"invalid configuration", "was launched with an impossible grid or block size",
     "Check the sizes at the launch; an empty input gives a size of 0."},
    {"too many resources", "needs more registers than its block size leaves it",
     "Launch it with fewer threads in a block."},
    {"uncorrectable", "met an error in the GPU's hardware",
     "Look for Xid lines in `dmesg`, reset the GPU, and have it replaced if this repeats."},
    {"timed out", "ran for longer than the display's watchdog allows",
     "Shorten the kernel, or run it on a GPU that drives no display."},
    {"Assertion", "failed an assertion", NULL},
    {"assert", "failed an assertion, most often over an index or a label out of range", NULL},
    {"WARP_ASSERT", "failed an assertion", NULL},
    {"ounds", "indexed an array out of bounds", NULL},
    {"illegal memory", "made an illegal access to memory", NULL},
    {"ILLEGAL_ADDRESS", "made an illegal access to memory", NULL},
    {"Memory access fault", "made an illegal access to memory", NULL},
    {"misaligned", "made a misaligned access to memory", NULL},
    {"MISALIGNED", "made a misaligned access to memory", NULL},
    {"Misaligned", "made a misaligned access to memory", NULL},
    {"Invalid __", "made an illegal access to memory", NULL},
    {"OUT_OF_RANGE", "reached past its shared or local memory", NULL},
    {"Out-of-range", "reached past its shared or local memory", NULL},
    {"Uninitialized __", "read memory that nothing had written", NULL},
    {"ILLEGAL_INSTRUCTION", "ran an illegal instruction", NULL},
    {"llegal instruction", "ran an illegal instruction", NULL},
    {"STACK_OVERFLOW", "ran out of stack", NULL},
    {"Stack overflow", "ran out of stack", NULL},
    {"Race reported", "has a race on shared memory", NULL},
    {"Barrier error", "has a barrier that not all of its threads reach", NULL},
    {"kernel execution", "threw an exception", NULL},
    {"KernelException", "threw an exception", NULL},
    {"", "failed", NULL},
};

static const struct xid *find_xid(const struct judgement *judgement, uint64_t *number)
{
    struct slice text = slice_of(find_message(judgement, MESSAGE_FATAL, WORDS("NVRM: Xid")));
    if (!slice_skip_past(&text, "): ") || !slice_take_decimal(&text, number))
        return NULL;
    array_for_each (xid, xids)
        if (xid->number == *number)
            return xid;
    return NULL;
}

static void suggest_blocking_launches(struct judgement *judgement, const char *setting)
{
    add_next_step(judgement,
                  "Run it with `%s`, so that the error comes from the launch that caused it.",
                  setting);
}

/* How to learn what the log does not say: which kernel failed, or which call launched it. */
static void advise_on_next_run(struct judgement *judgement)
{
    bool has_kernel = judgement->top != NULL;
    if (find_message(judgement, MESSAGE_FATAL, WORDS("HIP error", "fault by GPU node"))) {
        suggest_blocking_launches(judgement, "AMD_SERIALIZE_KERNEL=3");
        return;
    }
    if (!find_message(judgement, MESSAGE_FATAL,
                      WORDS("kernel execution", "KernelException", "(code "))) {
        if (!has_kernel && !find_message(judgement, MESSAGE_FATAL, WORDS("CUDBG_EXCEPTION")))
            add_next_step(
                judgement,
                "Set `CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1` and `CUDA_COREDUMP_SHOW_PROGRESS=1`: "
                "the driver then names the kernel, without slowing the program.");
        suggest_blocking_launches(judgement, "CUDA_LAUNCH_BLOCKING=1");
    } else if (!has_kernel) {
        add_next_step(judgement, "Run `julia -g2` to get the kernel's own stack, and put "
                                 "`CUDA.@sync` before each launch to find the one that fails.");
    }
    if (!has_kernel)
        add_next_step(judgement,
                      "`compute-sanitizer` gives the kernel and the line of a bad access.");
}

/* A checker keeps the host's stack from the launch. Any other is from long after. */
static void cite_host(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct thread *host = vector_last(&report->threads);
    if (host && host->on_gpu)
        return;
    const struct frame *launcher = host ? thread_user_frame(host) : NULL;
    if (!report->defect.checker)
        add_evidence(judgement, "Kernels run asynchronously: the host's stack shows only where it "
                                "next synchronised with the GPU, not which kernel failed.");
    else if (launcher)
        add_evidence(judgement, "It was launched by %s.", label_function(&report->arena, launcher));
}

static void advise_on_true_place(struct judgement *judgement)
{
    struct report *report = judgement->report;
    const struct frame *frame = judgement->blamed ?: judgement->top;
    cite_host(judgement);
    vector_for_each (dump, &report->surroundings.dumps)
        if (dump->path)
            add_next_step(judgement,
                          "Open the GPU's core dump: `cuda-gdb -ex 'target cudacore %s'`.",
                          dump->path);
    if (!report->defect.checker || !frame)
        advise_on_next_run(judgement);
    else if (frame->line && frame->file)
        add_next_step(judgement, "Check the indices and the sizes that reach %s.",
                      label_place(&report->arena, frame));
    else
        add_next_step(judgement, "Build the kernel with `-lineinfo` to get the line.");
}

/* The kernel is the outermost frame on the GPU. */
static const char *say_kernel(const struct judgement *judgement)
{
    const struct frame *kernel = vector_last(&judgement->thread->frames);
    if (!judgement->thread->on_gpu || !kernel || !kernel->function)
        return "A GPU kernel";
    return say(judgement, "The GPU kernel %s", label_function(&judgement->report->arena, kernel));
}

static bool conclude_out_of_gpu_memory(struct judgement *judgement)
{
    judgement->headline = "Out of GPU memory";
    add_next_step(judgement,
                  "See with `nvidia-smi` what else uses the GPU, or work in smaller batches.");
    return conclude(judgement, CAUSE_OUT_OF_MEMORY, CONFIDENCE_CERTAIN,
                    "The GPU's memory ran out.");
}

bool gpu_verdict(struct judgement *judgement)
{
    const struct report *report = judgement->report;
    if (report_source(report) != SOURCE_GPU_LOG)
        return false;
    if (report->kind == KIND_OUT_OF_MEMORY)
        return conclude_out_of_gpu_memory(judgement);
    vector_for_each (message, &report->messages)
        if (message->origin == MESSAGE_FATAL && report->diagnosis.evidence.count < 3)
            add_evidence(judgement, "It said: %s", message->text);
    /* The host's frames are not to blame, so the title names none of them. */
    if (!judgement->thread->on_gpu)
        judgement->blamed = judgement->top = NULL;

    uint64_t number = 0;
    const struct xid *xid = find_xid(judgement, &number);
    const struct failure *failure = failures;
    while (*failure->words && !find_message(judgement, MESSAGE_FATAL, WORDS(failure->words)))
        failure++;
    const char *step = failure->step;
    if (number)
        step = xid ? xid->step : "Look the number up in NVIDIA's catalogue of Xid errors.";
    if (step)
        add_next_step(judgement, "%s", step);
    else
        advise_on_true_place(judgement);

    if (!number)
        return conclude(judgement, CAUSE_GPU_KERNEL_EXCEPTION, CONFIDENCE_CERTAIN, "%s %s.",
                        say_kernel(judgement), failure->meaning);
    judgement->headline = say(judgement, "GPU error Xid %" PRIu64, number);
    return conclude(judgement, CAUSE_GPU_KERNEL_EXCEPTION,
                    step ? CONFIDENCE_POSSIBLE : CONFIDENCE_CERTAIN,
                    "The NVIDIA driver reported Xid %" PRIu64 "%s%s.", number, xid ? ": " : "",
                    xid ? xid->meaning : "");
}
