/* Control groups of both versions, as folders that the test builds in its working directory. */
#include "unit.h"

#include "base/file.h"
#include "capture/surroundings/cgroup.h"

static void write_file(const char *folder, const char *name, const char *text)
{
    assert_true(file_make_folders(folder, 0700));
    AUTO_CLOSE int directory = open(folder, O_PATH);
    AUTO_CLOSE int fd = openat(directory, name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    assert_true(file_write_all(fd, slice_of(text)));
}

static struct cgroup find_memory_group(struct arena *arena, const char *groups, const char *mounts)
{
    return cgroup_find(arena, slice_of(groups), slice_of(mounts), "memory");
}

TEST(version_2_takes_the_limit_from_the_group_that_sets_it)
{
    write_file("./v 2/pod", "memory.max", "67108864\n");
    write_file("./v 2/pod", "memory.current", "1000\n");
    write_file("./v 2/pod", "memory.peak", "67108000\n");
    write_file("./v 2/pod", "memory.events", "max 40\noom 2\noom_kill 3\noom_group_kill 0\n");
    write_file("./v 2/pod/app", "memory.max", "max\n");
    write_file("./v 2/pod/app", "memory.events", "max 0\noom 0\noom_kill 1\noom_group_kill 0\n");

    AUTO_ARENA struct arena arena = {0};
    struct cgroup group =
        find_memory_group(&arena, "0::/pod/app\n",
                          "20 1 8:1 / / rw - ext4 /dev/sda rw\n"
                          "31 20 0:27 / ./v\\0402 rw shared:9 - cgroup2 none rw\n");
    struct memory memory = {0};
    cgroup_read_memory(group, &memory);
    assert_int_equal(memory.limit.value, 64 * MIB);
    assert_int_equal(memory.usage.value, 1000);
    assert_int_equal(memory.peak.value, 67108000);
    assert_int_equal(cgroup_oom_kills(group).value, 1);
    assert_true(cgroup_ran_out(group));
}

TEST(a_kill_without_the_group_running_out_is_the_machines)
{
    write_file("./namespace", "memory.max", "max\n");
    write_file("./namespace", "memory.events", "oom 0\noom_kill 1\n");

    AUTO_ARENA struct arena arena = {0};
    const char *mounts = "31 20 0:27 / ./namespace rw - cgroup2 none rw\n";
    struct cgroup group = find_memory_group(&arena, "0::/\n", mounts);
    struct memory memory = {0};
    cgroup_read_memory(group, &memory);
    assert_false(memory.limit.known || memory.peak.known);
    assert_int_equal(cgroup_oom_kills(group).value, 1);
    assert_false(cgroup_ran_out(group));
    assert_null(find_memory_group(&arena, "0::/../other\n", mounts).folder);
}

TEST(version_1_is_found_where_a_container_has_only_its_own_group_mounted)
{
    write_file("./v1", "memory.limit_in_bytes", "9223372036854771712\n");
    write_file("./v1", "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");

    AUTO_ARENA struct arena arena = {0};
    struct cgroup group =
        find_memory_group(&arena, "5:cpu,cpuacct:/\n4:memory:/docker/abc\n0::/\n",
                          "30 20 0:26 / ./unified rw - cgroup2 none rw\n"
                          "31 20 0:27 /docker/abc ./v1 ro - cgroup cgroup rw,memory\n"
                          "32 20 0:27 /docker/ab ./other ro - cgroup cgroup rw,memory\n");
    struct memory memory = {0};
    cgroup_read_memory(group, &memory);
    assert_false(memory.limit.known);
    assert_int_equal(cgroup_oom_kills(group).value, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_limit_from_the_group_that_sets_it),
        cmocka_unit_test(a_kill_without_the_group_running_out_is_the_machines),
        cmocka_unit_test(version_1_is_found_where_a_container_has_only_its_own_group_mounted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
