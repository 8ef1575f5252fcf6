// Crashes on a null item, in calls that are inlined and have no linkage names.
#include "orders.h"

namespace shop
{
namespace
{

struct Till {
    __attribute__((always_inline)) static int ring_up(const Item *item)
    {
        return item->cost() + 1; // line of ring_up
    }
};

} // namespace

__attribute__((noinline)) int total(const Item *const *items, int count)
{
    auto add = [items](int sum, int index) __attribute__((always_inline))
    {
        return sum + Till::ring_up(items[index]); // line of the lambda
    };
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum = add(sum, i); // line of total
    return sum;
}

} // namespace shop
