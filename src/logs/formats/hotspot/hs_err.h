/*
 * HotSpot's fatal error log, hs_err_pidN.log, of which the console shows the header. Its parts
 * changed order and wording between JDK 6 and 25, and pastes keep any few of them, so each line is
 * known by its own shape and not by its place. One file reads each kind of line: header.c the
 * lines behind "#", threads.c threads and their frames, fault.c the signal and the instruction,
 * and process.c the VM and the machine.
 */
#pragma once

#include "logs/parse/memory_map.h"
#include "logs/parse/registers.h"

/* What the last heading said that the lines after it are. */
enum hs_err_list {
    HS_ERR_NO_LIST,
    HS_ERR_ERROR_TEXT,
    HS_ERR_PROBLEMATIC_FRAME,
    HS_ERR_FILE_PATH,
    HS_ERR_NATIVE_FRAMES,
    HS_ERR_JAVA_FRAMES,
    HS_ERR_INSTRUCTIONS,
    HS_ERR_COMPILE_TASK,
    HS_ERR_LIBRARIES,
    HS_ERR_PRELOADED,
};

struct hs_err {
    struct report *report;
    enum hs_err_list list;
    bool has_error; /* the line that names the signal or the error has been read */
    bool has_native_frames;
    struct number pc, sp, top_of_stack;
    struct frame problematic; /* no frame while its found_by is unknown */
    struct thread java;       /* the "Java frames", until they are merged with the native ones */
    struct log_code code;
    struct memory_map map;
    string_list main_command;
    const char *limit_on_next_line;
};

/* The failing thread is the report's first. */
static inline struct thread *hs_err_thread(const struct hs_err *log)
{
    return &log->report->threads.items[0];
}

/* Each returns whether the line was of its kind. */
bool hs_err_read_header(struct hs_err *log, struct slice line);
bool hs_err_read_threads(struct hs_err *log, struct slice line);
bool hs_err_read_fault(struct hs_err *log, struct slice line);
bool hs_err_read_process(struct hs_err *log, struct slice line);

/* Fills a zeroed frame from a line of a stack, or from the header's "Problematic frame". */
bool hs_err_read_frame(struct report *report, struct slice line, struct frame *frame);

/* Each draws the conclusions that need the whole log. */
void hs_err_finish_threads(struct hs_err *log);
void hs_err_finish_fault(struct hs_err *log);
void hs_err_finish_process(struct hs_err *log);

/* The JVM often cannot unwind from a jump to nowhere. Call this once the modules are known. */
void hs_err_find_jump_origin(struct hs_err *log);
