#include "logs/streams/archive.h"

#include "base/library.h"
#include "base/memory.h"

#include <archive.h>
#include <archive_entry.h>

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
    X(archive_read_new) X(archive_read_free) X(archive_read_support_format_tar) \
    X(archive_read_support_format_zip_streamable) X(archive_read_open) \
    X(archive_read_next_header) X(archive_read_data) X(archive_error_string) \
    X(archive_entry_filetype) X(archive_entry_hardlink) X(archive_entry_pathname) \
    X(archive_entry_pathname_utf8)
/* clang-format on */
DEFINE_BUNDLED_LIBRARY(libarchive, "libarchive.so.13", ARCHIVE_FUNCTIONS)

enum { INPUT_BLOCK = 64 * KIB, TAR_HEADER_SIZE = 512, TAR_MAGIC_OFFSET = 257 };

struct archive_input {
    struct stream *source;
    char block[INPUT_BLOCK];
};

struct archive_member {
    struct stream stream;
    struct archive *archive;
};

bool archive_detect(struct stream *source)
{
    struct slice head = stream_peek(source, TAR_HEADER_SIZE);
    struct slice tar_magic = slice_from(head, TAR_MAGIC_OFFSET - 1);
    return slice_starts_with_any(head, WORDS("PK\3\4", "PK\5\6")) ||
           (slice_at(tar_magic, 0) == '\0' && slice_starts_with(slice_from(tar_magic, 1), "ustar"));
}

static const char *archive_failure(struct archive *archive)
{
    return libarchive.archive_error_string(archive) ?: "it is cut short";
}

static la_ssize_t input_read(UNUSED struct archive *archive, void *context, const void **block)
{
    struct archive_input *input = context;
    *block = input->block;
    return stream_read(input->source, input->block, sizeof input->block, NO_DEADLINE);
}

static ssize_t member_produce(struct stream *stream, char *into, size_t size,
                              UNUSED int64_t deadline)
{
    struct archive *archive = ((struct archive_member *)stream)->archive;
    ssize_t count = libarchive.archive_read_data(archive, into, size);
    return count >= 0 ? count : stream_fail(stream, "%s", archive_failure(archive));
}

static struct stream *member_open(struct archive *archive, struct stream *source)
{
    struct archive_member *member = heap_new(struct archive_member);
    member->stream = (struct stream){member_produce, .source = source};
    member->archive = archive;
    return &member->stream;
}

static void archive_release(struct archive *archive)
{
    libarchive.archive_read_free(archive);
}
DEFINE_CLEANUP(struct archive *, archive_release)

bool archive_visit(struct stream *source, archive_visitor *visit, void *context,
                   struct error *error)
{
    if (!libarchive_load(error))
        return error_add_context(error, "cannot read archives");
    AUTO_FREE struct archive_input *input = heap_new(struct archive_input);
    input->source = source;
    AUTO(archive_release_at) struct archive *archive = libarchive.archive_read_new();
    if (!archive)
        memory_exhausted();
    libarchive.archive_read_support_format_tar(archive);
    libarchive.archive_read_support_format_zip_streamable(archive);

    int status = libarchive.archive_read_open(archive, input, NULL, input_read, NULL);
    while (status >= ARCHIVE_WARN) {
        struct archive_entry *entry;
        status = libarchive.archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status < ARCHIVE_WARN || libarchive.archive_entry_filetype(entry) != AE_IFREG ||
            libarchive.archive_entry_hardlink(entry))
            continue;
        const char *name = libarchive.archive_entry_pathname(entry)
                               ?: libarchive.archive_entry_pathname_utf8(entry);
        AUTO_STREAM struct stream *member = member_open(archive, source);
        if (!visit(context, name ?: "(unnamed)", member))
            return true;
    }
    return error_set(error, "damaged archive: %s", archive_failure(archive));
}
