/*
 * A report as an event for other systems: Sentry, OpenTelemetry and Kubernetes. These show one
 * stack and one line first, and want to know which deployment the event belongs to.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "report/report.h"

struct event {
    const struct report *report;
    struct slice json; /* the report, as it is saved */
    char id[33];       /* the same whenever this report is sent, so receivers can drop a repeat */
    int64_t time_ms;
    const struct thread *thread;  /* the one to show, or NULL */
    struct deployment deployment; /* with the program for a service that has no name */
};

struct event event_of(const struct report *report, struct slice json);

/* Adds an envelope. With `attach_report` it carries the whole report too. */
void sentry_add_envelope(struct buffer *out, const struct event *event, bool attach_report);

/* Fails on a release or an environment that Sentry refuses, which an envelope leaves out. */
bool sentry_check_deployment(const struct deployment *deployment, struct error *error);

/* Adds an OTLP/HTTP request in JSON, with one log record. */
void otlp_add_request(struct buffer *out, const struct event *event);

/* A pod's containers share 12 KiB of termination messages, so this fits even twelve of them. */
enum { TERMINATION_MESSAGE_LIMIT = 1000 };
void termination_add_message(struct buffer *out, const struct report *report);

/* For those three. */

enum event_level { LEVEL_INFO, LEVEL_WARNING, LEVEL_ERROR, LEVEL_FATAL };

enum event_level event_level(const struct report *report);
/* The one that the verdict is about; failing that, the first with a stack, or NULL. */
const struct thread *event_thread(const struct report *report);
/* The program's name, or NULL. */
const char *event_program(const struct report *report);
/* What kind of failure it is, as an exception's class would say. */
const char *event_type(const struct report *report);
/* Adds "chem::Atom::mass (molecule.cpp:11)". */
void event_add_frame(struct buffer *out, const struct frame *frame);

/* Whether a frame is left out when a stack is cut to `limit` frames, in its middle. */
bool event_omits_frame(size_t index, size_t count, size_t limit);
