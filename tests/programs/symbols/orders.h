#pragma once

namespace shop
{

struct Item {
    int price, count;

    __attribute__((always_inline)) int cost() const
    {
        return price * count; // line of cost
    }
};

int total(const Item *const *items, int count);
int checkout(const Item *const *items, int count);

} // namespace shop

extern "C" int place_order(int count);
