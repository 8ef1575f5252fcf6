/*
 * A fingerprint names a problem, so that its occurrences can be counted. It comes from the cause
 * and from the names of the frames that matter, and so survives address randomisation, rebuilds
 * that move lines, the depth of a recursion and the numbers in generated names.
 */
#pragma once

#include "report/report.h"

/* Raised whenever the same report would get another fingerprint. */
enum { FINGERPRINT_VERSION = 2 };

/* Sets the fingerprints of a diagnosed report. One of version 1 that it was saved with is kept. */
void fingerprint_report(struct report *report);

/* Whether it is a snapshot that nobody took for a hang, and in which the rules found none. */
bool report_has_no_finding(const struct report *report);

/* The part of it that is not the stack: reports of different families are different problems. */
const char *fingerprint_family(struct report *report);
