/*
 * Version 1 of fingerprints, for those who have stored one. It hashed the frames that the verdict
 * of its day pointed to. The hash is frozen here and the rules are not, so where they now judge
 * otherwise, a report's fingerprint is one of several candidates.
 */
#pragma once

#include "report/report.h"

/* The fingerprint of a diagnosed report, if version 1 came to the same verdict. */
uint64_t v1_fingerprint(const struct report *report);

typedef VECTOR(uint64_t) hash_list;

/* Its fingerprints under any verdict on the threads that today's verdict is about. */
hash_list v1_candidates(struct report *report);
/* Those under a verdict on any other thread of a snapshot. */
hash_list v1_remote_candidates(struct report *report);

/* Whether it may have been known by its words, for want of a stack that matters. */
bool v1_may_go_by_words(const struct report *report);
uint64_t v1_hash_words(const struct report *report, const char *family, const char *title);
