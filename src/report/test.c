#include "report/test.h"

#include "report/fields.h"

static const struct field test_fields[] = {
    FIELD(test, runner, TEXT, "The test runner."),
    FIELD(test, id, TEXT, "The test, as that runner names it.", .privacy = PRIVACY_FREE),
    FIELD(test, parameters, TEXT, "Those that its id lacks.", .privacy = PRIVACY_LOCALS),
    FIELD(test, suite, TEXT, "Its file or its class.", .privacy = PRIVACY_FREE),
    FIELD(test, name, TEXT, "Its name there.", .privacy = PRIVACY_FREE),
};
const struct record test_record = RECORD(test);
