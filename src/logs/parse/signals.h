/* Signals as the logs of any system number them. Linux's own names are in report/fault.h. */
#pragma once

#include "base/slice.h"
#include "report/fault.h"

/* The name of a signal on `os`, a value of process.os; Linux's if that is NULL. NULL if none. */
const char *log_signal_name(const char *os, int64_t number);

/* The name of an si_code of the named signal, or NULL. */
const char *log_signal_code_name(const char *os, const char *signal, int64_t code);

/* "EXCEPTION_ACCESS_VIOLATION" for 0xc0000005, or NULL. */
const char *log_windows_exception_name(uint64_t code);

/* The first signal that the text names, as "SIGSEGV" or as "Segmentation fault"; or NULL. */
const char *log_signal_mentioned(struct slice text);

/* The si_code that the text describes, as "address not mapped to object"; or NULL. */
const char *log_signal_code_described(struct slice text);

/* Whether it is one with which a program ends itself, by a fault or by abort(). */
bool log_signal_is_crash(const char *name);

/* Whether a process sent it. Its address, and the instruction that it interrupted, mean nothing. */
bool log_signal_was_sent(const struct signal *signal);

/* Whether a program that gives up may end itself so. NULL, for a signal not known, counts. */
bool log_signal_is_way_to_abort(const char *signal);
