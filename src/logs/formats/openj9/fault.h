/*
 * What OpenJ9 says of a fault. The console prints it as KEY=VALUE, several to a line, and a
 * javacore as "KEY: VALUE" behind a tag; the keys, and the lines of native frames, are the same.
 */
#pragma once

#include "report/report.h"

/* Start with a zeroed one. */
struct j9_fault {
    struct number signal, code, windows_code, module_base;
    const char *module, *symbol, *compiled_method;
    size_t address_digits;
    struct thread context; /* only its registers */
};

/* False if the key is none of a fault's. */
bool j9_fault_read(struct j9_fault *fault, struct report *report, struct slice key,
                   struct slice value);

/* Fills in the signal and the fault, and the failing thread's registers and innermost frame. */
void j9_fault_finish(struct j9_fault *fault, struct report *report, struct thread *thread);

/* Fills a zeroed frame from "symbol+0x98 (0x2B499FFE01F1 [libfoo.so+0x11f1])". */
bool j9_read_native_frame(struct report *report, struct slice line, struct frame *frame);

/* Sets the report's kind, and what else the name and the detail of a dump event say. */
void j9_read_event(struct report *report, struct slice event, struct slice detail);
