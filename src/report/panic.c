#include "report/panic.h"

#include "report/fields.h"

static const struct field panic_fields[] = {
    FIELD(panic, message, TEXT, "What it said.", .privacy = PRIVACY_FREE),
    FIELD(panic, file, TEXT, "The source file that raised it.", .privacy = PRIVACY_PATH),
    FIELD(panic, line, INTEGER, "The line in that file."),
};
const struct record panic_record = RECORD(panic);
