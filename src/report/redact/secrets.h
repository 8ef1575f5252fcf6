/*
 * Finds passwords, tokens and keys in text. A secret gives itself away by the name in front of it
 * ("--password x", "api_key=x", "Authorization: x"), by its place in a URL, or by the shape that
 * its issuer gives it. One pass over the text finds all three, in linear time.
 */
#pragma once

#include "base/slice.h"

enum text_kind {
    TEXT_PROSE,
    TEXT_CODE,     /* a line of source, where only a literal can be a secret */
    TEXT_ARGUMENT, /* a word of a command line, which the words before it may give a meaning */
};

/* How surely a name stands for a secret. */
enum secrecy {
    SECRECY_NONE,
    SECRECY_WEAK,   /* "key" and "token" are also what parsers and maps call their data */
    SECRECY_STRONG, /* "password" */
    SECRECY_HEADER, /* "Authorization", whose value has several words */
};

/* Set `kind` and zero the rest. One scanner reads all the words of a command line. */
struct secret_scanner {
    enum text_kind kind;
    const char *text, *cursor;
    char open_quote;             /* in code, of the literal that the cursor is in */
    enum secrecy announced;      /* of the next argument, or of the next literal in code */
    enum secrecy found;          /* of the secret that was found last */
    enum secrecy in_parentheses; /* in code, of every literal until they close */
    const struct password_syntax
        *syntax; /* of this command's program, until it has been given one */
};

void secret_scanner_start(struct secret_scanner *scanner, const char *text);
bool secret_scanner_next(struct secret_scanner *scanner, struct slice *secret);

/* The secret in a variable's value, without its quotes, if the variable's name shows one. */
enum secrecy secret_in_variable(const char *name, const char *value, struct slice *secret);
