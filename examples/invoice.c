/* The crash of docs/tutorial.md: one order comes from a country that has no tax rate. */
#include <stdio.h>
#include <string.h>

struct rate {
    char country[8];
    long percent;
};

static const struct rate rates[] = {{"DE", 19}, {"FR", 20}};

static const struct rate *find_rate(const char *country)
{
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++)
        if (strcmp(rates[i].country, country) == 0)
            return &rates[i];
    return NULL;
}

static long add_tax(long cents, const struct rate *tariff)
{
    return cents + cents * tariff->percent / 100;
}

static long price(const char *country, long cents)
{
    return add_tax(cents, find_rate(country));
}

int main(void)
{
    FILE *orders = fopen("orders.txt", "r");
    if (!orders) {
        perror("orders.txt");
        return 1;
    }
    char country[8];
    long cents, total = 0;
    while (fscanf(orders, "%7s %ld", country, &cents) == 2)
        total += price(country, cents);
    printf("%ld\n", total);
    return fclose(orders);
}
