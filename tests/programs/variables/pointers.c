/* Faults through a bad pointer that came by the way that argv[1] names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

struct rate {
    char code[8];
    long percent;
};

struct ledger {
    long total;
    struct {
        long day;
        struct rate *rate;
    } today;
    long *entries;
    long (*round)(long);
};

struct rate *volatile no_rate;
struct rate *fallback;
struct ledger books;
volatile long sink;

APART struct rate *find_rate(const char *country)
{
    sink = country[0];
    return no_rate;
}

APART struct rate *find_old_rate(const char *country)
{
    sink = country[1];
    return no_rate;
}

APART void look_up(struct rate **result)
{
    *result = no_rate;
}

APART long add_tax(long cents, const struct rate *tariff)
{
    return cents * tariff->percent;
}

APART long relay(const struct rate *given, long cents)
{
    return add_tax(cents + 1, given);
}

APART void result(const char *country)
{
    struct rate *found = find_rate(country);
    sink = rand();
    sink = relay(found, sink);
}

APART void member(struct ledger *ledger)
{
    sink = ledger->today.rate->percent;
}

APART void global(void)
{
    sink = add_tax(sink, fallback);
}

APART void element(struct ledger *ledger, long day)
{
    sink = ledger->entries[day];
}

APART void callback(struct ledger *ledger)
{
    sink = ledger->round(sink);
}

APART void library(void)
{
    const char *home = getenv("NO_SUCH_VARIABLE");
    sink = (long)strlen(home);
}

APART void either(const char *country)
{
    struct rate *chosen;
    if (sink) {
        chosen = find_rate(country);
        sink = 1;
    } else {
        chosen = find_old_rate(country);
    }
    sink = add_tax(sink, chosen);
}

APART void overwritten(const char *country)
{
    struct rate *found = find_old_rate(country);
    look_up(&found);
    sink = add_tax(sink, found);
}

int main(int argc, char **argv)
{
    static long entries[4];
    const char *way = argv[argc - 1];
    if (!strcmp(way, "result"))
        result(way);
    if (!strcmp(way, "member"))
        member(&books);
    if (!strcmp(way, "global"))
        global();
    if (!strcmp(way, "callback"))
        callback(&books);
    if (!strcmp(way, "library"))
        library();
    if (!strcmp(way, "either"))
        either(way);
    if (!strcmp(way, "overwritten"))
        overwritten(way);
    books.entries = strcmp(way, "index") ? NULL : entries;
    element(&books, books.entries ? 1L << 36 : argc);
    return 0;
}
