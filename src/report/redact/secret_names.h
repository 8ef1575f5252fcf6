/* What a name, and the look of the value beside it, say about whether that value is a secret. */
#pragma once

#include "report/redact/secrets.h"

/* Takes a name in any style: DB_PASSWORD, apiKey, --access-token, -Dpass. */
enum secrecy secrecy_of_name(struct slice name);

/* False for a word such as "null"; and under a weak name, for numbers, paths and prose. */
bool secrecy_covers(enum secrecy secrecy, struct slice value);

/* The letter by which a program takes a password, as mysql has -p; or NUL. */
char secrecy_flag_of_program(struct slice program);
