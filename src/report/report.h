/*
 * A report: all that is known of one incident. Collectors (a live process, a core, a log) record
 * facts in it, and every later stage works on the report alone. Everything in it lives in its
 * arena or is a string literal. report.c describes each field for the JSON Schema.
 */
#pragma once

#include "report/boundary.h"
#include "report/defect.h"
#include "report/deployment.h"
#include "report/diagnosis.h"
#include "report/fault.h"
#include "report/heap.h"
#include "report/job.h"
#include "report/jvm.h"
#include "report/panic.h"
#include "report/rank_outcome.h"
#include "report/surroundings.h"
#include "report/thread.h"

/* Raised only when a report of the old version would be misread; new fields do not count. */
enum { REPORT_SCHEMA = 1 };
/* Raised when rules come to need a new field, which report/upgrade.c then gives older reports. */
enum { REPORT_REVISION = 3 };

enum kind {
    KIND_UNKNOWN,
    KIND_CRASH,
    KIND_HANG, /* a log says so, or the diagnosis of a dump does: see report/verdict.h */
    KIND_DUMP,
    KIND_EXCEPTION,
    KIND_OUT_OF_MEMORY,
};

/* What rules may know of a source. Its format is a name, for people and for the readers of logs. */
enum source_type {
    SOURCE_OTHER_LOG,
    SOURCE_LIVE,
    SOURCE_CORE,
    SOURCE_HOTSPOT_LOG, /* the JVM's own account of its death */
    SOURCE_OPENJ9_LOG,
    SOURCE_GPU_LOG,
};

struct source {
    const char *format; /* "live", "core", "hotspot", ... */
    const char *path;
    int64_t line;
    const char *trigger; /* why a snapshot was taken: "attach", "timeout", "watch", "SIGQUIT" */
    bool truncated;
    bool suspected; /* the snapshot was taken because the process had run out of time */
};

struct open_file {
    const char *path;
    const char *mode; /* "read", "write", "read-write" or "append" */
    struct number descriptor, offset, size;
};

struct process {
    int64_t pid, parent_pid;
    int64_t inner_pid; /* in a container, the id that it knows itself by */
    const char *name, *executable;
    string_list command;
    const char *directory, *user;
    struct number uid, gid; /* the real ones */
    const char *os, *os_version, *arch, *cpu;
    struct number uptime_ms;
    struct number exit_status; /* as a shell would show it */
    VECTOR(struct open_file) open_files;
    bool forked; /* it has run no program since it was forked */
    struct rank rank;
    VECTOR(struct child_death) dead_children;
};

struct runtime_version {
    const char *name; /* "cpython", "hotspot", "openj9", "ruby", "julia", "cuda" */
    const char *version;
};

struct loaded_module {
    const char *path;
    struct number base, size;
    const char *build_id;
    bool replaced; /* or deleted, since it was loaded */
};

/* What a package manager's records say of a file that a frame is in. */
struct package {
    const char *path; /* the file; for Java, the class's package, as in "org.sqlite" */
    const char *name, *version;
    bool local; /* it was installed from a folder of source code, so it is the user's own */
};

enum message_origin {
    MESSAGE_UNKNOWN,
    MESSAGE_FATAL,  /* last words: glibc's abort message, an assertion, a [BUG] line, a GPU error */
    MESSAGE_NEARBY, /* a line of the log, shortly before the incident, that may bear on it */
};

struct message {
    enum message_origin origin;
    const char *text;
};

/* An exception that nothing caught, or that led to the incident. */
struct exception {
    const char *type, *message;
};

struct report {
    int64_t schema, revision;
    enum kind kind;
    bool kind_derived;
    bool warning; /* the incident was foreseen, and had not happened yet */
    struct source source;
    const char *time, *host;
    struct deployment deployment;
    struct process process;
    VECTOR(struct runtime_version) runtimes;
    struct signal signal;
    struct fault fault;
    struct exception exception;
    struct panic panic;
    struct defect defect;
    rank_outcomes ranks;
    VECTOR(struct message) messages;
    struct diagnosis diagnosis;
    VECTOR(struct thread) threads;
    struct progress progress;
    struct job_summary job;
    struct heap heap;
    struct boundary boundary;
    struct jvm jvm;
    struct surroundings surroundings;
    VECTOR(struct loaded_module) modules;
    VECTOR(struct package) packages;
    pair_list details; /* what a format says that has no field: for people, not for rules */
    string_list notes; /* what is missing from the report, and why */
    const char *fingerprint;
    int64_t fingerprint_version;
    const char *fingerprint_v1;

    struct arena arena;
};

/* The format must be a string literal. */
__attribute__((returns_nonnull)) struct report *report_new(enum kind kind, const char *format);
void report_free(struct report *report);
DEFINE_CLEANUP(struct report *, report_free)
#define AUTO_REPORT AUTO(report_free_at)

/* A copy of the text in the report's arena, trimmed; NULL if nothing is left. */
const char *report_text(struct report *report, struct slice text);

/* Each returns a zeroed item, which stays in place until the next of its kind is added. */
struct thread *report_add_thread(struct report *report);
struct frame *report_add_frame(struct report *report, struct thread *thread);

/* These copy their text, and leave out what the report has already. */
void report_add_runtime(struct report *report, const char *name, struct slice version);
void report_add_message(struct report *report, enum message_origin origin, struct slice text);
PRINTF_LIKE(2) void report_add_note(struct report *report, const char *format, ...);

/* Each returns NULL if there is none. */
struct thread *report_find_thread(const struct report *report, int64_t id);
struct thread *report_failing_thread(const struct report *report);
const struct runtime_version *report_find_runtime(const struct report *report, const char *name);
const struct loaded_module *report_find_module(const struct report *report, const char *path);

/* Whether each thread waits, with no time limit, for a lock or a thread of this process. */
bool report_all_threads_wait(const struct report *report);

enum source_type report_source(const struct report *report);
/* Whether it is a picture of a living process, and not of a death. */
bool report_is_snapshot(const struct report *report);
/* Whether inquest itself examined the process or its core, as opposed to reading a log. */
bool report_is_first_hand(const struct report *report);

const char *kind_name(enum kind kind);

extern const struct record report_record;
