#include "logs/parse/facts.h"

#include "logs/parse/pattern.h"

enum { MESSAGE_LIMIT = 6, DUMP_LIMIT = 32, WORD_COUNT_LIMIT = 4096 };

struct limit *log_limit(struct report *report, const char *name)
{
    vector_for_each (limit, &report->surroundings.limits)
        if (string_equals(limit->name, name))
            return limit;
    struct limit *limit = vector_push(&report->arena, &report->surroundings.limits);
    limit->name = name;
    return limit;
}

void log_add_message(struct report *report, enum message_origin origin, struct slice text)
{
    if (report->messages.count < MESSAGE_LIMIT)
        report_add_message(report, origin, text);
}

void log_add_dump(struct report *report, const char *kind, struct slice path, struct slice failure)
{
    if (report->surroundings.dumps.count < DUMP_LIMIT)
        vector_append(&report->arena, &report->surroundings.dumps,
                      ((struct dump){kind, report_text(report, path), report_text(report, failure),
                                     dump_type_of(kind)}));
}

void log_add_detail(struct report *report, const char *name, struct slice value)
{
    value = slice_trim(value);
    if (value.size > 0 && !pairs_get(&report->details, name))
        pairs_set(&report->arena, &report->details, slice_of(name), value);
}

void log_add_words(struct report *report, string_list *list, struct slice line)
{
    for (struct slice word;
         list->count < WORD_COUNT_LIMIT && (word = slice_take_word(&line)).size > 0;)
        vector_append(&report->arena, list, report_text(report, word));
}

static void set_number(struct number *number, const struct match *match, uint64_t unit)
{
    /* Runtimes print -1, or a number near 2^63, for "no limit". */
    if (!number->known && match->number[0] < (UINT64_C(1) << 62) / unit)
        *number = KNOWN(match->number[0] * unit);
}

static void record(struct report *report, const struct log_fact *fact, const struct match *match)
{
    void *member = (char *)report + fact->offset;
    switch (fact->type) {
    case FACT_TYPE_TEXT:
        *(const char **)member = *(const char **)member ?: report_text(report, match->text[0]);
        break;
    case FACT_TYPE_ID:
        *(int64_t *)member = *(int64_t *)member ?: (int64_t)match->number[0];
        break;
    case FACT_TYPE_NUMBER:
        set_number(member, match, fact->unit);
        break;
    case FACT_TYPE_DETAIL:
        log_add_detail(report, fact->name, match->text[0]);
        break;
    case FACT_TYPE_LIMIT:
        set_number(&log_limit(report, fact->name)->limit, match, fact->unit);
        break;
    }
}

bool log_read_facts(struct report *report, const struct log_fact *facts, struct slice line)
{
    bool found = false;
    for (const struct log_fact *fact = facts; fact->pattern; fact++) {
        struct match match;
        bool anywhere = string_starts_with(fact->pattern, "...");
        if (anywhere ? pattern_find(line, fact->pattern + strlen("..."), &match)
                     : pattern_match(line, fact->pattern, &match)) {
            record(report, fact, &match);
            found = true;
        }
    }
    return found;
}
