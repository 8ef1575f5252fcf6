#include "report/pointer.h"

#include "report/fields.h"

static const char *const provenance_names[] = {
    [PROVENANCE_ARGUMENT] = "argument",
    [PROVENANCE_RESULT] = "result",
    [PROVENANCE_MEMORY] = "memory",
    [PROVENANCE_CONSTANT] = "constant",
};

static const struct field pointer_step_fields[] = {
    FIELD(pointer_step, function, TEXT, "A function that had the pointer."),
    FIELD(pointer_step, file, TEXT, "Its source file.", .privacy = PRIVACY_PATH),
    FIELD(pointer_step, line, INTEGER, "Where it got the pointer, or used or passed an argument."),
    FIELD(pointer_step, provenance, CHOICE, "How it got it.", CHOICES(provenance_names)),
    FIELD(pointer_step, source, TEXT, "The function that returned it, or the place that held it."),
};
static const struct record pointer_step_record = RECORD(pointer_step);

static const struct field bad_pointer_fields[] = {
    FIELD(bad_pointer, name, TEXT, "The variable or member that held the pointer."),
    FIELD(bad_pointer, function, TEXT, "The function in which it has that name."),
    FIELD(bad_pointer, field, TEXT, "The field that was being reached through it."),
    FIELD(bad_pointer, value, ADDRESS, "The pointer, without that field's offset or an index."),
    FIELD(bad_pointer, readable, FLAG, "The pointer itself leads to memory that can be read."),
    FIELD(bad_pointer, trail, RECORDS, "The functions that had it, from the fault outwards.",
          .record = &pointer_step_record),
    FIELD(bad_pointer, basis, CHOICE, "Whether the code allows no other way.",
          CHOICES(basis_names)),
};
const struct record bad_pointer_record = RECORD(bad_pointer);
