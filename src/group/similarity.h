/*
 * Finds, among the stacks added so far, the one most like another.
 *
 * The measure is FaST (Rodrigues, Aloise and Fernandes, 2022). A frame weighs more near the top
 * and when it is rare, equal frames are aligned in one pass over two sorted lists, and what is
 * left unaligned counts against them. An index of each stack's weightiest frames gives a bounded
 * number of candidates, so the work grows with the number of stacks and not with its square.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"

#define NO_STACK SIZE_MAX

struct stack_index {
    struct map frequencies; /* in how many stacks each frame occurs */
    size_t population, searches;
    struct map postings; /* from a family and a frame to the stacks in which it weighs much */
    VECTOR(struct indexed_stack) stacks;
    struct arena arena;
};

#define AUTO_STACK_INDEX AUTO(stack_index_free)

/* Counts a stack towards the rarity of frames. Count them all before anything else. */
void stack_index_count(struct stack_index *index, const string_list *signature);

/* `label` is what stack_index_find() returns for it. */
void stack_index_add(struct stack_index *index, const char *family, const string_list *signature,
                     size_t label);

/* The label of the most similar stack of that family, or NO_STACK if none is similar enough. */
size_t stack_index_find(struct stack_index *index, const char *family,
                        const string_list *signature);

void stack_index_free(struct stack_index *index);
