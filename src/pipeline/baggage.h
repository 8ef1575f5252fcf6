/*
 * "name=value,name=value" with percent-encoding: the form, from W3C Baggage, in which
 * OpenTelemetry's variables list headers and attributes.
 */
#pragma once

#include "report/value.h"

/* Empty members are passed over. Fails on a bad name, and on a control character in a value. */
bool baggage_parse(struct arena *arena, const char *list, pair_list *pairs);
