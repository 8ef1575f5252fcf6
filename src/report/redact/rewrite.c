#include "report/redact/rewrite.h"

#include "report/twins.h"

enum {
    WORD_LIMIT = 256,
    /* This much of a long word identifies it, even where a local's value was cut short. */
    TELLING_SIZE = 16,
};

void rewrite_free(struct rewrite *rewrite)
{
    vector_free(&rewrite->words);
    buffer_free(&rewrite->edited);
}

static void walk_record(struct rewrite *rewrite, const struct record *record, void *object,
                        field_visitor *visit)
{
    record_for_each (field, record) {
        void *member = FIELD_IN(void, object, field);
        if (field->type == FIELD_RECORD) {
            walk_record(rewrite, field->record, member, visit);
        } else if (field->type == FIELD_RECORDS) {
            const any_vector *items = member;
            if (twin_was_seen(&rewrite->twins, items))
                continue;
            for (size_t i = 0; i < items->count; i++)
                walk_record(rewrite, field->record, items->items + i * field->record->size, visit);
        } else if (field->privacy != PRIVACY_NONE && field_is_known(field, object)) {
            visit(rewrite, field, member);
        }
    }
}

void rewrite_fields(struct rewrite *rewrite, field_visitor *visit)
{
    walk_record(rewrite, &report_record, rewrite->report, visit);
    map_free(&rewrite->twins);
}

static void rewrite_text(struct rewrite *rewrite, const char **text, text_visitor *visit)
{
    if (!*text)
        return;
    rewrite_open(rewrite, text);
    visit(rewrite, *text);
    rewrite_close(rewrite);
}

void rewrite_texts(struct rewrite *rewrite, const struct field *field, void *member,
                   text_visitor *visit)
{
    if (field->type == FIELD_TEXT) {
        rewrite_text(rewrite, member, visit);
    } else if (field->type == FIELD_TEXTS) {
        vector_for_each (text, (string_list *)member)
            rewrite_text(rewrite, text, visit);
    } else if (field->type == FIELD_PAIRS) {
        vector_for_each (pair, (pair_list *)member)
            rewrite_text(rewrite, &pair->value, visit);
    }
}

void rewrite_open(struct rewrite *rewrite, const char **text)
{
    rewrite->text = text;
    rewrite->copied = *text;
    buffer_truncate(&rewrite->edited, 0);
}

void rewrite_replace(struct rewrite *rewrite, struct slice part, const char *replacement)
{
    /* So each replacement leaves less that is not masked, and repeated passes come to an end. */
    if (strspn(part.data, MASK) >= part.size)
        return;
    buffer_add_slice(&rewrite->edited, slice_between(rewrite->copied, part.data));
    buffer_add(&rewrite->edited, replacement);
    rewrite->copied = part.data + part.size;
}

void rewrite_close(struct rewrite *rewrite)
{
    if (rewrite->copied == *rewrite->text)
        return;
    buffer_add(&rewrite->edited, rewrite->copied);
    *rewrite->text = arena_slice(&rewrite->report->arena, buffer_slice(&rewrite->edited));
    rewrite->changed = true;
}

void rewrite_add_word(struct rewrite *rewrite, struct slice word)
{
    if (word.size == 0 || slice_contains(word, MASK) || rewrite->words.count == WORD_LIMIT)
        return;
    vector_for_each (known, &rewrite->words)
        if (slice_equals(*known, word))
            return;
    vector_append(NULL, &rewrite->words, word);
}

/* How many bytes at `at` are the word, or 0. */
static size_t match_word(const char *text, const char *at, struct slice word)
{
    size_t size = 0;
    while (size < word.size && at[size] == word.data[size])
        size++;
    if (size >= TELLING_SIZE)
        return size;
    bool alone = !char_is_alphanumeric(at[size]) && (at == text || !char_is_alphanumeric(at[-1]));
    return size == word.size && alone ? size : 0;
}

void rewrite_mask_words(struct rewrite *rewrite, const char *text)
{
    for (const char *at = text; *at;) {
        size_t longest = 0;
        vector_for_each (word, &rewrite->words) {
            size_t size = match_word(text, at, *word);
            longest = MAX(longest, size);
        }
        if (longest > 0)
            rewrite_replace(rewrite, (struct slice){at, longest}, MASK);
        at += longest ?: 1;
    }
}
