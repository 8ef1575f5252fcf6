/* This program's own file, and its own image in memory, as modules. */
#include "unit.h"

#include "base/file.h"
#include "base/memory.h"
#include "symbols/module.h"

#include <link.h>

typedef struct sample {
    char tag;
    union {
        long number;
        struct {
            short count;
            int items[3];
        } list;
    };
} sample_name;

static __attribute__((used)) sample_name local_sample;

static struct module *open_self(void)
{
    AUTO_CLOSE int descriptor = file_open_regular(AT_FDCWD, "/proc/self/exe");
    return module_open_descriptor(descriptor, "self", NULL);
}

TEST(local_data_is_found_by_name_and_by_address)
{
    AUTO_MODULE struct module *module = open_self();
    struct symbol named, covering;
    assert_false(module_symbol_exported(module, "local_sample", &named));
    assert_false(module_symbol_named(module, "local_sampl", &named));
    assert_true(module_symbol_named(module, "local_sample", &named));
    assert_false(named.is_function);
    assert_true(module_symbol_at(module, named.address + sizeof local_sample - 1, &covering));
    assert_string_equal(covering.name, "local_sample");
}

TEST(members_are_found_through_typedefs_and_anonymous_unions)
{
    AUTO_MODULE struct module *module = open_self();
    struct member member;
    assert_true(module_member(module, "sample_name", "list.items", &member));
    assert_int_equal(member.offset, offsetof(struct sample, list.items));
    assert_int_equal(member.size, sizeof local_sample.list.items);
    assert_true(module_member(module, "sample", "", &member));
    assert_int_equal(member.size, sizeof local_sample);
    assert_false(module_member(module, "sample", "list.absent", &member));
}

/* As capture copies a library whose file is gone: segments, but no section headers. */
static int copy_libelf(struct dl_phdr_info *loaded, UNUSED size_t info_size, void *result)
{
    if (!strstr(loaded->dlpi_name, "/libelf"))
        return 0;
    const ElfW(Phdr) *segments = loaded->dlpi_phdr, *end = segments + loaded->dlpi_phnum;
    size_t size = sizeof(ElfW(Ehdr));
    for (const ElfW(Phdr) *segment = segments; segment < end; segment++)
        size = MAX(size, segment->p_offset + segment->p_filesz);
    AUTO_FREE ElfW(Ehdr) *image = xcalloc(1, size);
    for (const ElfW(Phdr) *segment = segments; segment < end; segment++)
        if (segment->p_type == PT_LOAD)
            memcpy((char *)image + segment->p_offset,
                   (const void *)(loaded->dlpi_addr + segment->p_vaddr), segment->p_filesz);
    image->e_shoff = image->e_shnum = image->e_shstrndx = 0;
    *(struct module **)result = module_open_memory(image, size, "libelf", NULL);
    return 1;
}

TEST(a_loaded_image_keeps_its_exports_and_unwinding_rules)
{
    AUTO_MODULE struct module *module = NULL;
    assert_int_equal(dl_iterate_phdr(copy_libelf, &module), 1);
    struct symbol symbol;
    assert_true(module_symbol_exported(module, "elf_version", &symbol));
    assert_int_equal(symbol.address % LOAD_ALIGNMENT, (uintptr_t)elf_version % LOAD_ALIGNMENT);
    AUTO_FREE Dwarf_Frame *rules = module_unwind_rules(module, symbol.address);
    assert_non_null(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_data_is_found_by_name_and_by_address),
        cmocka_unit_test(members_are_found_through_typedefs_and_anonymous_unions),
        cmocka_unit_test(a_loaded_image_keeps_its_exports_and_unwinding_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
