#include "report/redact/secrets.h"

#include "report/redact/secret_names.h"

/*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:yyfill:enable = 0;
    re2c:tags = 1;

    w = [A-Za-z0-9_-];
    space = [ \t];
    quote = "\\"? ["'];
    opening = [bBrRuUfL]? quote;
*/

#define VALUE_ENDS " \t\r\n\"'"

/* No user name and password are longer, and the bound keeps the search for "@" linear. */
enum { USER_INFO_LIMIT = 256, SHORTEST_TOKEN = 16, SHORTEST_WEAK_LITERAL = 6 };

static struct slice text_until(const char *start, const char *ends)
{
    return (struct slice){start, strcspn(start, ends)};
}

/* The inside of a literal that may have been cut short. In JSON within JSON, \" is the quote. */
static struct slice quoted_text(const char *start)
{
    char quote = start[-1];
    const char *end = start;
    while (*end && *end != quote)
        end += end[0] == '\\' && end[1] ? 2 : 1;
    return slice_between(start, end);
}

static struct slice escaped_quoted_text(const char *start)
{
    const char *end = start;
    while (*end && !(end[0] == '\\' && end[1] == start[-1]))
        end++;
    return slice_between(start, end);
}

/* Judges a value by the name that stood before it. */
static struct slice secret_if_covered(struct secret_scanner *scanner, enum secrecy secrecy,
                                      struct slice value)
{
    scanner->found = secrecy;
    return secrecy_covers(secrecy, value) ? value : SLICE("");
}

static const char *dotted_name_start(const struct secret_scanner *scanner, struct slice last_part)
{
    const char *start = last_part.data;
    while (start > scanner->text && start > last_part.data - USER_INFO_LIMIT &&
           (char_is_word(start[-1]) || start[-1] == '.' || start[-1] == '-'))
        start--;
    return start;
}

/* Where a value without quotes ends depends on what it is a part of. */
static struct slice bare_value(const struct secret_scanner *scanner, struct slice name,
                               const char *start, enum secrecy secrecy)
{
    const char *before = dotted_name_start(scanner, name);
    if (before == scanner->text && scanner->kind == TEXT_ARGUMENT)
        return slice_of(start);
    if (secrecy == SECRECY_HEADER)
        return text_until(start, "\r\n\"'");
    switch (before == scanner->text ? '\0' : before[-1]) {
    case '?':
    case '&':
        return text_until(start, VALUE_ENDS "&");
    case ';':
        return text_until(start, VALUE_ENDS ";");
    default:
        return text_until(start, VALUE_ENDS);
    }
}

/* The value that is assigned to a name, or follows it as a flag's; nothing if there is none. */
static struct slice value_after(const struct secret_scanner *scanner, struct slice name,
                                enum secrecy secrecy)
{
    const char *YYCURSOR = name.data + name.size, *YYMARKER, *value;
    bool is_flag = name.data[0] == '-';
    /*!re2c
        assign = (quote "]"?)? space* ("=" | ":" | "=>" | ":=") space*;
        compare = space* [=!] "=" space*;
        sentence = ": " [A-Za-z] [a-z]* " " [a-z];
        gdb_pointer = ("@entry=")? "0x" [0-9a-f]+ " ";

        (assign gdb_pointer? | compare) opening { goto quoted; }
        sentence {
            /* "MissingKey: no such setting" */
            value = name.data + name.size + strlen(": ");
            return secrecy == SECRECY_WEAK ? SLICE("") : bare_value(scanner, name, value, secrecy);
        }
        assign @value [^\x00=: \t"'] { return bare_value(scanner, name, value, secrecy); }
        space+ opening               { if (is_flag) goto quoted; return SLICE(""); }
        space+ @value [^\x00 \t-] {
            return is_flag ? text_until(value, VALUE_ENDS) : SLICE("");
        }
        * { return SLICE(""); }
    */
quoted:
    return YYCURSOR[-2] == '\\' ? escaped_quoted_text(YYCURSOR) : quoted_text(YYCURSOR);
}

/* "-psecret", "-p secret", "--user=secret", or the flag with the secret in the next argument. */
static struct slice password_after_flag(struct secret_scanner *scanner, const char *start,
                                        const char *flag)
{
    const char *value = start + strlen(flag);
    scanner->syntax = NULL;
    if (*value == '\0')
        scanner->announced = SECRECY_STRONG;
    value += *value == '=';
    if (scanner->kind == TEXT_ARGUMENT && start == scanner->text)
        return slice_of(value);
    value += strspn(value, " ");
    return *value == '"' || *value == '\'' ? quoted_text(value + 1) : text_until(value, VALUE_ENDS);
}

/* The password that a word introduces in the way of the command's program, if any. */
static struct slice password_by_syntax(struct secret_scanner *scanner, struct slice word)
{
    const struct password_syntax *syntax = scanner->syntax;
    if (syntax->flag && slice_starts_with(word, syntax->flag))
        return password_after_flag(scanner, word.data, syntax->flag);
    if (syntax->long_flag && slice_is(word, syntax->long_flag))
        return password_after_flag(scanner, word.data, syntax->long_flag);
    bool stands_first = word.data == scanner->text || strchr(" =\"'", word.data[-1]);
    if (!syntax->after_slash || !stands_first || word.data[word.size] != '/')
        return SLICE("");
    scanner->syntax = NULL;
    const char *value = word.data + word.size + strlen("/");
    return *value == '"' ? quoted_text(value + 1) : text_until(value, VALUE_ENDS "@");
}

/* A setting's name may tell in any of its parts: "fs.azure.account.key.HOST=x". */
static enum secrecy secrecy_of_setting(const struct secret_scanner *scanner, struct slice word)
{
    enum secrecy secrecy = secrecy_of_name(word);
    if (secrecy != SECRECY_NONE || word.data[word.size] != '=' || scanner->kind == TEXT_CODE)
        return secrecy;
    return secrecy_of_name(slice_between(dotted_name_start(scanner, word), word.data + word.size));
}

/* auth=("al", "x") and HTTPBasicAuth("al", "x") have a user's name before the secret. */
static void watch_parentheses(struct secret_scanner *scanner, struct slice word)
{
    const char *next = word.data + word.size;
    if (next[strspn(next, " =")] != '(')
        return;
    bool logs_in = slice_is_any(word, WORDS("login", "authenticate"));
    scanner->in_parentheses =
        MAX(scanner->in_parentheses, logs_in ? SECRECY_WEAK : secrecy_of_name(word));
}

static struct slice secret_after_word(struct secret_scanner *scanner, struct slice word)
{
    if (scanner->syntax) {
        struct slice password = password_by_syntax(scanner, word);
        if (!scanner->syntax)
            return password;
    }

    /* Most words are followed by nothing that could make them a name, and need no closer look. */
    char next = word.data[word.size];
    if (scanner->kind != TEXT_CODE && next != '\0' && !strchr("=: \t\"'\\", next))
        return SLICE("");
    if (scanner->kind == TEXT_CODE && !scanner->open_quote)
        watch_parentheses(scanner, word);
    if (next != '\0' || scanner->kind == TEXT_ARGUMENT)
        scanner->syntax = password_syntax_of(word) ?: scanner->syntax;
    enum secrecy secrecy = secrecy_of_setting(scanner, word);
    if (secrecy == SECRECY_NONE)
        return SLICE("");

    if (scanner->kind == TEXT_CODE) {
        scanner->announced = MAX(scanner->announced, secrecy);
        if (!scanner->open_quote || next == scanner->open_quote)
            return SLICE("");
    } else if (scanner->kind == TEXT_ARGUMENT && next == '\0' && scanner->text[0] == '-' &&
               !strchr(scanner->text, '=')) {
        scanner->announced = secrecy;
    }
    return secret_if_covered(scanner, secrecy, value_after(scanner, word, secrecy));
}

/* In code, a secret's name speaks for the next literal: password = "x", setToken("x"). */
static struct slice secret_after_quote(struct secret_scanner *scanner, char quote)
{
    if (scanner->kind != TEXT_CODE || (scanner->open_quote && scanner->open_quote != quote))
        return SLICE("");
    scanner->open_quote = scanner->open_quote ? '\0' : quote;
    enum secrecy secrecy = MAX(scanner->announced, scanner->in_parentheses);
    if (!scanner->open_quote || secrecy == SECRECY_NONE)
        return SLICE("");
    scanner->announced = SECRECY_NONE;
    struct slice literal = quoted_text(scanner->cursor);
    if (secrecy == SECRECY_WEAK && literal.size < SHORTEST_WEAK_LITERAL)
        return SLICE("");
    return secret_if_covered(scanner, secrecy, literal);
}

static bool is_in_url(char c)
{
    return !strchr(VALUE_ENDS, c);
}

/* The password of "user:password@host", which may hold "/" and "@"; or a lone "token@host". */
static struct slice secret_in_authority(const char *start)
{
    struct slice rest = {start, strnlen(start, USER_INFO_LIMIT)};
    struct slice url = slice_take_while(&rest, is_in_url);
    size_t at = slice_find_last(url, "@");
    if (at == SLICE_NOT_FOUND)
        return SLICE("");

    struct slice user = text_until(start, ":/@[");
    if (start[user.size] != ':')
        return start[user.size] == '@' && user.size >= SHORTEST_TOKEN ? user : SLICE("");
    struct slice password = slice_from(slice_head(url, at), user.size + 1), path = password;
    bool is_port = slice_take_while(&path, char_is_digit).size > 0 && slice_starts_with(path, "/");
    return is_port ? SLICE("") : password;
}

/* Tells "Bearer x7Kq…" from "basic arithmetic". */
static bool looks_random(struct slice word)
{
    for (size_t i = 1; i < word.size; i++)
        if (char_is_digit(word.data[i]) || (word.data[i] >= 'A' && word.data[i] <= 'Z'))
            return true;
    return false;
}

static struct slice passed(const struct secret_scanner *scanner, const char *start)
{
    return slice_between(start, scanner->cursor);
}

/* Passes one token, and returns the secret that it is or that it introduces, if any. */
static struct slice scan_token(struct secret_scanner *scanner)
{
    const char *start = scanner->cursor, *YYMARKER = start, *from, *to;
    /*!stags:re2c format = 'const char *@@ = NULL;'; */
    /*!re2c
        re2c:define:YYCURSOR = "scanner->cursor";

        issued = ("AKIA" | "ASIA") [A-Z0-9]{16} w*
               | ("gh" [pousr] "_" | "github_pat_" | "glpat-" | "xox" [a-z] "-" | "xapp-" | "AIza"
                  | [sr] "k_" ("live" | "test") "_" | "whsec_" | "pypi-AgE" | "sntry" [a-z] "_"
                  | "ya29." | "hvs." | "dckr_pat_") w{16,}
               | "sk-" w{20,}
               | ("hf_" | "npm_") [A-Za-z0-9]{30} w*
               | "SG." w{16,} "." w{16,}
               | "eyJ" w{8,} "." w+ ("." w*)?;
        private_key = "-----BEGIN " [A-Z ]* "PRIVATE KEY" [A-Z ]* "-----";
        webhook = "hooks.slack.com/services/" | "discord.com/api/webhooks/";
        password = [^\x00 \t\r\n"':@/]+;
        server = "tcp(" | w+ "." [A-Za-z] | w+ ":" [0-9];

        issued                        { return passed(scanner, start); }
        private_key @from [^\x00"']+  { return passed(scanner, from); }
        webhook @from (w | "/")+      { return passed(scanner, from); }
        ('bearer' | 'basic') " "+ @from (w | [.~+/=]){8,} {
            struct slice value = passed(scanner, from);
            scanner->cursor = from;
            return looks_random(value) ? value : SLICE("");
        }
        ":" @from password @to "@" server      { return slice_between(from, to); }
        ":thin:" w+ "/" @from password @to "@" { return slice_between(from, to); }

        "://"                 { return secret_in_authority(scanner->cursor); }
        w+                    { return secret_after_word(scanner, passed(scanner, start)); }
        ["']                  { return secret_after_quote(scanner, *start); }
        ")" {
            if (!scanner->open_quote)
                scanner->in_parentheses = SECRECY_NONE;
            return SLICE("");
        }
        "\\" ["'\\nrt] | [^]  { return SLICE(""); }
    */
}

void secret_scanner_start(struct secret_scanner *scanner, const char *text)
{
    scanner->text = scanner->cursor = text;
}

bool secret_scanner_next(struct secret_scanner *scanner, struct slice *secret)
{
    *secret = SLICE("");
    if (scanner->cursor == scanner->text && scanner->announced != SECRECY_NONE) {
        enum secrecy secrecy = EXCHANGE(scanner->announced, SECRECY_NONE);
        struct slice argument = slice_of(scanner->text);
        if (!slice_starts_with(argument, "--"))
            *secret = secret_if_covered(scanner, secrecy, argument);
    }
    while (secret->size == 0 && *scanner->cursor) {
        scanner->found = SECRECY_STRONG;
        *secret = scan_token(scanner);
    }
    if (secret->size == 0)
        return false;
    scanner->cursor = secret->data + secret->size;
    return true;
}

enum secrecy secret_in_variable(const char *name, const char *value, struct slice *secret)
{
    enum secrecy secrecy = secrecy_of_name(slice_of(name));
    if (secrecy == SECRECY_NONE)
        return SECRECY_NONE;
    *secret = slice_of(value);
    /* 'x', b'x' and gdb's 0x5591 "x" keep their frame; what a bracket holds is masked whole. */
    size_t prefix = strspn(value, "0123456789abcdefx ");
    if (value[prefix] == '"' || value[prefix] == '\'') {
        struct slice inside = quoted_text(value + prefix + 1);
        if (strspn(inside.data + inside.size, "\"'.") == strlen(inside.data + inside.size))
            *secret = inside;
    }
    return secrecy_covers(secrecy, *secret) ? secrecy : SECRECY_NONE;
}
