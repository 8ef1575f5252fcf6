#include "diagnose/diagnose.h"

void diagnose(struct report *report)
{
    report->diagnosis = (struct diagnosis){CAUSE_UNKNOWN, CONFIDENCE_POSSIBLE};
}
