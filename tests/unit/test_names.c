#include "unit.h"

#include "names/names.h"
#include "names/roles.h"

struct renaming {
    const char *raw, *name;
};

TEST(native_names_lose_their_decoration)
{
    static const struct renaming cases[] = {
        {"operator+[abi:cxx11](Name const&, int)", "operator+"},
        {"_ZNK4chem4Atom4massEv", "chem::Atom::mass"},
        {"__ZN4chem4Atom4massEv", "chem::Atom::mass"},
        {"_ZN4chem4Atom4massEv.isra.0", "chem::Atom::mass"},
        {"parse_header.constprop.0.cold", "parse_header"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"__GI_raise", "raise"},
        {"double chem::Atom::mass() const", "chem::Atom::mass"},
        {"char const* name_of(int) [clone .part.1]", "name_of"},
        {"unsigned long f<std::pair<int, char> >(void (*)(int))", "f<std::pair<int, char> >"},
        {"(anonymous namespace)::run(int)", "(anonymous namespace)::run"},
        {"void (anonymous namespace)::run<int>(int)", "(anonymous namespace)::run<int>"},
        {"Matrix::operator()(int, int) const", "Matrix::operator()"},
        {"operator new(unsigned long)", "operator new"},
        {"Key::operator<(Key const&)", "Key::operator<"},
        {"Key::operator bool() const", "Key::operator bool"},
        {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()"},
        {"label[abi:cxx11](int)", "label"},
        {"-[NSView drawRect:withColor:]", "-[NSView drawRect:withColor:]"},
        {"_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place"},
    };
    AUTO_ARENA struct arena arena = {0};
    array_for_each (test, cases)
        assert_string_equal(name_native(&arena, slice_of(test->raw)), test->name);
    assert_null(name_native(&arena, SLICE("??")));
    assert_string_equal(name_type(&arena, "N6config10MissingKeyE"), "config::MissingKey");
}

TEST(cython_and_numba_functions_have_their_users_names)
{
    static const struct renaming cases[] = {
        {"__pyx_pw_6lookup_1gather_weights", "gather_weights"},
        {"__pyx_pw_6lookup_1f_x", "f_x"},
        {"__pyx_pf_6lookup_4load_rows", "load_rows"},
        {"__pyx_pf_3pkg_6lookup_first", "first"},
        {"__pyx_pf_6lookup_5Table___init__", "Table.__init__"},
        {"__pyx_fuse_1_0__pyx_f_6lookup_4Tree_walk.isra.0", "Tree.walk"},
        {"__pyx_find_code_object", "__pyx_find_code_object"},
        {"_ZN8__main__10count_binsB2v1B8c8tJTIeFEx", "count_bins"},
        {"_ZN4shop5labelB5cxx11Ev", "shop::label"},
        {"_ZN4shop5labelB2v1Ev", "shop::label"},
    };
    AUTO_ARENA struct arena arena = {0};
    array_for_each (test, cases) {
        struct frame frame = {.module = "/app/lookup.cpython-312-x86_64-linux-gnu.so"};
        frame_set_symbol(&arena, &frame, slice_of(test->raw));
        assert_string_equal(frame.function, test->name);
    }
}

TEST(julia_names_are_decoded)
{
    static const struct renaming cases[] = {
        {"julia_pushNOT._123", "push!"},
        {"jfptr_YY.1_301099", "#1"},
        {"japi1_DFSNOT._77.1", "DFS!"},
        {"julia_YY.waitYY.645_9", "#wait#645"},
        {"julia_read_2_bytes_41", "read_2_bytes"},
        {"jfptr__start_7.clone_1", "_start"},
    };
    AUTO_ARENA struct arena arena = {0};
    array_for_each (test, cases)
        assert_string_equal(name_julia(&arena, slice_of(test->raw), NULL), test->name);
    assert_null(name_julia(&arena, SLICE("julia_init"), NULL));
}

TEST(java_names_are_dotted)
{
    static const struct renaming cases[] = {
        {"java/util/Map.get(Ljava/lang/Object;)V", "java.util.Map.get"},
        {"java.base@17/java.util.Map.get", "java.util.Map.get"},
        {"java.base/java.io.File.exists", "java.io.File.exists"},
        {"a.Main$$Lambda/0x76a8.run", "a.Main$$Lambda/0x76a8.run"},
        {"com.loader//shop.Main.run", "shop.Main.run"},
        {"platform/java.sql@17.0.2/java.sql.Date.valueOf", "java.sql.Date.valueOf"},
        {"app//shop.Main.run(Main.java:3)", "shop.Main.run"},
        {"Main$$Lambda/0x000076a8.run", "Main$$Lambda/0x000076a8.run"},
    };
    AUTO_ARENA struct arena arena = {0};
    array_for_each (test, cases)
        assert_string_equal(name_java(&arena, slice_of(test->raw)), test->name);
}

TEST(modules_have_owners)
{
    assert_int_equal(module_role("/lib/x86_64-linux-gnu/libc.so.6"), ROLE_SYSTEM);
    assert_int_equal(module_role("C:\\Windows\\KERNELBASE.dll"), ROLE_SYSTEM);
    assert_int_equal(module_role("/usr/bin/python3.11"), ROLE_RUNTIME);
    assert_int_equal(module_role("_ctypes.cpython-311-x86_64-linux-gnu.so"), ROLE_GLUE);
    assert_int_equal(module_role("/app/python_helper.so"), ROLE_USER);
    assert_int_equal(module_role("/usr/lib/libcurl.so.4"), ROLE_USER);
}

TEST(only_the_first_libc_frame_after_a_handler_is_its_trampoline)
{
    struct frame frames[] = {
        {.module = "libruby.so"},
        {.module = "libruby.so", .function = "sigsegv"},
        {.module = "libc.so.6"},
        {.module = "libc.so.6"},
        {.module = "app", .function = "main"},
    };
    struct thread thread = {.frames = {frames, COUNT_OF(frames)}};
    thread_mark_handler(&thread);
    assert_true(frames[0].handler && frames[2].trampoline);
    assert_ptr_equal(thread_top_frame(&thread), &frames[3]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(native_names_lose_their_decoration),
        cmocka_unit_test(cython_and_numba_functions_have_their_users_names),
        cmocka_unit_test(julia_names_are_decoded),
        cmocka_unit_test(java_names_are_dotted),
        cmocka_unit_test(modules_have_owners),
        cmocka_unit_test(only_the_first_libc_frame_after_a_handler_is_its_trampoline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
