#include "group/fingerprint.h"

void fingerprint_report(struct report *report)
{
    report->fingerprint_version = FINGERPRINT_VERSION;
}
