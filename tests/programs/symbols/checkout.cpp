#include "orders.h"

#ifdef REBUILT // moves everything after it
int discount(volatile int price)
{
    return price > 100 ? price - price / 10 - price % 7 : price;
}
#endif

namespace shop
{

__attribute__((noinline)) int checkout(const Item *const *items, int count)
{
    return total(items, count) + items[0]->cost(); // line of checkout
}

} // namespace shop

__attribute__((visibility("default"))) int place_order(int count)
{
    static const shop::Item tea = {3, 2};
    const shop::Item *items[] = {&tea, nullptr};
    return shop::checkout(items, count) + 1; // line of place_order
}
