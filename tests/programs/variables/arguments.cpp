// Calls down through arguments of many types, some of which an optimiser drops, and then faults.
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <unistd.h>

#define APART __attribute__((noinline))

enum Season { WINTER = -1, SUMMER = 200 };

struct Catalogue {
    long revision, entries;
};

volatile long sink;
volatile int one = 1;

struct Shelf {
    APART long count(const std::string &genre, int floor) const
    {
        long known = catalogue_->entries;
        sink = (long)genre.size() + floor;
        return known;
    }

    long width_ = 80;
    std::unique_ptr<Catalogue> catalogue_;
};

static inline __attribute__((always_inline)) void survey(int aisle, unsigned short bay)
{
    Shelf shelf;
    if (!one)
        shelf.catalogue_ = std::make_unique<Catalogue>();
    sink = shelf.count(std::string("travel-guides-") + "of-the-alps", aisle + bay);
    sink = aisle + bay;
}

APART void dropped(long lost, long doubled)
{
    sink = lost;
    sink = doubled;
    survey(one + 6, (unsigned short)(one + 40000));
    sink = 0;
}

APART void texts(const char *path, std::string_view label, const char *password, const char *bytes)
{
    dropped(sink + one, 2L * one);
    sink = path[0] + label[label.size() - 1] + password[0] + bytes[0];
}

APART void numbers(int depth, unsigned long size, Season season, bool open, char mark, double share,
                   signed char below, long seventh)
{
    if (one == 2) {
        std::puts("ready");
        std::fflush(stdout);
        pause();
    }
    texts(one ? "maps/\"alps\".txt" : "", one ? "north face" : "", one ? "hunter2-9f8e7d" : "",
          one ? "\1\2\377" : "");
    sink = depth + (long)size + season + open + mark + (long)share + below + seventh;
}

int main(int argc, char **)
{
    one = argc;
    numbers(-3 * one, ~0UL * one, one ? WINTER : SUMMER, one, one ? 'x' : 'y', 0.1 * one,
            (signed char)(-5 * one), 7L * one);
    return 0;
}
