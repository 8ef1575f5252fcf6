/* What a name, and the look of the value beside it, say about whether that value is a secret. */
#pragma once

#include "report/redact/secrets.h"

/* Takes a name in any style: DB_PASSWORD, apiKey, --access-token, -Dpass. */
enum secrecy secrecy_of_name(struct slice name);

/* False for a word such as "null"; and under a weak name, for numbers, paths and prose. */
bool secrecy_covers(enum secrecy secrecy, struct slice value);

/* How some programs take a password, where no name gives it away. */
struct password_syntax {
    const char *const *programs;
    const char *flag, *long_flag;
    bool after_slash; /* as in Oracle's "user/password@database" */
};

/* NULL for any other word. */
const struct password_syntax *password_syntax_of(struct slice program);
