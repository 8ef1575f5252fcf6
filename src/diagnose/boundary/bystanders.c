/* Code in which a bad pointer often comes to light, and seldom begins. */
#include "diagnose/boundary/rules.h"
#include "diagnose/rules.h"
#include "names/language.h"
#include "names/packages.h"
#include "names/roles.h"

enum { MOST_NAMED = 4 };

static bool is_glue(const struct frame *frame)
{
    return frame->role == ROLE_GLUE && frame->language != LANGUAGE_JIT;
}

/* The runtime checks every access of such code, unless it asks for raw memory. */
static bool is_checked_code(const struct judgement *judgement, const struct frame *frame)
{
    return frame == judgement->top && frame_is_managed(frame) && !frame->native_method &&
           frame->role == ROLE_USER && frame_interface(frame)->checks_every_access;
}

const struct frame *find_carrier(const struct judgement *judgement)
{
    const struct frame *frame = judgement->blamed, *last = vector_last(&judgement->thread->frames);
    while (frame < last && frame->role == ROLE_RUNTIME && !frame_is_managed(frame))
        frame++;
    return is_glue(frame) ? frame : NULL;
}

/* As opposed to the libraries that come with the system or with the runtime. */
static bool is_extension(struct arena *arena, const char *path)
{
    struct package package;
    if (!path_is_shared_library(path) || module_role(path) != ROLE_USER)
        return false;
    if (string_starts_with(path_basename(path), "lib"))
        return !string_contains_any(path, "/lib/", "/lib64/");
    return !string_contains_any(path, "/lib/ruby/", "-gnu/ruby/", "/gconv/") ||
           package_of_path(arena, path, &package);
}

/* Those that could have damaged the objects of the runtime that failed, the user's own first. */
static string_list find_extensions(const struct judgement *judgement)
{
    struct arena *arena = &judgement->report->arena;
    string_list names = {0};
    struct package package;
    if (!frame_interface(judgement->blamed)->exposes_objects)
        return names;
    vector_for_each (module, &judgement->report->modules) {
        if (!is_extension(arena, module->path))
            continue;
        bool is_installed = package_of_path(arena, module->path, &package);
        const char *name = is_installed ? package.name : path_basename(module->path);
        if (!string_list_contains(&names, name))
            *vector_insert(arena, &names, is_installed ? names.count : 0) = name;
    }
    return names;
}

static void suspect_extensions(struct judgement *judgement)
{
    string_list names = find_extensions(judgement);
    AUTO_BUFFER struct buffer list = {0};
    text_add_list(&list, &names, MOST_NAMED);
    add_first_step(judgement,
                   "%s seldom fails by itself. Suspect native code that mishandled its objects "
                   "earlier, as by a wrong or missing reference: %s.",
                   judgement->blamed->package ?: "The runtime", buffer_string(&list));
}

static bool blames_bystander(const struct judgement *judgement)
{
    const struct frame *blamed = judgement->blamed;
    enum cause cause = judgement->report->diagnosis.cause;
    if (!blamed || (cause != CAUSE_NULL_DEREFERENCE && cause != CAUSE_BAD_ADDRESS) ||
        !report_is_first_hand(judgement->report))
        return false;
    return find_carrier(judgement) || is_checked_code(judgement, blamed) ||
           (blamed->role == ROLE_RUNTIME &&
            (thread_native_frame(judgement->thread) || find_extensions(judgement).count > 0));
}

void bystander_advice(struct judgement *judgement)
{
    struct diagnosis *diagnosis = &judgement->report->diagnosis;
    if (!blames_bystander(judgement))
        return;
    diagnosis->culprit = NULL;
    diagnosis->confidence = MIN(diagnosis->confidence, CONFIDENCE_LIKELY);
    const struct frame *blamed = judgement->blamed, *carrier = find_carrier(judgement);
    if (carrier)
        add_first_step(judgement,
                       "%s only carries the call. Check its declared types against the C "
                       "prototype, and that its arguments are still alive.",
                       carrier->package ?: "The FFI");
    else if (frame_is_managed(blamed))
        add_first_step(judgement,
                       "%s code does not fault by itself: look at the native libraries, and at any "
                       "use of raw memory.",
                       language_title(blamed->language));
    else if (!thread_native_frame(judgement->thread))
        suspect_extensions(judgement);
    else
        add_first_step(judgement, "The fault is inside %s, under a call from %s: check that first.",
                       blamed->package ?: "the runtime",
                       say_code(judgement, thread_native_frame(judgement->thread), NULL));
}
