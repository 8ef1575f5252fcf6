/*
 * Text for people. Names and messages come from crashed processes and strangers' logs, so they
 * may hold anything: these functions make them safe for where they are going.
 */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

#define UTF8_INVALID UINT32_MAX

/* Takes one character from text that is not empty; a bad byte is taken as UTF8_INVALID. */
uint32_t utf8_take(struct slice *text);
void utf8_add(struct buffer *out, uint32_t character);
/* Adds the text with each byte that is not UTF-8 spelled out. */
void utf8_add_repaired(struct buffer *out, struct slice text);
/* The number of characters. */
size_t utf8_length(struct slice text);
/* At most `size` bytes, ending between characters. */
struct slice utf8_head(struct slice text, size_t size);

/* Controls, line separators, and the marks that reorder the text around them. */
bool character_is_control(uint32_t character);

/* Adds each byte as \xe9. */
void text_add_spelled_bytes(struct buffer *out, struct slice bytes);
/* Adds the text with whatever could act on a terminal spelled out, as \n, \x1b or \u202e. */
void text_add_escaped(struct buffer *out, struct slice text);
/*
 * Adds words as lines that begin at `indent` and end by `width`, and a last newline. The output
 * is at `column` already. What stands between backquotes, such as a command, is never broken.
 */
void text_add_wrapped(struct buffer *out, struct slice text, size_t column, size_t indent,
                      size_t width);
/* Adds one word of a shell command, in quotes if it needs them. */
void text_add_shell_word(struct buffer *out, const char *word);
void text_add_command(struct buffer *out, const string_list *words);
/* Adds "a, b and c"; of more than `most` items, "a, b, c and 2 more". */
void text_add_list(struct buffer *out, const string_list *items, size_t most);
/* Adds bytes as lower-case hex digits. */
void text_add_hex(struct buffer *out, const void *bytes, size_t size);

/* A few words, returned by value: printf("%s", text_size(bytes).text). */
struct phrase {
    char text[64];
};

struct phrase text_size(uint64_t bytes);                    /* "512 bytes", "1.5 GiB" */
struct phrase text_duration(int64_t milliseconds);          /* "0.2 s", "3 h 10 min" */
struct phrase text_count(uint64_t count, const char *noun); /* "1 frame", "1,024 frames" */
