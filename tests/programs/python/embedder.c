/* Usage: embedder LIBPYTHON SCRIPT... Runs Python from its shared library. */
#include <dlfcn.h>

int main(int count, char **arguments)
{
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return 2;
    int (*run)(int, char **) = (int (*)(int, char **))dlsym(library, "Py_BytesMain");
    return run(count - 1, arguments + 1);
}
