#include "report/redact/redact.h"
#include "report/redact/rewrite.h"
#include "report/redact/secrets.h"

/* A secret that is masked everywhere must not take ordinary words and numbers with it. */
enum { SHORTEST_TRACKED = 6, LONGEST_ORDINARY = 15 };

static void track_secret(struct rewrite *rewrite, struct slice secret, enum secrecy secrecy)
{
    bool has_digit = strcspn(secret.data, "0123456789") < secret.size;
    bool ordinary = secrecy == SECRECY_WEAK && !has_digit && secret.size <= LONGEST_ORDINARY;
    /* A pointer under a secret's name is masked there, but elsewhere it is evidence. */
    if (secret.size >= SHORTEST_TRACKED && !ordinary && !slice_starts_with(secret, "0x"))
        rewrite_add_word(rewrite, secret);
}

static void mask_secret(struct rewrite *rewrite, struct slice secret, enum secrecy secrecy)
{
    rewrite_replace(rewrite, secret, MASK);
    track_secret(rewrite, secret, secrecy);
}

static void mask_text(struct rewrite *rewrite, struct secret_scanner *scanner, const char **text)
{
    rewrite_open(rewrite, text);
    secret_scanner_start(scanner, *text ?: "");
    for (struct slice secret; secret_scanner_next(scanner, &secret);)
        mask_secret(rewrite, secret, scanner->found);
    rewrite_close(rewrite);
}

static void mask_alone(struct rewrite *rewrite, enum text_kind kind, const char **text)
{
    mask_text(rewrite, &(struct secret_scanner){.kind = kind}, text);
}

static void mask_variable(struct rewrite *rewrite, struct pair *variable)
{
    struct slice secret;
    enum secrecy secrecy = secret_in_variable(variable->name, variable->value ?: "", &secret);
    if (secrecy == SECRECY_NONE) {
        mask_alone(rewrite, TEXT_PROSE, &variable->value);
        return;
    }
    rewrite_open(rewrite, &variable->value);
    mask_secret(rewrite, secret, secrecy);
    rewrite_close(rewrite);
}

static bool may_hold_secrets(const struct field *field)
{
    return field->privacy != PRIVACY_PATH && field->privacy != PRIVACY_IDENTITY;
}

static void mask_recognized(struct rewrite *rewrite, const struct field *field, void *member)
{
    if (!may_hold_secrets(field))
        return;
    if (field->type == FIELD_TEXT) {
        mask_alone(rewrite, field->privacy == PRIVACY_CODE ? TEXT_CODE : TEXT_PROSE, member);
    } else if (field->type == FIELD_PAIRS) {
        vector_for_each (variable, (pair_list *)member)
            mask_variable(rewrite, variable);
    } else if (field->privacy == PRIVACY_COMMAND) {
        struct secret_scanner scanner = {.kind = TEXT_ARGUMENT};
        vector_for_each (argument, (string_list *)member)
            mask_text(rewrite, &scanner, argument);
    } else {
        vector_for_each (text, (string_list *)member)
            mask_alone(rewrite, TEXT_PROSE, text);
    }
}

static void mask_tracked(struct rewrite *rewrite, const struct field *field, void *member)
{
    if (may_hold_secrets(field))
        rewrite_texts(rewrite, field, member, rewrite_mask_words);
}

/* A mask changes how the text around it reads, so go on until a pass finds nothing. */
static void mask_until_settled(struct rewrite *rewrite)
{
    do {
        rewrite->changed = false;
        rewrite_fields(rewrite, mask_recognized);
        if (rewrite->words.count > 0)
            rewrite_fields(rewrite, mask_tracked);
    } while (rewrite->changed);
}

void report_mask_secrets(struct report *report)
{
    AUTO_REWRITE struct rewrite rewrite = {.report = report};
    mask_until_settled(&rewrite);
}

void report_mask_secrets_of(struct report *report, const pair_list *variables)
{
    AUTO_REWRITE struct rewrite rewrite = {.report = report};
    vector_for_each (variable, variables) {
        struct slice secret;
        enum secrecy secrecy = secret_in_variable(variable->name, variable->value, &secret);
        if (secrecy != SECRECY_NONE)
            track_secret(&rewrite, secret, secrecy);
        struct secret_scanner scanner = {.kind = TEXT_PROSE};
        secret_scanner_start(&scanner, variable->value);
        while (secret_scanner_next(&scanner, &secret))
            track_secret(&rewrite, secret, scanner.found);
    }
    mask_until_settled(&rewrite);
}
