/*
 * Every struct of the report model is described once, by a table of its fields. The JSON writer
 * and reader, the JSON Schema and redaction all walk these tables, so a new field is one line in
 * a struct and one in a table. A field's JSON name is its C name.
 */
#pragma once

#include "report/value.h"

enum field_type {
    FIELD_TEXT,      /* const char * */
    FIELD_FLAG,      /* bool */
    FIELD_INTEGER,   /* int64_t, unknown when 0 */
    FIELD_NUMBER,    /* struct number */
    FIELD_ADDRESS,   /* struct number, a hex string in JSON */
    FIELD_CHOICE,    /* an enum, unknown when 0 */
    FIELD_TEXTS,     /* string_list */
    FIELD_PAIRS,     /* pair_list */
    FIELD_REGISTERS, /* register_list */
    FIELD_RECORD,    /* a struct, left out when nothing in it is known */
    FIELD_RECORDS,   /* a vector of structs */
};

/* What a field's text may give away, which decides what redaction does to it. */
enum privacy {
    PRIVACY_NONE,     /* inquest's own words, or names from code */
    PRIVACY_PATH,     /* may lie in someone's home */
    PRIVACY_FREE,     /* the target's own text, or a sentence that quotes it: may hold secrets */
    PRIVACY_COMMAND,  /* the words of a command line, where a flag may announce a secret */
    PRIVACY_CODE,     /* source code, whose literals may be secrets */
    PRIVACY_LOCALS,   /* values of the program's variables */
    PRIVACY_IDENTITY, /* a user's or a host's name */
};

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    const char *description;
    enum privacy privacy;
    const struct record *record; /* of FIELD_RECORD and FIELD_RECORDS */
    const char *const *choices;  /* of FIELD_CHOICE, by value; the first is unused */
    size_t choice_count;
};

struct record {
    const char *name;
    size_t size;
    const struct field *fields;
    size_t field_count;
};

/* FIELD(frame, file, TEXT, "The source file.", .privacy = PRIVACY_PATH) */
#define FIELD(owner, member, ...) FIELD_AS(#member, owner, member, __VA_ARGS__)
/* For a member of an inner struct, which the JSON has at the outer level. */
#define FIELD_AS(name_, owner, member, type_, ...)                                                 \
    {                                                                                              \
        .name = (name_), .type = FIELD_##type_, .offset = offsetof(struct owner, member),          \
        .description = __VA_ARGS__                                                                 \
    }
#define CHOICES(names) .choices = (names), .choice_count = COUNT_OF(names)

/* Describes `struct owner` by the table owner_fields. */
#define RECORD(owner)                                                                              \
    {                                                                                              \
#owner, sizeof(struct owner), owner##_fields, COUNT_OF(owner##_fields)                     \
    }

#define record_for_each(field, record)                                                             \
    for (const struct field *field = (record)->fields;                                             \
         field < (record)->fields + (record)->field_count; field++)

/* The member that a field describes, in an object of its record's type. */
#define FIELD_IN(type, object, field) ((type *)((char *)(object) + (field)->offset))

bool field_is_known(const struct field *field, const void *object);
/* Whether anything in the object is. */
bool record_is_known(const struct record *record, const void *object);
