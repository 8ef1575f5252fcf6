/* inquest schema */
#include "cli/commands.h"
#include "cli/help.h"
#include "report/json.h"

static int schema_main(int count, UNUSED char **operands)
{
    if (count > 0)
        return command_usage_error(&schema_command, "schema takes no arguments");

    AUTO_JSON json_t *schema = report_json_schema();
    AUTO_FREE char *text = json_dumps(schema, JSON_INDENT(2));
    return print_result(slice_of(text)) ?: print_result(SLICE("\n"));
}

const struct command schema_command = {
    .name = "schema",
    .summary = "Print the JSON Schema of a report.",
    .description = "Prints the JSON Schema that each line of --format json satisfies. It describes "
                   "every field. Later versions may add fields, and keep these as they are.",
    .exit_status = "0, or 2 on an error.",
    .examples =
        (const struct example[]){
            {"inquest schema > report.schema.json", "Save it for a validator or a code generator."},
            {0},
        },
    .main = schema_main,
};
