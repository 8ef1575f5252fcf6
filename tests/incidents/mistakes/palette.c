/* Version 1 is another library with a function of the same name. */
#include <stdlib.h>

#if VERSION == 1
void setup(void)
{
}
#else
static int *colours, *volatile shades;

void setup(void)
{
    colours = calloc(4, sizeof *colours);
}

int open_palette(void)
{
    setup();
    return 0;
}

int first_colour(void)
{
    return colours[0];
}

int first_shade(void)
{
    return shades[0];
}
#endif
