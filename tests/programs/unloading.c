/* Usage: unloading CASE. Opens libplain.so, and then crashes as each case says. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, LARGE_BLOCK = 1 << 26 };

static void *library, *volatile kept;

static int unload(long status)
{
    return dlclose(library) ?: (int)status;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    library = dlopen("./libplain.so", RTLD_NOW);
    int (*measure)(const char *) = dlsym(library, "measure");
    const char *(*version)(void) = dlsym(library, "version");
    void (*watch)(int (*)(long)) = dlsym(library, "watch");
    int (*notify)(long) = dlsym(library, "notify");
    const volatile char *text = version();

    if (strcmp(arguments[1], "call") == 0)
        return unload(0) + measure("") + 1;
    if (strcmp(arguments[1], "call_much_later") == 0) {
        unload(0);
        for (int i = 0; i < 64; i++)
            kept = memset(malloc(1100), 1, 1100);
        return measure("") + 1;
    }
    if (strcmp(arguments[1], "data") == 0)
        return unload(0) ?: *text;
    if (strcmp(arguments[1], "return") == 0) {
        watch(unload);
        return notify(0) + 1;
    }
    if (strcmp(arguments[1], "freed_beside_library") == 0) {
        char *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        dlopen("libresolv.so.2", RTLD_NOW);
        return unload(0) ?: munmap(page, PAGE) ?: page[64];
    }
    if (strcmp(arguments[1], "call_of_data") == 0)
        return ((int (*)(void))text)() + 1;
    if (strcmp(arguments[1], "freed_code") == 0) {
        char *page = mmap(NULL, PAGE, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return munmap(page, PAGE) ?: ((int (*)(void))(page + 64))() + 1;
    }
    char *volatile block = malloc(LARGE_BLOCK);
    unload(0);
    free(block);
    return *block;
}
