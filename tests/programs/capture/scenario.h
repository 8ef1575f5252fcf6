/* A test program is a list of scenarios, of which its first argument names one. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps a function's frame, under its own name. */
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

struct scenario {
    const char *name;
    void (*play)(void);
};

#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

#define PLAY(...)                                                                                  \
    FRAME int main(int argc, char **argv)                                                          \
    {                                                                                              \
        static const struct scenario scenarios[] = {__VA_ARGS__};                                  \
        for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++)              \
            if (strcmp(argv[1], scenarios[i].name) == 0)                                           \
                scenarios[i].play();                                                               \
        return 0;                                                                                  \
    }
