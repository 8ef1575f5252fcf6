#include "report/redact/redact.h"
#include "report/redact/rewrite.h"

static void remove_if_locals(UNUSED struct rewrite *rewrite, const struct field *field,
                             void *member)
{
    if (field->privacy != PRIVACY_LOCALS)
        return;
    if (field->type == FIELD_TEXT)
        *(const char **)member = NULL;
    else
        *(pair_list *)member = (pair_list){0};
}

void report_remove_locals(struct report *report)
{
    AUTO_REWRITE struct rewrite rewrite = {.report = report};
    rewrite_fields(&rewrite, remove_if_locals);
}

static void track_name(struct rewrite *rewrite, struct slice name)
{
    /* These name nobody, and are words of many a path and message. */
    if (name.size < 2 || slice_is_any(name, WORDS("root", "localhost", "user", "app", "home")))
        return;
    rewrite_add_word(rewrite, name);
}

static void mask_name(struct rewrite *rewrite, const char *start, const char *end)
{
    rewrite_replace(rewrite, slice_between(start, end), MASK);
    track_name(rewrite, slice_between(start, end));
}

/* Finds names by their place: in a home's path, a URL, an address, or after "user=" or "host=". */
static void mask_placed_names(struct rewrite *rewrite, const char *text)
{
    const char *YYCURSOR = text, *YYMARKER, *name, *host;
    /*!stags:re2c format = 'const char *@@ = NULL;'; */
    for (;;) {
        const char *start = YYCURSOR;
        /*!re2c
            re2c:define:YYCTYPE = "unsigned char";
            re2c:yyfill:enable = 0;
            re2c:tags = 1;

            word = [A-Za-z0-9_\x80-\xff] [A-Za-z0-9_.\x80-\xff-]*;
            octet = [0-9]{1,3};
            domain = [A-Za-z0-9-]+ ("." [A-Za-z0-9-]+)* "." [A-Za-z]{2,};
            homes = ("/var" | "/export" | "/usr")? "/home" [0-9]* "/" | "/Users/" | "/users/"
                  | [A-Za-z] ":" [\\/]+ 'Users' [\\/]+;
            key = 'user' 'name'? | 'user.name' | 'logname' | 'host' 'name'?;

            homes @name word {
                rewrite_replace(rewrite, slice_between(start, YYCURSOR), "~");
                track_name(rewrite, slice_between(name, YYCURSOR));
                continue;
            }
            "/root" / "/" {
                if (start == text || !char_is_word(start[-1]))
                    rewrite_replace(rewrite, slice_between(start, YYCURSOR), "~");
                continue;
            }
            "://" @name (word | "*"+) (":" "*"+)? "@" @host word {
                mask_name(rewrite, name, name + strcspn(name, ":@"));
                mask_name(rewrite, host, YYCURSOR);
                continue;
            }
            word "@" domain                      { mask_name(rewrite, start, YYCURSOR); continue; }
            "://" @name word                     { mask_name(rewrite, name, YYCURSOR); continue; }
            (word? key) "=" ["']? @name word     { mask_name(rewrite, name, YYCURSOR); continue; }
            "--" key " " @name word              { mask_name(rewrite, name, YYCURSOR); continue; }
            (octet "."){3} octet / ":" [0-9]     { mask_name(rewrite, start, YYCURSOR); continue; }
            [\x00]                               { return; }
            word | [^\x00]                        { continue; }
        */
    }
}

static void track_flag_values(struct rewrite *rewrite, const string_list *command)
{
    for (size_t i = 1; i < command->count; i++)
        if (string_is_any(command->items[i - 1], "--user", "--username", "--host", "--hostname"))
            track_name(rewrite, slice_of(command->items[i]));
}

static void remove_placed(struct rewrite *rewrite, const struct field *field, void *member)
{
    if (field->privacy == PRIVACY_IDENTITY) {
        struct slice name = slice_of(TAKE(*(const char **)member));
        track_name(rewrite, name);
        if (char_is_letter(slice_at(name, 0)))
            track_name(rewrite, slice_before(name, "."));
        return;
    }
    if (field->privacy == PRIVACY_COMMAND && field->type == FIELD_TEXTS)
        track_flag_values(rewrite, member);
    rewrite_texts(rewrite, field, member, mask_placed_names);
}

static void remove_tracked(struct rewrite *rewrite, const struct field *field, void *member)
{
    rewrite_texts(rewrite, field, member, rewrite_mask_words);
}

void report_remove_identities(struct report *report)
{
    AUTO_REWRITE struct rewrite rewrite = {.report = report};
    do {
        rewrite.changed = false;
        report_mask_secrets(report); /* a replaced name changes how the text around it reads */
        rewrite_fields(&rewrite, remove_placed);
        rewrite_fields(&rewrite, remove_tracked);
    } while (rewrite.changed);
}
