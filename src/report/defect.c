#include "report/defect.h"

#include "report/fields.h"

static const char *const type_names[] = {
    [DEFECT_OUT_OF_BOUNDS] = "out-of-bounds",
    [DEFECT_USE_AFTER_FREE] = "use-after-free",
    [DEFECT_USE_AFTER_SCOPE] = "use-after-scope",
    [DEFECT_DOUBLE_FREE] = "double-free",
    [DEFECT_INVALID_FREE] = "invalid-free",
    [DEFECT_MISMATCHED_FREE] = "mismatched-free",
    [DEFECT_NULL_ACCESS] = "null-access",
    [DEFECT_WILD_ACCESS] = "wild-access",
    [DEFECT_UNINITIALIZED] = "uninitialized",
    [DEFECT_DATA_RACE] = "data-race",
    [DEFECT_LOCK_ORDER] = "lock-order",
    [DEFECT_ARITHMETIC] = "arithmetic",
    [DEFECT_OTHER] = "other",
};

static const struct field variable_fields[] = {
    FIELD(variable, name, TEXT, "Its name."),
    FIELD(variable, local, FLAG, "It is on a stack."),
    FIELD(variable, address, ADDRESS, "Where it begins."),
    FIELD(variable, size, NUMBER, "Its size in bytes."),
};
static const struct record variable_record = RECORD(variable);

static const struct field defect_fields[] = {
    FIELD(defect, type, CHOICE, "What the program did.", CHOICES(type_names)),
    FIELD(defect, checker, TEXT, "The tool that caught it."),
    FIELD(defect, description, TEXT, "The tool's words for it.", .privacy = PRIVACY_FREE),
    FIELD(defect, variable, RECORD, "The variable that was accessed.", .record = &variable_record),
    FIELD(defect, earlier_access, CHOICE, "In a race, what the other thread did.",
          CHOICES(access_names)),
};
const struct record defect_record = RECORD(defect);
