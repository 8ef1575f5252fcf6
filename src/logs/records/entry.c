#include "logs/records/entry.h"

#include "base/hash.h"
#include "base/map.h"

#include <pthread.h>

enum {
    LONGEST_NAME = 64,
    TOP_RANK = 200,
    QUALIFIED_PENALTY = 100,
    /* Docker's pieces, of which a character cut in two may have grown. */
    PIECE_SIZE = 16 * KIB,
    PIECE_GROWTH = 64,
};

/* Best first, in lower case and without separators. */
static const char *const *const names[] = {
    [ENTRY_MESSAGE] =
        WORDS("raw", "log", "@message", "fullmessage", "message", "msg", "textpayload",
              "shortmessage", "logmessage", "logentry", "syslogmessage", "resultdescription",
              "logs", "output", "body", "content", "line", "text", "event"),
    [ENTRY_TIME] = WORDS("tsns", "timeunixnano", "realtimetimestamp", "time", "@timestamp",
                         "timestamp", "timegenerated", "ts", "datetime", "date", "messagetime",
                         "eventtime", "dt", "observedtimeunixnano"),
    [ENTRY_WRITER] = WORDS("stream", "iostream", "logstream", "@logstream", "logstreamname",
                           "logname", "logsource", "logentrysource", "host", "hostname", "computer",
                           "instanceid", "pod", "podname", "container", "containerid",
                           "containername", "service", "servicename", "syslogidentifier", "pid"),
    [ENTRY_PARTIAL] = WORDS("containerpartialmessage", "partiallast", "logtag", "p", "linebreak"),
};

static struct map known_names;

static void gather_names(void)
{
    for (size_t role = ENTRY_MESSAGE; role < COUNT_OF(names); role++)
        for (size_t i = 0; names[role][i]; i++)
            map_insert(&known_names, hash_string(HASH_START, names[role][i]), NULL)->index =
                role * TOP_RANK + i;
}

/* "TimeGenerated [UTC]" gives the hash of "timegenerated". */
static uint64_t name_hash(struct slice name)
{
    char plain[LONGEST_NAME];
    size_t size = 0;
    for (size_t i = 0; i < MIN(name.size, sizeof plain); i++) {
        char c = name.data[i];
        if (c == '[' || c == '(')
            break;
        if (char_is_alphanumeric(c) || c == '@')
            plain[size++] = (char)(char_is_letter(c) ? c | 0x20 : c);
    }
    return hash_slice(HASH_START, (struct slice){plain, size});
}

struct entry_field entry_field_named(struct slice name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, gather_names);
    unsigned rank = TOP_RANK;
    do {
        const struct map_entry *known = map_find(&known_names, name_hash(name));
        if (known)
            return (struct entry_field){(enum entry_role)(known->index / TOP_RANK),
                                        rank - (unsigned)(known->index % TOP_RANK), known->number};
        rank = TOP_RANK - QUALIFIED_PENALTY;
    } while (slice_skip_past(&name, "."));
    return (struct entry_field){ENTRY_OTHER};
}

static bool field_is(struct entry_field field, const char *name)
{
    return field.name == hash_string(HASH_START, name);
}

static void add_writer(struct log_entry *entry, struct entry_field field, struct slice value)
{
    /* Google Cloud's is the end of the log's name: "projects/shop/logs/stderr". */
    if (slice_ends_with(value, "stdout") || slice_ends_with(value, "stderr")) {
        entry->envelope.stream = slice_ends_with(value, "out") ? STANDARD_OUTPUT : STANDARD_ERROR;
        value.size -= strlen("stdout");
    }
    /* A sum, so that the order of the fields does not matter. */
    entry->envelope.writer += hash_slice(field.name, value);
    if (field_is(field, "pid"))
        slice_take_signed(&value, &entry->envelope.pid);
    entry->relayed |= field_is(field, "containerid");
}

/* In the words of Docker's journald and Fluentd drivers, of Fluent Bit, and of journald. */
static bool says_partial(struct entry_field field, struct slice value)
{
    if (field_is(field, "containerpartialmessage"))
        return slice_is(value, "true");
    if (field_is(field, "partiallast"))
        return slice_is(value, "false");
    return slice_is_any(value, WORDS("P", "line-max"));
}

void entry_add_field(struct log_entry *entry, struct entry_field field, struct slice value)
{
    /* Exports leave a column empty, or write a dash, where a record lacks the field. */
    bool absent = value.size == 0 || slice_is(value, "-");
    if (field.role == ENTRY_MESSAGE && (absent ? 1 : field.rank) > entry->message_rank) {
        entry->message = value;
        entry->message_rank = absent ? 1 : field.rank;
    } else if (field.role == ENTRY_TIME && field.rank > entry->time_rank) {
        struct moment time = moment_parse(value);
        if (time.kind != MOMENT_UNKNOWN) {
            entry->envelope.time = time;
            entry->time_rank = field.rank;
        }
    } else if (field.role == ENTRY_WRITER && !absent) {
        add_writer(entry, field, value);
    } else if (field.role == ENTRY_PARTIAL) {
        entry->envelope.partial |= says_partial(field, value);
    }
}

void entry_finish(struct log_entry *entry)
{
    if (entry->relayed)
        entry->envelope.pid = 0;
    /* Most of Docker's drivers mark a piece in no way but by its size. */
    size_t size = entry->message.size;
    if (!slice_drop_suffix(&entry->message, "\n"))
        entry->envelope.partial |= size >= PIECE_SIZE && size <= PIECE_SIZE + PIECE_GROWTH;
}

void envelope_nest(struct envelope *outer, const struct envelope *inner)
{
    outer->writer += inner->writer;
    outer->stream = inner->stream ?: outer->stream;
    outer->pid = inner->pid ?: outer->pid;
    outer->partial |= inner->partial;
    if (inner->time.kind >= outer->time.kind)
        outer->time = inner->time;
}
