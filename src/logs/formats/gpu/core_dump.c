/* What NVIDIA's driver prints while it writes a core dump, under CUDA_COREDUMP_SHOW_PROGRESS=1. */
#include "logs/parse/layout.h"

static void finish(struct report *report, struct thread *kernel)
{
    report->kind = KIND_EXCEPTION;
    kernel->name = "GPU kernel";
    kernel->on_gpu = true;
}

/* A warp that has exited by the time that its fault is noticed has no stack. */
static const struct layout gpu_core_dump_layout = {
    .lines = LINES({LINE_OPENS, "Detected an exception of type %w", .quoted = MESSAGE_FATAL},
                   {LINE_FACT, "...Writing ELF file to %w", {SLOT_CORE_DUMP}},
                   {LINE_FACT, "...has finished state collection"},
                   {LINE_STACK, "...Stack trace (lane masks"},
                   {LINE_FRAME, "...#%d 0x%x %s", {SLOT_POSITION, SLOT_ADDRESS, SLOT_SYMBOL}}),
    .product = "cuda",
    .finish = finish,
};
DEFINE_LAYOUT_FORMAT(gpu_core_dump, .name = "cuda", .patience = 20,
                     .markers = WORDS("CUDBG_EXCEPTION"));
