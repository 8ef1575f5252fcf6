/*
 * Stands in for OpenJ9. As it is loaded, it writes the file that JAVACORE names as this process's
 * javacore, with its own thread's id in place of 0x5C, and crashes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) void run_vm(void)
{
    char line[1024];
    snprintf(line, sizeof line, "javacore.20260102.030405.%d.0002.txt", getpid());
    FILE *from = fopen(getenv("JAVACORE"), "r"), *to = fopen(line, "w");
    while (fgets(line, sizeof line, from)) {
        char *id = strstr(line, "ID:0x5C,");
        if (id)
            sprintf(id, "ID:0x%X,\n", getpid());
        fputs(line, to);
    }
    fclose(to);
    *(volatile int *)8 = 0;
}
