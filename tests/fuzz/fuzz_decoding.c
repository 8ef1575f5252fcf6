/* Decompression, transcoding and the decoding of lines, whose result must be clean text. */
#include "logs/streams/decompress.h"
#include "logs/streams/transcode.h"
#include "logs/unwrap/decode.h"
#include "slice_stream.h"

enum { MOST_UNPACKED = 256 * KIB };

static void check_clean(struct slice text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((uint8_t)text.data[i] < ' ' && text.data[i] != '\n' && text.data[i] != '\t')
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_STREAM struct stream *raw = slice_stream_open(data, size);
    AUTO_STREAM struct stream *unpacked = decompress_open(raw);
    AUTO_STREAM struct stream *transcoded = transcode_open(unpacked ?: raw);
    struct slice text = stream_peek(transcoded ?: unpacked ?: raw, MOST_UNPACKED), line;

    bool quoted_printable = decode_detect_quoted_printable(text);
    AUTO(decoder_free) struct decoder decoder = {.quoted_printable = quoted_printable};
    while (slice_take_field(&text, '\n', &line))
        check_clean(decode_text(&decoder, decode_record(&decoder, &(struct raw_line){line}).text));
    return 0;
}
