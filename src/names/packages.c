#include "names/packages.h"

#include "base/buffer.h"
#include "names/dialect.h"

/* A path in a place of installed code, and what is read from it. */
struct installed {
    const char *path;  /* with forward slashes, and one at the start */
    struct slice rest; /* what follows the place's folder */
    struct slice name, version;
};

static bool split_version(struct slice text, struct slice *name, struct slice *version)
{
    for (size_t i = 1; i < text.size; i++) {
        if (text.data[i] != '-')
            continue;
        struct slice rest = slice_from(text, i + 1);
        if (slice_take_while(&rest, char_is_digit).size > 0 && slice_starts_with(rest, ".")) {
            *name = slice_head(text, i);
            *version = slice_from(text, i + 1);
            return true;
        }
    }
    return false;
}

static struct slice take_folder(struct installed *file)
{
    struct slice folder = {0};
    slice_take_until(&file->rest, "/", &folder);
    return folder;
}

/* "boost/asio.hpp" */
static bool read_folder(struct installed *file)
{
    file->name = take_folder(file);
    return true;
}

/* "numpy/core/numeric.py", "numpy.libs/libopenblas.so", "six.py", "lxml-4.9.1-py3.8.egg/…" */
static bool read_import_name(struct installed *file)
{
    struct slice first = slice_before(file->rest, "/");
    if (split_version(first, &file->name, &file->version))
        file->version = slice_before(file->version, "-");
    else
        file->name = slice_before(first, ".");
    return true;
}

/* "nokogiri-1.16.2-x86_64-linux/lib/…" */
static bool read_gem(struct installed *file)
{
    if (!split_version(take_folder(file), &file->name, &file->version))
        return false;
    file->version = slice_before(file->version, "-");
    return true;
}

/* "x86_64-linux/3.1.0/pg-1.5.4/pg_ext.so" */
static bool read_gem_extension(struct installed *file)
{
    take_folder(file);
    return char_is_digit(slice_at(take_folder(file), 0)) && read_gem(file);
}

/* "rails-0f3a9c1d2b4e/…" */
static bool read_checkout(struct installed *file)
{
    struct slice folder = take_folder(file);
    file->name = slice_head(folder, slice_find_last(folder, "-"));
    return true;
}

/* "INDEX/serde-1.0.197/src/…" */
static bool read_crate(struct installed *file)
{
    take_folder(file);
    return split_version(take_folder(file), &file->name, &file->version);
}

/* "DataFrames/58MUJ/src/…", where the five characters stand for the version. */
static bool read_julia_package(struct installed *file)
{
    enum { SLUG_SIZE = 5 };
    file->name = take_folder(file);
    return take_folder(file).size == SLUG_SIZE && string_ends_with(file->path, ".jl");
}

/* "express/lib/…" or "@grpc/grpc-js/…". pnpm has "/express@4.18.2/node_modules/" before it. */
static bool read_node_module(struct installed *file)
{
    struct slice store = slice_between(file->path, file->rest.data);
    file->name = take_folder(file);
    if (slice_starts_with(file->name, "@"))
        file->name.size += 1 + take_folder(file).size;
    if (slice_skip_past(&store, "/.pnpm/")) {
        store = slice_after(slice_from(slice_before(store, "/"), 1), "@");
        file->version = slice_before(store, "_");
    }
    return true;
}

/* "HOST/OWNER/NAME@v1.10.9/conn.go", below pkg/mod or, in a build with -trimpath, alone. */
static bool read_go_module(struct installed *file)
{
    if (!string_ends_with(file->path, ".go") || !slice_take_until(&file->rest, "@v", &file->name))
        return false;
    file->version = take_folder(file);
    return !slice_ends_with(file->name, "/toolchain");
}

/* "HASH-openssl-3.0.13/lib/…" */
static bool read_nix_package(struct installed *file)
{
    return path_is_shared_library(file->path) &&
           split_version(slice_after(take_folder(file), "-"), &file->name, &file->version);
}

/* A program in such a folder is still the one that the user runs, so only libraries count. */
static bool read_shared_library(struct installed *file)
{
    file->name = slice_before(slice_of(path_basename(file->path)), ".");
    return path_is_shared_library(file->path);
}

static bool read_jar(struct installed *file)
{
    struct slice name = slice_of(path_basename(file->path));
    if (!slice_drop_suffix(&name, ".jar"))
        return false;
    if (!split_version(name, &file->name, &file->version))
        file->name = name;
    return true;
}

/* A jar beside a program is a dependency if it bears the version of a release. */
static bool read_released_jar(struct installed *file)
{
    return read_jar(file) && file->version.size > 0 && !slice_contains(file->version, "SNAPSHOT") &&
           !name_matches_any(file->path, WORDS("*/target/*", "*/build/libs/*"));
}

/* The first row that reads a path decides. */
static const struct place {
    const char *folder; /* its last occurrence counts; "" stands for the path's start */
    bool (*read)(struct installed *file);
    const char *const *paths; /* if given, patterns of which the path must match one */
} places[] = {
    {"/site-packages/", .read = read_import_name},
    {"/dist-packages/", .read = read_import_name},
    {"/bundler/gems/", .read = read_checkout},
    {"/gems/", .read = read_gem},
    {"/extensions/", .read = read_gem_extension},
    {"/vendor_ruby/", .read = read_import_name},
    {"/site_ruby/", .read = read_import_name},
    {"/node_modules/", .read = read_node_module},
    {"/packages/", .read = read_julia_package},
    {"/artifacts/", read_shared_library, WORDS("*julia*/artifacts/*")},
    {"/registry/src/", .read = read_crate},
    {"/git/checkouts/", read_checkout, WORDS("*cargo/git/*")},
    {"/pkg/mod/", .read = read_go_module},
    {"", .read = read_go_module},
    {"/.m2/", .read = read_jar},
    {"/.gradle/", .read = read_jar},
    {"/share/java/", .read = read_jar},
    {"", .read = read_released_jar},
    {"/nix/store/", .read = read_nix_package},
    {"/usr/include/", .read = read_folder},
    {"/lib", read_shared_library,
     WORDS("/lib/*", "/lib64/*", "/usr/lib*", "/usr/local/lib*", "/usr/local/cuda*",
           "/opt/homebrew/*", "*conda/lib/*", "*conda[23]/lib/*", "*/miniforge*/lib/*",
           "*/mambaforge/lib/*", "*/envs/*/lib/*")},
};

static bool read_place(const struct place *place, struct installed *file)
{
    struct slice path = slice_of(file->path);
    if (!strstr(file->path, place->folder))
        return false;
    if (place->paths && !name_matches_any(file->path, place->paths))
        return false;
    size_t end = *place->folder ? slice_find_last(path, place->folder) + strlen(place->folder) : 1;
    file->rest = slice_from(path, end);
    return place->read(file) && file->name.size > 0;
}

static void set_package(struct arena *arena, struct slice name, struct slice version,
                        struct package *package)
{
    package->name = arena_slice(arena, name);
    package->version = version.size > 0 ? arena_slice(arena, version) : NULL;
}

bool package_of_path(struct arena *arena, const char *path, struct package *package)
{
    if (!path)
        return false;
    AUTO_BUFFER struct buffer normal = {0};
    if (path[0] != '/')
        buffer_add_char(&normal, '/');
    buffer_add(&normal, path);
    for (char *slash = strchr(normal.data, '\\'); slash; slash = strchr(slash, '\\'))
        *slash = '/';
    /* The slash that was added must not make "lib/libfoo.so" the system's. */
    if (path[0] != '/' && string_starts_with_any(normal.data, "/lib", "/usr/"))
        normal.data[0] = '.';

    array_for_each (place, places) {
        struct installed file = {.path = normal.data};
        if (read_place(place, &file)) {
            set_package(arena, file.name, file.version, package);
            return true;
        }
    }
    return false;
}

bool package_of_versioned_name(struct arena *arena, struct slice name, struct package *package)
{
    struct slice version;
    if (!split_version(name, &name, &version))
        return false;
    set_package(arena, name, version, package);
    return true;
}

static struct slice without_last_name(struct slice name)
{
    size_t dot = slice_find_last(name, ".");
    return slice_head(name, dot == SLICE_NOT_FOUND ? 0 : dot);
}

struct slice frame_package_path(const struct frame *frame)
{
    if (frame->language == LANGUAGE_JAVA)
        return without_last_name(without_last_name(slice_of(frame->function)));
    return slice_of(frame_is_managed(frame) ? frame->file : frame->module);
}

bool path_is_shared_library(const char *path)
{
    return name_matches_any(path_basename(path), WORDS("*.so", "*.so[. ]*", "*.dylib", "*.dll",
                                                       "*.bundle", "*.jnilib", "*.node", "*.pyd"));
}
