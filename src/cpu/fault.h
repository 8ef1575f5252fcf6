/* Fills in a report's fault from the bytes of the instruction, for a process or a log alike. */
#pragma once

#include "cpu/cpu.h"
#include "report/report.h"

/*
 * For a log: `code` starts at the faulting instruction, and `thread` has whichever registers the
 * log gave. The report's `process.arch` and `signal` must be set. Does nothing for a processor or
 * an instruction that is not known.
 */
void fault_decode(struct report *report, const struct thread *thread, const uint8_t *code,
                  size_t size);

/* The same for an instruction that has been decoded. */
void fault_describe(struct report *report, const struct instruction *instruction,
                    const uint8_t *code, const struct registers *registers);

/* Says so if instructions were to be decoded, and the library for that is not here. */
void fault_note_missing_decoder(struct report *report);

/*
 * For a fault whose pointer the system may have hidden; see `struct cpu`. The registers' names say
 * which processor it is, since a log may not.
 */
const char *fault_first_argument(const struct report *report, const struct thread *thread);
bool fault_register_is_scratch(const char *name);
