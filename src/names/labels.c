#include "names/labels.h"

#include <inttypes.h>

enum { LONGEST_PLAIN_NAME = 56, MOST_COMPARED = 256 };

void name_add_without_templates(struct buffer *out, const char *function, const char *filler)
{
    size_t depth = 0;
    for (const char *c = function; *c; c++) {
        bool opens = *c == '<' && c > function && (depth > 0 || char_is_word(c[-1])) &&
                     !slice_ends_with(slice_between(function, c), "operator") && strchr(c, '>');
        if (opens && depth++ == 0)
            buffer_add(out, filler);
        if (depth == 0)
            buffer_add_char(out, *c);
        else if (*c == '>')
            depth--;
    }
}

const char *label_function(struct arena *arena, const struct frame *frame)
{
    if (frame->function && strlen(frame->function) <= LONGEST_PLAIN_NAME)
        return frame->function;
    if (frame->function) {
        AUTO_BUFFER struct buffer name = {0};
        name_add_without_templates(&name, frame->function, "<…>");
        return arena_slice(arena, buffer_slice(&name));
    }

    const char *module = path_basename(frame->module);
    if (module && frame->module_offset.known)
        return arena_format(arena, "%s+0x%" PRIx64, module, frame->module_offset.value);
    if (module && frame->address.known)
        return arena_format(arena, "0x%" PRIx64 " in %s", frame->address.value, module);
    if (frame->address.known)
        return arena_format(arena, "%s0x%" PRIx64,
                            frame->language == LANGUAGE_JIT ? "JIT code at " : "",
                            frame->address.value);
    return module ? arena_format(arena, "code in %s", module) : "(no name)";
}

/* "molecule.cpp", but "json/__init__.py" and "parser/src/lib.rs". */
static const char *shorten_path(const char *path)
{
    const char *name = path_basename(path);
    if (!string_is_any(name, "__init__.py", "__main__.py", "__init__.pyx", "mod.rs", "lib.rs",
                       "index.js", "index.mjs", "index.cjs", "index.ts", "init.rb"))
        return name;
    while (name > path) {
        name--;
        while (name > path && name[-1] != '/' && name[-1] != '\\')
            name--;
        if (!string_starts_with_any(name, "src/", "lib/", "dist/"))
            break;
    }
    return name;
}

const char *label_place(struct arena *arena, const struct frame *frame)
{
    const char *file = shorten_path(frame->file);
    return file && frame->line ? arena_format(arena, "%s:%" PRId64, file, frame->line) : file;
}

const char *label_package(struct arena *arena, const struct frame *frame)
{
    if (!frame->package || !frame->package_version)
        return frame->package;
    return arena_format(arena, "%s %s", frame->package, frame->package_version);
}

/* A thread that was given no name has its creator's. */
static bool name_is_shared(const struct report *report, const struct thread *thread)
{
    for (size_t i = 0; i < MIN(report->threads.count, MOST_COMPARED); i++)
        if (&report->threads.items[i] != thread &&
            string_equals(report->threads.items[i].name, thread->name))
            return true;
    return false;
}

const char *label_thread(struct arena *arena, const struct report *report,
                         const struct thread *thread)
{
    const char *noun = thread->task ? "task" : "thread";
    if (thread->pid)
        return thread->name && *thread->name ? thread->name
                                             : arena_format(arena, "process %" PRId64, thread->pid);
    if (thread->name && thread->id && thread->id <= INT32_MAX && name_is_shared(report, thread))
        return arena_format(arena, "%s \"%s\" (%" PRId64 ")", noun, thread->name, thread->id);
    if (thread->name)
        return arena_format(arena, "%s \"%s\"", noun, thread->name);
    if (thread->id > INT32_MAX)
        return arena_format(arena, "%s 0x%" PRIx64, noun, (uint64_t)thread->id);
    if (thread->id)
        return arena_format(arena, "%s %" PRId64, noun, thread->id);
    return thread->handle ? arena_format(arena, "%s %s", noun, thread->handle)
                          : arena_format(arena, "a %s", noun);
}

const char *label_lock(struct arena *arena, const struct lock *lock)
{
    const char *kind = lock->kind ?: wait_class_name(lock->class);
    if (lock->class == WAIT_INTERPRETER)
        return arena_format(arena, "the %s", kind);
    const char *joined = lock->class == WAIT_TASK ? "task" : "thread";
    if (lock_is_join(lock))
        return lock->name ? arena_format(arena, "the end of %s \"%s\"", joined, lock->name)
                          : arena_format(arena, "the end of a %s", joined);
    if (lock->name && (slice_contains_ignoring_case(slice_of(lock->name), kind) ||
                       string_starts_with(lock->name, "the ")))
        return lock->name;
    const char *which = lock->name ?: lock->id;
    return which ? arena_format(arena, "%s %s", kind, which) : arena_format(arena, "a %s", kind);
}

const char *label_cycle_lock(struct arena *arena, const struct diagnosis *diagnosis, size_t index)
{
    const struct lock *lock = &diagnosis->cycle.items[index].lock;
    const char *label = label_lock(arena, lock);
    for (size_t i = 0; lock->name && lock->id && i < MIN(diagnosis->cycle.count, MOST_COMPARED);
         i++)
        if (i != index && string_equals(diagnosis->cycle.items[i].lock.name, lock->name))
            return arena_format(arena, "%s (%s)", label, lock->id);
    return label;
}
