/* The stage of a compiled frame at each instruction of HotSpot's prologues and epilogues. */
#include "unit.h"

#include "cpu/aarch64.h"
#include "runtimes/hotspot/port.h"
#include "target/source.h"

enum { CODE = 0x10000 };

struct step {
    uint32_t instruction;
    enum frame_stage before;
};

static uint32_t code[TARGET_PAGE_SIZE / sizeof(uint32_t)];

static bool read_code(UNUSED struct target *target, uint64_t address, void *buffer, size_t size)
{
    memcpy(buffer, code, size);
    return address == CODE;
}

static void check_stages(const struct step *steps, size_t count)
{
    struct target target = {.source = &(struct target_source){.read = read_code}};
    for (size_t i = 0; i < count; i++)
        code[i] = steps[i].instruction;
    const struct vm_port *port = vm_port_find(&cpu_aarch64);
    for (size_t i = 0; i < count; i++)
        assert_int_equal(port->frame_stage(&target, CODE, CODE + i * sizeof *code, 0),
                         steps[i].before);
    target_forget_memory(&target);
}

TEST(a_small_frame_is_reserved_first)
{
    static const struct step steps[] = {
        {0xd14053e9, STAGE_ABSENT},   /* sub x9, sp, 0x14000 */
        {0xf900013f, STAGE_ABSENT},   /* str xzr, [x9] */
        {0xd100c3ff, STAGE_ABSENT},   /* sub sp, sp, 48 */
        {0xa9027bfd, STAGE_RESERVED}, /* stp fp, lr, [sp, 32] */
        {0x94000010, STAGE_BUILT},    /* bl */
        {0xa9427bfd, STAGE_BUILT},    /* ldp fp, lr, [sp, 32] */
        {0x9100c3ff, STAGE_BUILT},    /* add sp, sp, 48 */
        {0xeb2863ff, STAGE_ABSENT},   /* cmp sp, x8 */
        {0x54000048, STAGE_ABSENT},   /* b.hi */
        {0xd65f03c0, STAGE_ABSENT},   /* ret */
    };
    check_stages(steps, COUNT_OF(steps));
}

TEST(a_large_frame_begins_with_its_record)
{
    static const struct step steps[] = {
        {0xa9bf7bfd, STAGE_ABSENT}, /* stp fp, lr, [sp, -16]! */
        {0xcb2863ff, STAGE_RECORD}, /* sub sp, sp, x8 */
        {0x8b2863ff, STAGE_BUILT},  /* add sp, sp, x8 */
        {0xa8c17bfd, STAGE_RECORD}, /* ldp fp, lr, [sp], 16 */
        {0xd65f03c0, STAGE_ABSENT}, /* ret */
    };
    check_stages(steps, COUNT_OF(steps));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_frame_is_reserved_first),
        cmocka_unit_test(a_large_frame_begins_with_its_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
