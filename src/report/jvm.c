#include "report/jvm.h"

#include "report/fields.h"

static const struct field jvm_fields[] = {
    FIELD(jvm, compile_task, TEXT, "The method that was being compiled."),
};
const struct record jvm_record = RECORD(jvm);
