/*
 * From the facts in a report to a verdict. The rules see nothing but the report, so the same ones
 * serve a live crash, a core and a pasted log, and each is as sure as the facts allow.
 */
#pragma once

#include "report/report.h"

/* Replaces the report's diagnosis, and what is derived from it: see report/verdict.h. */
void diagnose(struct report *report);
