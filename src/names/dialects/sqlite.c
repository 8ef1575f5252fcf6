/* SQLite is compiled into many modules, so only its functions' names show it. */
#include "names/dialect.h"

static const struct polled_lock database_lock = {
    .functions = WORDS("sqlite3[A-Z]*", "sqliteDefaultBusyCallback", "unixSleep", "sqlite3_step",
                       "sqlite3_prepare*", "sqlite3_exec"),
    .name = "a lock on an SQLite database",
    .advice = "Find the connection that has a transaction open on this database, in this process "
              "or another (`lslocks` lists them), and commit or close it.",
};

DEFINE_DIALECT(sqlite) = {.title = "SQLite", .role = ROLE_LIBRARY, .polled_lock = &database_lock};
