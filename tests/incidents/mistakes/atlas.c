/* Uses version 2 of tiles.c, which is either linked in or a library of its own. */
#include <stddef.h>

struct tile {
    long count;
    const int *heights;
};
int tile_height(const struct tile *tile);

static const int heights[] = {574, 262};
static const struct tile alps = {2, heights}, empty = {1, NULL};
static int *volatile total;

int climb(void)
{
    return tile_height(&alps) - heights[0];
}

int summit(void)
{
    return tile_height(&alps);
}

int climb_nothing(void)
{
    return tile_height(&empty) - heights[0];
}

int climb_past(void)
{
    return tile_height(NULL) - heights[0];
}

int crash(void)
{
    return *total + 1;
}
