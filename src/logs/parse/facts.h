/*
 * Lines that each state one fact, such as "MemTotal: 7653248 kB". A format lists them in a table
 * that says where in the report each belongs. The first value that a log gives for a fact stands.
 */
#pragma once

#include "report/report.h"

enum fact_type {
    FACT_TYPE_TEXT,
    FACT_TYPE_ID,
    FACT_TYPE_NUMBER,
    FACT_TYPE_DETAIL,
    FACT_TYPE_LIMIT
};

struct log_fact {
    /* See logs/parse/pattern.h. Its first field is the value. After "..." it may begin anywhere. */
    const char *pattern;
    enum fact_type type;
    size_t offset;    /* in struct report */
    const char *name; /* of a detail or a limit */
    uint64_t unit;
};

#define FACT_TEXT(pattern, member)                                                                 \
    {                                                                                              \
        pattern, FACT_TYPE_TEXT, offsetof(struct report, member), NULL, 1                          \
    }
#define FACT_ID(pattern, member)                                                                   \
    {                                                                                              \
        pattern, FACT_TYPE_ID, offsetof(struct report, member), NULL, 1                            \
    }
#define FACT_NUMBER(pattern, member, unit)                                                         \
    {                                                                                              \
        pattern, FACT_TYPE_NUMBER, offsetof(struct report, member), NULL, unit                     \
    }
#define FACT_DETAIL(pattern, name)                                                                 \
    {                                                                                              \
        pattern, FACT_TYPE_DETAIL, 0, name, 1                                                      \
    }
#define FACT_LIMIT(pattern, name, unit)                                                            \
    {                                                                                              \
        pattern, FACT_TYPE_LIMIT, 0, name, unit                                                    \
    }

/*
 * Records every fact of the table that the line states; false if there is none. The table ends with
 * a row of zeroes.
 */
bool log_read_facts(struct report *report, const struct log_fact *facts, struct slice line);

/* The report's limit of that name, which must be a literal; added if need be. */
struct limit *log_limit(struct report *report, const char *name);

/* Keeps the first few messages of an incident; what follows them is mostly their echo. */
void log_add_message(struct report *report, enum message_origin origin, struct slice text);

/* Either text may be empty. */
void log_add_dump(struct report *report, const char *kind, struct slice path, struct slice failure);
void log_add_detail(struct report *report, const char *name, struct slice value);

/* Adds the words of a line, which are divided by spaces, to a list. */
void log_add_words(struct report *report, string_list *list, struct slice line);
