/* A core file: its headers and notes, and all that a capture reads from its memory. */
#include <sys/mman.h>

#include "base/file.h"
#include "capture/core.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CLOSE int core = memfd_create("core", 0);
    if (!file_write_all(core, (struct slice){(const char *)data, size}))
        abort();
    AUTO_MODULE_SET struct module_set *modules = module_set_new(NULL);
    AUTO_REPORT struct report *report = report_new(KIND_DUMP, "core");
    capture_core(core, "fuzzed", modules, &(struct capture_options){0}, report, NULL);
    return 0;
}
