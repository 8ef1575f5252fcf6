/* Reads past a block in an inlined function; or, with an argument, stays within it and spins there.
 */
#include <stdlib.h>

int rounds = 100 * 1000 * 1000;

__attribute__((always_inline)) static inline int cell(const volatile int *cells, int index)
{
    return cells[index] / (index | 1); // line of cell
}

__attribute__((noinline)) int total(const int *cells, int mask)
{
    int sum = 0;
    for (int i = 0; i < rounds; i++)
        sum += cell(cells, i & mask); // line of total
    return sum;
}

int main(int argc, char **argv)
{
    int *cells = calloc(4, sizeof *cells);
    int sum = total(cells, argc > 1 && argv[1] ? 3 : 7); // line of main
    free(cells);
    return sum;
}
