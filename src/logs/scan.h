/*
 * Finds every incident in a text, in one pass and in bounded memory:
 *
 *     export    puts in order, and into lines, what is not so already
 *     window    slides over the raw bytes in search of markers
 *     queue     decodes the lines around a hit
 *     reader    learns their prefix, and hands one writer's lines to a format's parser
 *     context   adds what the lines before and after say
 *     join      makes one report of an incident's pieces
 *     origin    adds where it stands in the file, and what its wrapping says
 *
 * Nothing is shared between scans, so several threads may each run one.
 */
#pragma once

#include "logs/streams/stream.h"
#include "report/report.h"

struct scan_listener {
    /* Takes over the report, and returns false to end the scan. */
    bool (*found)(void *context, struct report *report);
    /* Something was left out, and the scan goes on. */
    void (*warn)(void *context, const char *message);
    void *context;
};

void scan_log(struct stream *text, const struct scan_listener *listener);
