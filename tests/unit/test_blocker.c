/* The blockers that a test cannot set up, since Yama's setting is the whole machine's. */
#include "supervise/ptrace/blocker.h"
#include "unit.h"

#include <linux/capability.h>

static struct blocker_facts same_user(int yama_scope)
{
    struct proc_status user = {
        .uid = 1000, .effective_uid = 1000, .gid = 100, .effective_gid = 100};
    struct blocker_facts facts = {
        .self = user, .target = user, .yama_scope = yama_scope, .labelled = true};
    facts.self.process = 20;
    facts.target.parent = 10;
    return facts;
}

static bool blames(const struct blocker_facts *facts, const char *words)
{
    struct error error;
    blocker_judge(facts, &error);
    return strstr(error.message, words);
}

TEST(each_yama_scope_is_named)
{
    struct blocker_facts facts = same_user(1);
    assert_true(blames(&facts, "ptrace_scope is 1"));
    facts.yama_scope = 2;
    assert_true(blames(&facts, "ptrace_scope is 2"));
    facts.yama_scope = 3;
    assert_true(blames(&facts, "ptrace_scope is 3"));
}

TEST(yama_is_not_blamed_where_it_allows)
{
    struct blocker_facts facts = same_user(1);
    facts.target.parent = facts.self.process;
    assert_true(blames(&facts, "AppArmor"));

    facts = same_user(2);
    facts.self.capabilities = UINT64_C(1) << CAP_SYS_PTRACE;
    assert_true(blames(&facts, "AppArmor"));
}

TEST(what_changing_yama_would_not_cure_comes_first)
{
    struct blocker_facts facts = same_user(1);
    facts.undumpable = true;
    assert_true(blames(&facts, "not dumpable"));
    facts.target.permitted_capabilities = UINT64_C(1) << CAP_NET_RAW;
    assert_true(blames(&facts, "capabilities that inquest lacks"));
    facts.target.uid++;
    assert_true(blames(&facts, "another user"));
}

TEST(yama_is_not_blamed_for_a_process_that_invited_its_tracer)
{
    struct blocker_facts facts = same_user(1);
    facts.invited = true;
    assert_false(blames(&facts, "Yama"));
}

TEST(a_security_module_is_blamed_only_where_one_confines_inquest)
{
    struct blocker_facts facts = same_user(0);
    assert_true(blames(&facts, "SELinux"));
    facts.labelled = false;
    assert_false(blames(&facts, "SELinux"));
}

TEST(an_exit_or_an_emulator_comes_before_any_permission)
{
    struct blocker_facts facts = same_user(1);
    facts.undumpable = facts.exited = true;
    assert_true(blames(&facts, "exited"));
    facts.unimplemented = true;
    assert_true(blames(&facts, "qemu-user"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_yama_scope_is_named),
        cmocka_unit_test(yama_is_not_blamed_where_it_allows),
        cmocka_unit_test(what_changing_yama_would_not_cure_comes_first),
        cmocka_unit_test(yama_is_not_blamed_for_a_process_that_invited_its_tracer),
        cmocka_unit_test(a_security_module_is_blamed_only_where_one_confines_inquest),
        cmocka_unit_test(an_exit_or_an_emulator_comes_before_any_permission),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
