/* A library in two versions, whose structures differ. */
struct tile {
#if VERSION == 1
    const int *heights;
    long count;
#else
    long count;
    const int *heights;
#endif
};

int tile_height(const struct tile *tile)
{
    return tile ? tile->heights[tile->count - 1] : 0;
}
