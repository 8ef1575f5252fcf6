#include "runtimes/ruby/frames.h"

#include "runtimes/ruby/iseq.h"
#include "runtimes/ruby/object.h"

enum { MOST_FRAMES = 1 << 17, DEEPEST_SCOPE = 256 };

/* An environment pointer has its flags at [0], a tagged link at [-1] and its method at [-2]. */
enum {
    ENVIRONMENT_LINK = RUBY_WORD,
    ENVIRONMENT_METHOD = 2 * RUBY_WORD,
    LINK_TAG = 3,
    FLAG_LOCAL = 0x02,
    FLAG_FINISH = 0x20,
    KIND_MASK = 0x7fff0001,
};

enum frame_kind {
    KIND_METHOD = 0x11110001,
    KIND_BLOCK = 0x22220001,
    KIND_CLASS = 0x33330001,
    KIND_TOP = 0x44440001,
    KIND_CFUNC = 0x55550001,
    KIND_IFUNC = 0x66660001,
    KIND_EVAL = 0x77770001,
    KIND_RESCUE = 0x78880001,
    KIND_DUMMY = 0x79990001,
};

struct frame_walk {
    struct ruby *ruby;
    struct ruby_frames frames;
    bool after_handler;
};

uint64_t ruby_enclosing_environment(struct ruby *ruby, uint64_t environment)
{
    if (ruby_word(ruby, environment) & FLAG_LOCAL)
        return 0;
    return ruby_word(ruby, environment - ENVIRONMENT_LINK) & ~(uint64_t)LINK_TAG;
}

bool ruby_environment_is_dummy(struct ruby *ruby, uint64_t environment)
{
    return (ruby_word(ruby, environment) & KIND_MASK) == KIND_DUMMY;
}

static uint64_t method_of(struct ruby *ruby, uint64_t environment)
{
    for (int depth = 0; environment && depth < DEEPEST_SCOPE; depth++) {
        uint64_t method = ruby_word(ruby, environment - ENVIRONMENT_METHOD);
        /* Once $~ or $_ is set, a holder for them takes the slot and keeps the method. */
        if (ruby_is_memo(ruby, method, RUBY_MEMO_SPECIAL_VARIABLES))
            method = ruby_word(ruby, method + RUBY_WORD);
        if (ruby_is_memo(ruby, method, RUBY_MEMO_METHOD))
            return method;
        environment = ruby_enclosing_environment(ruby, environment);
    }
    return 0;
}

static void keep(struct frame_walk *walk, struct ruby_frame *frame)
{
    frame->shown.language = LANGUAGE_RUBY;
    frame->group = walk->frames.groups;
    vector_append(&walk->ruby->scratch, &walk->frames.list, *frame);
}

static bool add_cfunc(struct frame_walk *walk, const struct ruby_frame *control)
{
    struct ruby_frame frame = {.shown.native_method = true, .self = control->self, .is_core = true};
    frame.shown.function =
        ruby_cfunc_label(walk->ruby, method_of(walk->ruby, control->environment));
    if (frame.shown.function)
        keep(walk, &frame);
    return frame.shown.function || !walk->ruby->symbol_chunks;
}

static bool add_bytecode(struct frame_walk *walk, struct ruby_frame *frame)
{
    struct ruby *ruby = walk->ruby;
    if (!ruby_is_memo(ruby, frame->iseq, RUBY_MEMO_ISEQ))
        return false;
    frame->shown.function = ruby_iseq_label(ruby, frame->iseq, method_of(ruby, frame->environment));
    if (!frame->shown.function)
        return false;
    frame->shown.file = ruby_iseq_path(ruby, frame->iseq);
    frame->shown.line = ruby_iseq_line(ruby, frame->iseq, frame->pc);
    frame->is_core = string_starts_with(frame->shown.file, "<internal:");
    frame->shown.native_method = frame->is_core && ruby->version >= RUBY_VERSION(3, 4);

    /* From 3.4 a `rescue` stands for the method that it is in, which then is not shown again. */
    bool is_handler =
        ruby->version >= RUBY_VERSION(3, 4) && ruby_iseq_is_handler(ruby, frame->iseq);
    if (!EXCHANGE(walk->after_handler, is_handler))
        keep(walk, frame);
    return true;
}

static bool add_control_frame(struct frame_walk *walk, uint64_t address)
{
    struct ruby *ruby = walk->ruby;
    struct ruby_frame frame = {
        .iseq = ruby_word(ruby, address + ruby->at.frame_iseq),
        .pc = ruby_word(ruby, address + ruby->at.frame_pc),
        .environment = ruby_word(ruby, address + ruby->at.frame_environment),
        .self = ruby_word(ruby, address + ruby->at.frame_environment - RUBY_WORD),
    };
    uint64_t flags = ruby_word(ruby, frame.environment);
    switch (flags & KIND_MASK) {
    case KIND_CFUNC:
        return add_cfunc(walk, &frame);
    case KIND_IFUNC:
    case KIND_DUMMY:
        return true;
    case KIND_TOP:
        if (!frame.pc) /* around the Init function of an extension */
            return true;
        break;
    case KIND_METHOD:
    case KIND_BLOCK:
    case KIND_CLASS:
    case KIND_EVAL:
    case KIND_RESCUE:
        break;
    default:
        return false;
    }
    if (!add_bytecode(walk, &frame))
        return false;
    walk->frames.groups += (flags & FLAG_FINISH) != 0;
    return true;
}

/* As in Ruby's backtraces, a C function (from 3.4, any core method) is at its caller's line. */
static void locate_cfuncs(struct ruby_frames *frames)
{
    for (size_t i = frames->list.count; i-- > 1;) {
        const struct frame *caller = &frames->list.items[i].shown;
        struct frame *callee = &frames->list.items[i - 1].shown;
        if (callee->native_method) {
            callee->file = caller->file;
            callee->line = caller->line;
        }
    }
}

/* Control frames grow down from the end of the VM's stack; the one at the very end is a dummy. */
struct ruby_frames ruby_read_frames(struct ruby *ruby, uint64_t context)
{
    const struct ruby_offsets *at = &ruby->at;
    uint64_t stack = ruby_word(ruby, context + at->context_stack);
    uint64_t end = stack + ruby_word(ruby, context + at->context_stack_words) * RUBY_WORD;
    uint64_t frame = ruby_word(ruby, context + at->context_frame);
    if (!stack || !frame) /* the thread has not begun, or has ended */
        return (struct ruby_frames){.complete = true};
    if (frame < stack || frame > end || (end - frame) % at->frame_size != 0)
        return (struct ruby_frames){0};

    struct frame_walk walk = {.ruby = ruby};
    uint64_t left = (end - frame) / at->frame_size;
    for (size_t read = 0; left > 1 && read < MOST_FRAMES && add_control_frame(&walk, frame);
         read++) {
        frame += at->frame_size;
        left--;
    }
    walk.frames.complete = left <= 1;
    locate_cfuncs(&walk.frames);
    return walk.frames;
}

bool ruby_frame_calls(const struct ruby_frame *frame, const char *const *methods)
{
    const char *label = frame->shown.function, *mark = strchr(label, '#');
    return !strchr(label, ' ') && slice_is_any(slice_of(mark ? mark + 1 : label), methods);
}
