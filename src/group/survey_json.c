#include "group/survey_json.h"

#include "report/json.h"

void problem_write_json(struct buffer *out, const struct problem *problem,
                        const struct report *example)
{
    buffer_add_char(out, '{');
    record_write_members(out, &problem_record, problem);
    /* A problem that is gone has neither sources nor an example. */
    buffer_add(out, example ? "\"example\":" : "\"sources\":[]");
    if (example)
        record_write_json(out, &report_record, example);
    buffer_add(out, "}\n");
}

static bool read_problem(struct survey *survey, const json_t *json, struct error *error)
{
    struct problem *problem = vector_push(NULL, &survey->problems);
    if (!record_from_json(&survey->arena, &problem_record, problem, json, error))
        return false;
    return (problem->fingerprint && problem->title && problem->count.known) ||
           error_set(error, "this is not what 'inquest group --format json' writes");
}

/* Besides JSON Lines it takes what jq makes of them: indented, or gathered in an array. */
bool survey_read_json(struct survey *survey, struct slice text, struct error *error)
{
    slice_skip(&text, "\xef\xbb\xbf");
    while (slice_skip_spaces(&text), text.size > 0) {
        json_error_t syntax;
        AUTO_JSON json_t *json = json_loadb(text.data, text.size, JSON_DISABLE_EOF_CHECK, &syntax);
        if (!json)
            return error_set(error, "problem %zu is not JSON: %s", survey->problems.count + 1,
                             syntax.text);
        text = slice_from(text, (size_t)syntax.position);

        for (size_t i = 0; i < (json_is_array(json) ? json_array_size(json) : 1); i++)
            if (!read_problem(survey, json_array_get(json, i) ?: json, error))
                return error_add_context(error, "problem %zu", survey->problems.count);
    }
    return true;
}
