#include "unit.h"

#include "symbols/dwarf/intervals.h"

enum { CODE_START = 0x1000, CODE_SIZE = 64, ROUNDS = 2000 };

static const struct address_range code = {CODE_START, CODE_START + CODE_SIZE};

static uint32_t winner_at(const claim_list *claims, uint32_t offset, enum precedence precedence)
{
    uint32_t winner = NOTHING;
    vector_for_each (claim, claims)
        if (offset >= claim->start && offset < claim->end &&
            (winner == NOTHING || (claim->owner > winner) == (precedence == LAST_OWNER_WINS)))
            winner = claim->owner;
    return winner;
}

TEST(flattening_agrees_with_a_search_of_all_claims)
{
    unsigned seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        AUTO_VECTOR claim_list claims = {0};
        for (int i = 0; i < round % 12; i++) {
            uint64_t start = CODE_START + (unsigned)rand_r(&seed) % CODE_SIZE;
            claims_add(&claims, code,
                       (struct address_range){start, start + (unsigned)rand_r(&seed) % 24},
                       (unsigned)rand_r(&seed) % 8);
        }
        enum precedence precedence = rand_r(&seed) % 2 ? FIRST_OWNER_WINS : LAST_OWNER_WINS;
        AUTO_VECTOR boundary_list boundaries = {0};
        claims_flatten(&claims, precedence, &boundaries);
        for (uint32_t offset = 0; offset <= CODE_SIZE; offset++)
            assert_int_equal(owner_at(boundaries.items, boundaries.count, offset),
                             winner_at(&claims, offset, precedence));
    }
}

TEST(discarded_code_claims_nothing)
{
    AUTO_VECTOR claim_list claims = {0};
    claims_add(&claims, code, (struct address_range){0, CODE_START + 8}, 0);
    claims_add(&claims, code, (struct address_range){UINT64_MAX - 1, UINT64_MAX}, 1);
    assert_int_equal(claims.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flattening_agrees_with_a_search_of_all_claims),
        cmocka_unit_test(discarded_code_claims_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
