#include "names/interface.h"

static bool claims(const struct dialect *dialect, const struct frame *frame)
{
    if (frame->language && dialect_interface(dialect)->language == frame->language)
        return true;
    return !frame_is_managed(frame) && !frame->module &&
           name_matches_any(frame->function, dialect->functions);
}

const struct dialect *dialect_of_frame(const struct frame *frame)
{
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++)
        if (claims(*dialect, frame))
            return *dialect;
    return dialect_of_module(frame->module);
}

const struct interface *dialect_interface(const struct dialect *dialect)
{
    static const struct interface none;
    return dialect && dialect->interface ? dialect->interface : &none;
}

const struct interface *frame_interface(const struct frame *frame)
{
    return dialect_interface(dialect_of_frame(frame));
}

const char *dialect_fix(const struct dialect *dialect, enum root_cause root_cause)
{
    for (const struct root_cause_text *fix = dialect_interface(dialect)->fixes; fix && fix->text;
         fix++)
        if (fix->root_cause == root_cause)
            return fix->text;
    return NULL;
}

const struct dialect *dialect_complaining(const char *message, enum root_cause root_cause)
{
    for (const struct dialect *const *dialect = dialect_table; *dialect; dialect++) {
        const struct root_cause_text *complaint = dialect_interface(*dialect)->complaints;
        for (; complaint && complaint->text; complaint++)
            if (complaint->root_cause == root_cause && string_contains(message, complaint->text))
                return *dialect;
    }
    return NULL;
}
