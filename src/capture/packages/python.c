/* Python's records: a folder beside each package, with its name, its version and its files. */
#include "capture/packages/search.h"

#include "names/packages.h"

#include <strings.h>

/* The folder of installed packages that a file lies in, with its last slash; or nothing. */
static struct slice site_of(const char *path)
{
    struct slice rest = slice_of(path);
    if (!slice_skip_past(&rest, "/site-packages/") && !slice_skip_past(&rest, "/dist-packages/"))
        return SLICE("");
    return slice_between(path, rest.data);
}

static struct slice import_name(const char *relative)
{
    return slice_before(slice_before(slice_of(relative), "/"), ".");
}

/* RECORD has a line for each file. Debian leaves it out, and top_level.txt has the import names. */
static bool list_has_file(struct slice list, const char *relative)
{
    struct slice top = import_name(relative);
    for (struct slice line; slice_take_field(&list, '\n', &line);)
        if (slice_equals(line, top) ||
            (slice_skip(&line, relative) && slice_starts_with(line, ",")))
            return true;
    return false;
}

/* `record` is "NAME-VERSION.dist-info" or "NAME-VERSION-py3.11.egg-info". */
static void read_record(struct package_search *search, const char *site, const char *record)
{
    struct arena *scratch = &search->view->scratch;
    struct slice title = slice_of(record);
    if (!slice_drop_suffix(&title, ".dist-info") && !slice_drop_suffix(&title, ".egg-info"))
        return;
    struct package package = {0};
    AUTO_BUFFER struct buffer list = {0};
    if (!package_of_versioned_name(scratch, slice_before(title, "-py"), &package) ||
        (!search_read(search, arena_format(scratch, "%s%s/RECORD", site, record), &list) &&
         !search_read(search, arena_format(scratch, "%s%s/top_level.txt", site, record), &list)))
        return;

    AUTO_BUFFER struct buffer origin = {0};
    for (size_t i = search->wanted.count; i-- > 0;) {
        const char *path = search->wanted.items[i];
        if (!string_starts_with(path, site) ||
            !list_has_file(buffer_slice(&list), path + strlen(site)))
            continue;
        /* conda builds every package from a folder, and says that it is the installer. */
        package.local =
            search_read(search, arena_format(scratch, "%s%s/direct_url.json", site, record),
                        &origin) &&
            slice_contains(buffer_slice(&origin), "\"dir_info\"") &&
            search_read(search, arena_format(scratch, "%s%s/INSTALLER", site, record), &origin) &&
            slice_starts_with_any(buffer_slice(&origin), WORDS("pip", "uv", "Poetry", "pdm"));
        search_found(search, i, package);
    }
}

/* How much the search wants from a site: nothing, something, or a package with a record's name. */
enum interest { INTEREST_NONE, INTEREST_IN_SITE, INTEREST_IN_NAME };

static enum interest interest_in(const struct package_search *search, const char *site,
                                 const char *record)
{
    enum interest interest = INTEREST_NONE;
    vector_for_each (path, &search->wanted) {
        if (!string_starts_with(*path, site))
            continue;
        struct slice name = import_name(*path + strlen(site));
        if (strncasecmp(record, name.data, name.size) == 0)
            return INTEREST_IN_NAME;
        interest = INTEREST_IN_SITE;
    }
    return interest;
}

/* Most packages are installed under the name that they are imported by, so those are tried first.
 */
static void search_site(struct package_search *search, const char *site)
{
    string_list records = search_list(search, site);
    vector_for_each (record, &records)
        if (interest_in(search, site, *record) == INTEREST_IN_NAME)
            read_record(search, site, *record);
    vector_for_each (record, &records)
        if (interest_in(search, site, *record) == INTEREST_IN_SITE)
            read_record(search, site, *record);
}

void search_python_records(struct package_search *search)
{
    struct arena *scratch = &search->view->scratch;
    string_list sites = {0};
    vector_for_each (path, &search->wanted) {
        const char *site = arena_slice(scratch, site_of(*path));
        if (*site && !string_list_contains(&sites, site))
            vector_append(scratch, &sites, site);
    }
    vector_for_each (site, &sites)
        search_site(search, *site);
}
