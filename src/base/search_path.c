#include "base/search_path.h"

#include <sys/stat.h>
#include <unistd.h>

const char *search_path_find(struct arena *arena, const char *command)
{
    if (strchr(command, '/'))
        return command;
    struct slice folders = slice_of(getenv("PATH") ?: "/bin:/usr/bin");
    for (struct slice folder; slice_take_field(&folders, ':', &folder);) {
        const char *path = arena_format(arena, "%.*s%s%s", SLICE_ARGUMENTS(folder),
                                        folder.size ? "/" : "", command);
        struct stat status;
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
            return path;
    }
    return NULL;
}
