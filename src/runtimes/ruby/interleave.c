#include "runtimes/ruby/interleave.h"

#include "target/libc.h"

enum {
    MOST_TAGS = 1 << 17,
    TAG_RESULT = RUBY_WORD,
    TAG_JUMP_BUFFER = 2 * RUBY_WORD,
};

static const struct jump_buffer builtin_jump_buffer = {.size = 40, .pc_offset = 8};

/* vm_exec sets its tag's result to nil; other functions leave there whatever they find. */
struct tag {
    size_t native;   /* the frame that it is in */
    uint64_t resume; /* where a jump would land, perhaps mangled: one value for each function */
    bool result_is_nil;
};
typedef VECTOR(struct tag) tag_list;

/* Innermost first, as far as the native stack is known. */
static tag_list follow_tags(struct ruby *ruby, const struct stack *stack, uint64_t address,
                            const struct jump_buffer *buffer)
{
    tag_list tags = {0};
    for (uint64_t last = 0; address > last && tags.count < MOST_TAGS;) {
        size_t native = stack_frame_holding(stack, address);
        if (native == stack->frames.count)
            break;
        *vector_push(NULL, &tags) = (struct tag){
            .native = native,
            .resume = ruby_word(ruby, address + TAG_JUMP_BUFFER + buffer->pc_offset),
            .result_is_nil = ruby_word(ruby, address + TAG_RESULT) == ruby->at.nil,
        };
        last = EXCHANGE(address, ruby_word(ruby, address + TAG_JUMP_BUFFER + buffer->size));
    }
    return tags;
}

/*
 * A build chooses its kind of jump buffer, which lies between a tag's result and its link. The
 * right kind leads furthest.
 */
static tag_list read_tags(struct ruby *ruby, uint64_t context, const struct stack *stack)
{
    uint64_t innermost = ruby_word(ruby, context + ruby->at.context_tag);
    tag_list longest = {0};
    const struct jump_buffer *buffers[] = {&builtin_jump_buffer,
                                           &target_libc_abi(ruby->target)->jump_buffer};
    array_for_each (buffer, buffers) {
        AUTO_VECTOR tag_list tags = follow_tags(ruby, stack, innermost, *buffer);
        if (tags.count > longest.count)
            tags = EXCHANGE(longest, tags);
    }
    return longest;
}

/*
 * vm_exec is the function whose tags with a nil result are nearest in number to the groups of
 * frames. A tie goes to the outer one, since a mistake there moves the Ruby frames past nothing but
 * the VM's own.
 */
static uint64_t resume_of_vm_exec(const tag_list *tags, size_t groups)
{
    AUTO_MAP struct map counts = {0};
    vector_for_each (tag, tags)
        map_insert(&counts, tag->resume, NULL)->index += tag->result_is_nil;

    uint64_t best = 0;
    size_t least_error = SIZE_MAX;
    vector_for_each (tag, tags) {
        size_t count = map_find(&counts, tag->resume)->index;
        size_t error = MAX(count, groups) - MIN(count, groups);
        if (count > 0 && error <= least_error) {
            least_error = error;
            best = tag->resume;
        }
    }
    return best;
}

/* Compiled code stands between vm_exec and the C functions that it calls; it takes the frames. */
static size_t compiled_code_or(struct ruby *ruby, const struct stack *stack, size_t first,
                               size_t vm_exec)
{
    const struct native_frame *frames = stack->frames.items;
    for (size_t i = vm_exec; i > first && frames[i].module == ruby->module; i--)
        if (!frames[i - 1].module)
            return i - 1;
    return vm_exec;
}

/* The native frame for each call of vm_exec, innermost first. */
static index_list find_hosts(struct ruby *ruby, const struct ruby_thread *thread,
                             const struct stack *stack)
{
    AUTO_VECTOR tag_list tags = read_tags(ruby, thread->context, stack);
    uint64_t vm_exec = resume_of_vm_exec(&tags, thread->frames.groups);
    index_list hosts = {0};
    size_t first = 0;
    vector_for_each (tag, &tags) {
        if (tag->resume != vm_exec)
            continue;
        vector_append(NULL, &hosts, compiled_code_or(ruby, stack, first, tag->native));
        first = tag->native + 1;
    }
    return hosts;
}

/* A group whose vm_exec has no tag yet was pushed by the innermost of the VM's own frames. */
static size_t innermost_vm_frame(struct ruby *ruby, const struct stack *stack)
{
    size_t native = 0;
    while (native < stack->frames.count && stack->frames.items[native].module != ruby->module)
        native++;
    return native;
}

/* C functions that no Ruby code called, such as a thread's first, go outside the VM's frames. */
static size_t outermost_vm_frame(struct ruby *ruby, const struct stack *stack)
{
    size_t native = stack->frames.count;
    while (stack->complete && native > 0 && stack->frames.items[native - 1].module != ruby->module)
        native--;
    return stack->complete && native > 0 ? native - 1 : stack->frames.count;
}

void ruby_interleave(struct ruby *ruby, const struct ruby_thread *thread, struct stack *stack)
{
    const struct ruby_frames *frames = &thread->frames;
    AUTO_VECTOR index_list hosts = find_hosts(ruby, thread, stack);
    /*
     * A group is pushed before its tag and popped before it, so the innermost may lack the other.
     */
    if (stack->complete && frames->complete && hosts.count + 1 == frames->groups)
        *vector_insert(NULL, &hosts, 0) = innermost_vm_frame(ruby, stack);
    else if (frames->complete && hosts.count == frames->groups + 1)
        vector_remove(&hosts, 0, 1);

    size_t outermost = outermost_vm_frame(ruby, stack);
    vector_for_each (frame, &frames->list)
        stack_attach(stack, frame->group < hosts.count ? hosts.items[frame->group] : outermost,
                     &frame->shown);
}
