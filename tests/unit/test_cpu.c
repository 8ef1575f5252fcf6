#include "unit.h"

#include <errno.h>

#include "cpu/aarch64.h"
#include "cpu/x86_64.h"

static struct instruction decode(struct slice code, uint64_t reported)
{
    struct registers registers = registers_make(&cpu_x86_64, 0x1000, 0x7000, 0x7100);
    registers_set(&registers, X86_64_RAX, 0x10);
    registers_set(&registers, X86_64_RSI, 0x2000);
    registers_set(&registers, X86_64_RDI, 0x3000);
    struct instruction instruction;
    assert_true(cpu_x86_64.decode((const uint8_t *)code.data, code.size, &registers, reported,
                                  &instruction));
    return instruction;
}

TEST(accesses_are_told_apart)
{
    const struct {
        struct slice code;
        enum access access;
        uint64_t address;
    } cases[] = {
        {SLICE("\xf2\x0f\x10\x40\x08"), ACCESS_READ, 0x18},        /* movsd xmm0, [rax+8] */
        {SLICE("\xc5\xfe\x7f\x07"), ACCESS_WRITE, 0x3000},         /* vmovdqu [rdi], ymm0 */
        {SLICE("\x83\x38\x00"), ACCESS_READ, 0x10},                /* cmp [rax], 0 */
        {SLICE("\xff\x00"), ACCESS_WRITE, 0x10},                   /* inc [rax] */
        {SLICE("\x8b\x04\x87"), ACCESS_READ, 0x3040},              /* mov eax, [rdi+rax*4] */
        {SLICE("\x8b\x05\x10\x00\x00\x00"), ACCESS_READ, 0x1016},  /* mov eax, [rip+16] */
        {SLICE("\xf3\xa4"), ACCESS_READ, 0x2000},                  /* rep movsb, its source */
        {SLICE("\xf3\xa4"), ACCESS_WRITE, 0x3000},                 /* and its destination */
        {SLICE("\xf0\x48\x0f\xc7\x08"), ACCESS_WRITE, 0x10},       /* lock cmpxchg16b [rax] */
        {SLICE("\xdb\x18"), ACCESS_WRITE, 0x10},                   /* fistp [rax] */
        {SLICE("\xdb\x00"), ACCESS_READ, 0x10},                    /* fild [rax] */
        {SLICE("\x8f\x00"), ACCESS_WRITE, 0x10},                   /* pop [rax] */
        {SLICE("\x5b"), ACCESS_READ, 0x7000},                      /* pop rbx */
        {SLICE("\x62\xf2\x7d\x49\x63\x07"), ACCESS_WRITE, 0x3000}, /* vpcompressb [rdi] */
        {SLICE("\x53"), ACCESS_WRITE, 0x6ff8},                     /* push rbx */
        {SLICE("\xff\xd0"), ACCESS_WRITE, 0x6ff8},                 /* call rax, on a full stack */
        {SLICE("\xff\xd0"), ACCESS_EXECUTE, 0x10},                 /* call rax */
        {SLICE("\x62\xf3\x7d\x20\x3f\x07\x00"), ACCESS_READ,
         0x3000}, /* vpcmpeqb k0, ymm16, [rdi] */
    };
    array_for_each (expected, cases) {
        struct instruction instruction = decode(expected->code, expected->address);
        assert_int_equal(instruction.access, expected->access);
        assert_int_equal(instruction.address, expected->address);
    }
}

TEST(an_unknown_register_gives_no_address)
{
    struct instruction instruction = decode(SLICE("\x8b\x43\x08"), 0); /* mov eax, [rbx+8] */
    assert_false(instruction.has_address);
    assert_int_equal(instruction.base_register, X86_64_RBX);
}

TEST(x86_64_code_is_followed_where_capstone_errs)
{
    const struct {
        struct slice code;
        enum flow flow;
    } cases[] = {
        {SLICE("\xe2\xfe"), FLOW_BRANCH},               /* loop */
        {SLICE("\x0f\x0b"), FLOW_STOP},                 /* ud2 */
        {SLICE("\x62\xf2\xf5\x78\xa8\xe2"), FLOW_NEXT}, /* vfmadd213pd zmm4, zmm1, zmm2, {rz-sae} */
        {SLICE("\xc5\xfb\x93\xc1"), FLOW_NEXT},         /* kmovd eax, k1 */
    };
    array_for_each (expected, cases) {
        uint8_t code[INSTRUCTION_LIMIT] = {0};
        memcpy(code, expected->code.data, expected->code.size);
        struct effect effect;
        assert_true(cpu_x86_64.decode_effect(code, sizeof code, 0x1000, &effect));
        assert_int_equal(effect.length, expected->code.size);
        assert_int_equal(effect.flow, expected->flow);
    }
}

static bool follows_call(const struct cpu *cpu, const char *before, uint64_t *callee)
{
    return cpu->follows_call((const uint8_t *)before, 0x1000, callee);
}

TEST(return_addresses_follow_calls)
{
    uint64_t callee;
    assert_true(follows_call(&cpu_x86_64, "\x90\x90\x90\xe8\xf0\xff\xff\xff", &callee));
    assert_int_equal(callee, 0xff0);
    assert_true(follows_call(&cpu_x86_64, "\x90\x90\x90\x90\xff\x54\x24\x08", &callee));
    assert_int_equal(callee, 0);
    assert_false(follows_call(&cpu_x86_64, "\x90\x90\x90\x90\x90\x90\xff\xe0", &callee));
    assert_true(follows_call(&cpu_aarch64, "\0\0\0\0\xff\xff\xff\x97", &callee));
    assert_int_equal(callee, 0xff8);
    assert_false(follows_call(&cpu_aarch64, "\0\0\0\0\xc0\x03\x5f\xd6", &callee));
}

TEST(an_aarch64_access_has_its_width)
{
    const struct {
        uint32_t code;
        unsigned size;
    } cases[] = {
        {0x39400001, 1},  {0x79000001, 2},  {0xb9400001, 4},  /* ldrb, strh and ldr of w1 */
        {0xb9800001, 4},  {0xf9000001, 8},  {0xa9400801, 16}, /* ldrsw, str and ldp of x1 */
        {0xad000400, 32},                                     /* stp q0, q1 */
        {0xc8027c01, 8},  {0xc87f8801, 16},                   /* stxr w2, x1 and ldaxp x1, x2 */
    };
    struct registers registers = {.cpu = &cpu_aarch64};
    array_for_each (expected, cases) {
        struct instruction instruction;
        assert_true(cpu_aarch64.decode((const uint8_t *)&expected->code, sizeof expected->code,
                                       &registers, 0, &instruction));
        assert_int_equal(instruction.size, expected->size);
    }
}

static struct effect aarch64_effect(uint32_t code)
{
    struct effect effect;
    assert_true(cpu_aarch64.decode_effect((const uint8_t *)&code, sizeof code, 0x1000, &effect));
    return effect;
}

TEST(an_aarch64_atomic_writes_both_memory_and_a_register)
{
    const struct {
        uint32_t code;
        const char *text;
        unsigned size;
        uint64_t spoiled;
    } cases[] = {
        {0x88e07c41, "casa w0, w1, [x2]", 4, 1 << 0},
        {0x08e0fc41, "casalb w0, w1, [x2]", 1, 1 << 0},
        {0x48247c46, "casp x4, x5, x6, x7, [x2]", 16, 3 << 4},
        {0xf8608041, "swpl x0, x1, [x2]", 8, 1 << 1},
        {0xb8e00041, "ldaddal w0, w1, [x2]", 4, 1 << 1},
        {0x7820305f, "ldseth w0, wzr, [x2]", 2, 0},
    };
    struct registers registers = {.cpu = &cpu_aarch64};
    registers_set(&registers, 2, 0x18);
    array_for_each (expected, cases) {
        struct instruction instruction;
        assert_true(cpu_aarch64.decode((const uint8_t *)&expected->code, sizeof expected->code,
                                       &registers, 0x18, &instruction));
        assert_string_equal(instruction.text, expected->text);
        assert_int_equal(instruction.access, ACCESS_WRITE);
        assert_int_equal(instruction.size, expected->size);
        assert_int_equal(instruction.address, 0x18);

        struct effect effect = aarch64_effect(expected->code);
        assert_int_equal(effect.spoiled, expected->spoiled);
        assert_int_equal(effect.move_count, 1);
        assert_int_equal(effect.moves[0].to.size, expected->size);
        assert_int_equal(effect.moves[0].from.kind, OPERAND_UNKNOWN);
    }
}

TEST(other_aarch64_accesses_write_only_what_they_name)
{
    struct effect store = aarch64_effect(0xc89ffc41); /* stlr x1, [x2] */
    assert_int_equal(store.spoiled, 0);
    assert_int_equal(store.moves[0].from.sum.base, 1);
    struct effect load = aarch64_effect(0xf8606841); /* ldr x1, [x2, x0] */
    assert_int_equal(load.moves[0].from.kind, OPERAND_MEMORY);
    assert_int_equal(aarch64_effect(0xc8230440).spoiled, 1 << 3); /* stxp w3, x0, x1, [x2] */
    assert_int_equal(aarch64_effect(0xf9800040).move_count, 0);   /* prfm pldl1keep, [x2] */

    struct effect stride = aarch64_effect(0x4cc37040); /* ld1 {v0.16b}, [x2], x3 */
    assert_int_equal(stride.moves[0].from.sum.index, 3);
}

static struct syscall call_between(uint32_t before, uint32_t after, uint64_t x0)
{
    enum { EPOLL_PWAIT = 22, RECALLED = 7 };
    const uint64_t regset[REGSET_WORD_LIMIT] = {[AARCH64_X0] = x0, [AARCH64_X8] = EPOLL_PWAIT};
    const uint32_t code[] = {before, after};
    return cpu_aarch64.read_syscall(regset, (const uint8_t *)code, RECALLED);
}

TEST(an_aarch64_call_is_read_on_either_side_of_its_instruction)
{
    struct syscall rewound = call_between(0, AARCH64_SVC, 3);
    assert_string_equal(rewound.name, "epoll_pwait");
    assert_int_equal(rewound.arguments[0], 3);
    struct syscall failed = call_between(AARCH64_SVC, 0, (uint64_t)-EINTR);
    assert_int_equal(failed.result, -EINTR);
    assert_int_equal(failed.arguments[0], 7);
    assert_null(call_between(0, 0, 3).name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accesses_are_told_apart),
        cmocka_unit_test(an_unknown_register_gives_no_address),
        cmocka_unit_test(x86_64_code_is_followed_where_capstone_errs),
        cmocka_unit_test(return_addresses_follow_calls),
        cmocka_unit_test(an_aarch64_access_has_its_width),
        cmocka_unit_test(an_aarch64_atomic_writes_both_memory_and_a_register),
        cmocka_unit_test(other_aarch64_accesses_write_only_what_they_name),
        cmocka_unit_test(an_aarch64_call_is_read_on_either_side_of_its_instruction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
