/*
 * Why it happened, as opposed to what happened. These rules run once a verdict has named the
 * symptom, and the first that finds evidence of its own ends the search. Most reports get none.
 *
 * To add one: a value of `enum root_cause` with its word, a rule in the table of root_cause.c, a
 * row in docs/causes.md, and a test with a look-alike on which the rule stays silent.
 */
#pragma once

#include "diagnose/rule.h"

/* The text is literal, or in the report's arena. */
struct finding {
    enum root_cause root_cause;
    enum confidence confidence;
    const char *headline; /* the title, to which the place is added: "Read lock upgraded" */
    const char *title;    /* or all of it, where the reason is not at the place of the symptom */
    const char *summary;  /* a sentence */
    const char *fix;      /* the first next step */
    const char *fallback; /* the second, if any */
    const char *culprit;  /* whose code must change, if that is known of a crash */
};

/*
 * Returns true if it has filled in the finding. Only then may it add evidence, turn the judgement
 * to another thread or frame, or drop next steps that treated the symptom.
 */
typedef bool root_cause_rule(struct judgement *judgement, struct finding *finding);

root_cause_rule lock_upgrade_root_cause;                 /* rwlock.c */
root_cause_rule dead_worker_root_cause, fork_root_cause; /* hangs/processes.c */

/* Its `root_cause` is ROOT_CAUSE_NONE if no rule finds one. */
struct finding root_cause_find(struct judgement *judgement);

/*
 * Puts the finding at the head of the diagnosis. The symptom becomes the first evidence. Of a
 * crash, the other readings of the symptom and the blame that went with them are dropped.
 */
void root_cause_lead(struct judgement *judgement, const struct finding *finding);
