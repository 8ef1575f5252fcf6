#include "report/redact/secret_names.h"

enum { NAME_TAIL = 96 };

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

/* Spells "DB_PASSWORD2", "dbPassword" and "db-password" alike, as " db password". */
static void split_words(struct slice name, char words[static 2 * NAME_TAIL + 1])
{
    slice_skip(&name, "-D");
    name = slice_from(name, name.size > NAME_TAIL ? name.size - NAME_TAIL : 0);
    char previous = '\0';
    for (size_t i = 0; i < name.size; previous = name.data[i++]) {
        char c = name.data[i];
        if (!char_is_letter(c))
            continue;
        if (!char_is_letter(previous) || (is_upper(c) && !is_upper(previous)))
            *words++ = ' ';
        *words++ = is_upper(c) ? (char)(c - 'A' + 'a') : c;
    }
    *words = '\0';
}

enum secrecy secrecy_of_name(struct slice name)
{
    char words[2 * NAME_TAIL + 1];
    split_words(name, words);
    const char *YYCURSOR = words, *YYMARKER;
    /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:yyfill:enable = 0;

        any = [^\x00]*;
        end = [\x00];
        about = "file" | "path" | "dir" | "name" | "type" | "len" | "length" | "size" | "count"
              | "stdin" | "prompt" | "policy" | "provider" | "enabled" | "error" | "exception";
        ordinary = "sort" | "primary" | "foreign" | "cache" | "hash" | "partition" | "public"
                 | "min" | "max";
        strong = "password" | "passwd" | "passphrase" | "secret" | "credential";
        strong_end = ("api" | "access" | "private" | "account" | "signing") " "? "key"
                   | ("api" | "access" | "auth" | "refresh" | "session") " "? "token"
                   | "storepass" | "keypass" | "requirepass" | "sshpass" | "pgpass"
                   | "masterauth" | "passin" | "passout" | "proxy user";
        /* Hadoop puts an account or a host after these. */
        strong_middle = " account key " | " sas ";
        weak_word = "key" | "pass" | "pwd" | "pw" | "auth" | "creds" | "sig" | "signature" | "jwt"
                  | "pat" | "session" " "? "id" | "jsessionid";

        any " " about end                        { return SECRECY_NONE; }
        any " " ordinary " key" end              { return SECRECY_NONE; }
        " no " any end                           { return SECRECY_NONE; }
        any ("authorization" | "cookie") end     { return SECRECY_HEADER; }
        any (strong | strong_middle) any end     { return SECRECY_STRONG; }
        any strong_end end                       { return SECRECY_STRONG; }
        (any "token" | any " " weak_word) end    { return SECRECY_WEAK; }
        *                                        { return SECRECY_NONE; }
    */
}

static bool is_small_number_or_address(struct slice value)
{
    enum { SHORTEST_PIN = 4 };
    size_t size = value.size;
    bool hex = slice_skip(&value, "0x");
    slice_take_while(&value, hex ? char_is_hex : char_is_digit);
    return !char_is_word(slice_at(value, 0)) && value.size <= 1 &&
           size - value.size < (hex ? sizeof "0x7fff12345678abcd" : SHORTEST_PIN);
}

bool secrecy_covers(enum secrecy secrecy, struct slice value)
{
    /* glibc writes "check_password: Assertion `x' failed", and gdb "key=<optimized out>". */
    const char *const *no_secrets = WORDS("", "null", "NULL", "nil", "None", "nothing", "true",
                                          "false", "True", "False", "Assertion", "<optimized");
    if (secrecy == SECRECY_NONE || slice_is_any(value, no_secrets))
        return false;
    return secrecy != SECRECY_WEAK ||
           !(is_small_number_or_address(value) || slice_contains(value, " ") ||
             slice_starts_with_any(value, WORDS("/", "./", "../", "~/", "SIG")));
}

static const struct password_syntax syntaxes[] = {
    {WORDS("mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlbinlog",
           "mysqlsh", "mariadb", "mariadb-dump", "mariadb-admin", "mariadb-import", "mariadb-check",
           "mariadb-binlog", "mariadb-backup", "mariabackup", "xtrabackup", "mongo", "mongosh",
           "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh", "cypher-shell",
           "beeline", "sshpass", "7z", "7za", "rar", "unrar"),
     "-p"},
    {WORDS("login"), "-p"}, /* of docker, podman, helm, oc, az and others */
    {WORDS("sqlcmd", "bcp", "isql", "zip", "unzip", "ipmitool", "mosquitto_pub", "mosquitto_sub"),
     "-P"},
    {WORDS("redis-cli", "redis-benchmark", "valkey-cli", "keydb-cli"), "-a"},
    {WORDS("ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami"), "-w"},
    {WORDS("curl", "lftp"), "-u", "--user"},
    {WORDS("smbclient", "rpcclient"), "-U", "--user"},
    {WORDS("sqlplus", "sqlldr", "expdp", "impdp", "rman", "dgmgrl"), .after_slash = true},
};

const struct password_syntax *password_syntax_of(struct slice program)
{
    array_for_each (syntax, syntaxes)
        if (slice_is_any(program, syntax->programs))
            return syntax;
    return NULL;
}
