/* What the user has asked of the pipeline. cli/settings.c has the options that fill it. */
#pragma once

#include "report/deployment.h"
#include "symbols/files/search.h"

struct receiver_settings {
    const char *command, *sentry_dsn, *otlp_url, *otlp_headers;
    struct deployment deployment;
    int64_t patience_ms; /* for the delivery of one report, to all places together */
};

struct settings {
    struct symbol_search symbols;
    int64_t deadline_ms; /* for the analysis of a live process */
    int64_t observe_ms;  /* for how long a running one is watched */
    bool no_locals, full, redact, fingerprint_v1;

    unsigned format; /* an index into output_formats */
    const char *output_path, *save_path, *termination_path;
    bool append, tee;
    uint64_t output_limit, save_limit;
    struct receiver_settings receivers;
};
