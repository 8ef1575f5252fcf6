/*
 * Why ptrace was refused. The kernel says EPERM whatever the reason, so this gathers what each of
 * its checks looks at, and names the first that fails together with the fix.
 */
#pragma once

#include "base/error.h"
#include "supervise/census.h"

struct blocker_facts {
    struct proc_status self, target;
    bool seccomp;       /* a filter denies ptrace */
    bool unimplemented; /* an emulator has no such call */
    bool exited;
    bool invited;     /* the target has named inquest with PR_SET_PTRACER */
    bool labelled;    /* a security module confines inquest */
    int yama_scope;   /* kernel.yama.ptrace_scope; 0 without Yama */
    bool undumpable;  /* the target has changed its user, or asked for privacy */
    bool other_users; /* inquest is confined to a user namespace, and the target is outside it */
};

/* Tries ptrace in a throwaway child where there is a filter, since one may kill the caller. */
bool blocker_is_seccomp(void);

/* Whether its memory is closed to inquest, which the same checks decide. */
bool blocker_denies_reading(pid_t thread);

/* All return false, as error_set() does. */
bool blocker_explain(pid_t pid, struct error *error);
bool blocker_explain_invited(pid_t pid, struct error *error);
bool blocker_judge(const struct blocker_facts *facts, struct error *error);
