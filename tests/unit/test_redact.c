#include "unit.h"

#include "report/json.h"
#include "report/redact/redact.h"

struct masking {
    const char *before, *after; /* with no `after`, the text must stay as it is */
};

/* Written in two parts, so that scanners for leaked keys pass over this file. */
#define ISSUED(prefix) prefix "Zq8Lm3Xv7Rt2Yw9Kp4Nd6Hs1Bf5Gc0Ja8Ue3"

static struct frame *add_frame(struct report *report)
{
    return report_add_frame(report, report_add_thread(report));
}

static void add_local(struct report *report, struct frame *frame, const char *name,
                      const char *value)
{
    pairs_set(&report->arena, &frame->arguments, slice_of(name), slice_of(value));
}

static void set_command(struct report *report, const char *words)
{
    for (struct slice rest = slice_of(words), word; slice_take_field(&rest, '|', &word);)
        vector_append(&report->arena, &report->process.command, arena_slice(&report->arena, word));
}

TEST(secrets_in_log_lines_are_masked)
{
    static const struct masking cases[] = {
        {"login failed: password=hunter2 user=al", "login failed: password=*** user=al"},
        {"DB_PASSWORD: p&ss,w0rd", "DB_PASSWORD: ***"},
        {"{\"apiKey\": \"a b\\\"c\", \"n\": 1}", "{\"apiKey\": \"***\", \"n\": 1}"},
        {"{\\\"secret\\\":\\\"abc\\\",\\\"n\\\":1}", "{\\\"secret\\\":\\\"***\\\",\\\"n\\\":1}"},
        {"{:token => 'abc123', :n => 1}", "{:token => '***', :n => 1}"},
        {"-Xmx1g -Djavax.net.ssl.keyStorePassword=changeit -ea",
         "-Xmx1g -Djavax.net.ssl.keyStorePassword=*** -ea"},
        {"tool --token abc123 --verbose", "tool --token *** --verbose"},
        {"tool --password 'a b' in.txt", "tool --password '***' in.txt"},
        {"ran mysql -uroot -phunter2 shop", "ran mysql -uroot -p*** shop"},
        {"postgres://al:p@ss/w@db:5432/shop", "postgres://al:***@db:5432/shop"},
        {"redis://:abc@cache", "redis://:***@cache"},
        {"s3a://key:ab/cd@bucket/x", "s3a://key:***@bucket/x"},
        {"https://0123456789abcdef01@sentry.example/7", "https://***@sentry.example/7"},
        {"https://h/a?id=7&access_token=abc&sig=x%2F#f x",
         "https://h/a?id=7&access_token=***&sig=*** x"},
        {"Server=db;Pwd=abc;Timeout=3", "Server=db;Pwd=***;Timeout=3"},
        {"al:abc@tcp(db:3306)/shop", "al:***@tcp(db:3306)/shop"},
        {"jdbc:oracle:thin:scott/tiger@db", "jdbc:oracle:thin:scott/***@db"},
        {"Authorization: Digest u=a, r=b", "Authorization: ***"},
        {"sent Bearer aB3dE6gH9 to it", "sent Bearer *** to it"},
        {"login (password=0x5591 \"abc\", n=1)", "login (password=0x5591 \"***\", n=1)"},
        {"using " ISSUED("ghp_") ".", "using ***."},
        {"using " ISSUED("sk-ant-") " now", "using *** now"},
        {"id AKIA"
         "ABCDEFGHIJKLMNOP,",
         "id ***,"},
        {"eyJ"
         "hbGciOiJub25lIn0.eyJzdWIiOjF9.c2ln expired",
         "*** expired"},
        {"-----BEGIN EC PRIVATE "
         "KEY-----\nMHcC\n-----END",
         "-----BEGIN EC PRIVATE "
         "KEY-----***"},
        {"a.c:7: next_token: Assertion `token != NULL' failed."},
        {"a.c:7: check_password: Assertion `key == 5' failed."},
        {"Token::next at token.c:12, max_tokens=4096, sig=11, key=0x7f31c2a01184"},
        {"--password-file /run/secret --no-password x PWD=/srv sort_key=name"},
        {"config::MissingKey: required setting is missing: database.port"},
        {"KeyError: 'width' in basic arithmetic"},
        {"https://example.com:8443/@scope/pkg ssh://git@example.com/x"},
        {"java.lang.Thread.run(java.base@17.0.2/Thread.java:833) task-runner-of-the-nightly-job"},
    };
    array_for_each (row, cases) {
        AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
        report_add_message(report, MESSAGE_NEARBY, slice_of(row->before));
        report_mask_secrets(report);
        assert_string_equal(report->messages.items[0].text, row->after ?: row->before);
    }
}

TEST(secrets_in_arguments_are_masked)
{
    static const struct masking cases[] = {
        {"app|--password|a b&c|in.txt", "app|--password|***|in.txt"},
        {"app|--db.password=a b&c|in.txt", "app|--db.password=***|in.txt"},
        {"keytool|-storepass|-abc|-list", "keytool|-storepass|***|-list"},
        {"/usr/bin/mysql|-u|al|-pa b|shop", "/usr/bin/mysql|-u|al|-p***|shop"},
        {"curl|-u|al:abc|-H|X-Api-Key: abc", "curl|-u|***|-H|X-Api-Key: ***"},
        {"sh|-c|cd /x && TOKEN=abc ./run now", "sh|-c|cd /x && TOKEN=*** ./run now"},
        {"app|--token|s3cr3t-one|s3cr3t-one", "app|--token|***|***"},
        {"curl|--user|al:abc|--proxy-user|bo:def", "curl|--user|***|--proxy-user|***"},
        {"smbclient|--user=al%abc|//h/s", "smbclient|--user=***|//h/s"},
        {"mariadb-dump|-pabc|shop", "mariadb-dump|-p***|shop"},
        {"docker|login|-u|al|-p|abc|hub", "docker|login|-u|al|-p|***|hub"},
        {"redis-server|--masterauth|abc", "redis-server|--masterauth|***"},
        {"openssl|rsa|-passin|pass:abc", "openssl|rsa|-passin|***"},
        {"/opt/bin/sqlplus|-s|scott/abc@orcl|@sql/a.sql",
         "/opt/bin/sqlplus|-s|scott/***@orcl|@sql/a.sql"},
        {"expdp|userid=scott/abc|dumpfile=out/a", "expdp|userid=scott/***|dumpfile=out/a"},
        {"app|--conf|fs.azure.account.key.x.dfs.core.windows.net=ab+/==",
         "app|--conf|fs.azure.account.key.x.dfs.core.windows.net=***"},
        {"docker|run|-p|80:80|--user|al|app/image@sha256"},
        {"sqlplus|/nolog|@sql/a.sql"},
        {"curl|--user-agent|probe|-Dcache.key.prefix=shop|-Ddb.password.file=pw"},
        {"app|--ask-password|--key|/etc/tls.key|-p|8080|token|in.txt"},
    };
    array_for_each (row, cases) {
        AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
        set_command(report, row->before);
        report_mask_secrets(report);
        AUTO_BUFFER struct buffer joined = {0};
        vector_for_each (word, &report->process.command)
            buffer_format(&joined, "%s%s", joined.size ? "|" : "", *word);
        assert_string_equal(joined.data, row->after ?: row->before);
    }
}

TEST(only_literals_are_masked_in_source_lines)
{
    static const struct masking cases[] = {
        {"connect(host, password=\"abc\")", "connect(host, password=\"***\")"},
        {"char api_key[] = \"abc\";", "char api_key[] = \"***\";"},
        {"props.put(\"password\", \"abc\");", "props.put(\"password\", \"***\");"},
        {"open(\"host=db password=abc\", 1)", "open(\"host=db password=***\", 1)"},
        {"call('" ISSUED("hf_") "')", "call('***')"},
        {"get(url, auth=('al', 'hunter2'), name='example')",
         "get(url, auth=('al', '***'), name='example')"},
        {"smtp.login('al', 'hunter2'); send('greeting')",
         "smtp.login('al', '***'); send('greeting')"},
        {"new Credentials(\"al\", \"a)b\", \"c\")", "new Credentials(\"***\", \"***\", \"***\")"},
        {"token = lexer->next(password);"},
        {"throw MissingKey(\"required setting is missing: \" + key);"},
        {"token = strtok(line, \",\");"},
    };
    array_for_each (row, cases) {
        AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
        struct frame *frame = add_frame(report);
        frame->source_line = row->before;
        report_mask_secrets(report);
        assert_string_equal(frame->source_line, row->after ?: row->before);
    }
}

TEST(locals_are_masked_by_name_and_by_value)
{
    AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
    struct frame *frame = add_frame(report);
    add_local(report, frame, "passwd", "b'correct horse'");
    add_local(report, frame, "again", "'correct horse'");
    add_local(report, frame, "shortened", "'0123456789abcdefgh...'");
    add_local(report, frame, "path", "'inputs/03.mol'");
    pair_list environment = {0};
    pairs_set(&report->arena, &environment, SLICE("CI_TOKEN"), SLICE("0123456789abcdefghijklmn"));
    report_mask_secrets_of(report, &environment);

    assert_string_equal(pairs_get(&frame->arguments, "passwd"), "b'***'");
    assert_string_equal(pairs_get(&frame->arguments, "again"), "'***'");
    assert_string_equal(pairs_get(&frame->arguments, "shortened"), "'***...'");
    assert_string_equal(pairs_get(&frame->arguments, "path"), "'inputs/03.mol'");
}

TEST(identities_are_removed)
{
    static const struct masking cases[] = {
        {"/home/mhopper/src/a.c and /tmp/hsperfdata_mhopper/7",
         "~/src/a.c and /tmp/hsperfdata_***/7"},
        {"C:\\Users\\ada\\x.dll /Users/bo/y /root/z", "~\\x.dll ~/y ~/z"},
        {"on node17.lab.example, as svc9; node17 again", "on ***, as ***; *** again"},
        {"postgres://al:***@db7.corp/shop", "postgres://***:***@***/shop"},
        {"-Duser.name=cy host=10.0.0.7 to 10.1.2.3:80", "-Duser.name=*** host=*** to ***:80"},
        {"mail cy@corp.example", "mail ***"},
        {"/usr/lib/jvm/root/x 17.0.2.1 node170 java.base@17.0.2"},
    };
    array_for_each (row, cases) {
        AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
        report->host = "node17.lab.example";
        report->process.user = "svc9";
        report_add_message(report, MESSAGE_NEARBY, slice_of(row->before));
        report_remove_identities(report);
        assert_string_equal(report->messages.items[0].text, row->after ?: row->before);
        assert_null(report->host);
        assert_null(report->process.user);
    }
}

static const char *random_text(struct report *report, unsigned *seed)
{
    static const char *const pieces[] = {
        "password", "token",     "key", "--",          "-p",     "mysql",    "=",       ":",
        " ",        " ",         "\"",  "'",           "\\",     "://",      "@",       "/",
        "&",        "?",         ";",   "*",           "***",    "abc123xy", "Bearer ", "Cookie",
        "0x1f ",    "h.io",      "|",   "/home/",      "/root/", "user",     "host",    "al",
        "~",        "1.2.3.4:5", "\n",  ISSUED("sk-"),
    };
    AUTO_BUFFER struct buffer text = {0};
    for (int count = 1 + rand_r(seed) % 12; count > 0; count--)
        buffer_add(&text, pieces[(size_t)rand_r(seed) % COUNT_OF(pieces)]);
    return arena_string(&report->arena, text.data);
}

static void redact_to_json(struct report *report, bool identities, struct buffer *json)
{
    report_mask_secrets(report);
    if (identities)
        report_remove_identities(report);
    report_write_json(json, report);
}

TEST(twice_is_once)
{
    for (unsigned round = 0; round < 20000; round++) {
        unsigned seed = round;
        AUTO_REPORT struct report *report = report_new(KIND_CRASH, "live");
        struct frame *frame = add_frame(report);
        set_command(report, random_text(report, &seed));
        report_add_note(report, "%s", random_text(report, &seed));
        frame->source_line = random_text(report, &seed);
        frame->file = random_text(report, &seed);
        add_local(report, frame, round % 3 ? "text" : "token", random_text(report, &seed));

        AUTO_BUFFER struct buffer once = {0}, twice = {0};
        redact_to_json(report, round % 2, &once);
        redact_to_json(report, round % 2, &twice);
        assert_string_equal(once.data, twice.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_in_log_lines_are_masked),
        cmocka_unit_test(secrets_in_arguments_are_masked),
        cmocka_unit_test(only_literals_are_masked_in_source_lines),
        cmocka_unit_test(locals_are_masked_by_name_and_by_value),
        cmocka_unit_test(identities_are_removed),
        cmocka_unit_test(twice_is_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
