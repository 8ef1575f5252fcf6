#include "deliver/http.h"

#include "base/clock.h"
#include "base/library.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <pthread.h>
#include <strings.h>

#define REPLY_LIMIT (16 * KIB)

#define CURL_FUNCTIONS(X)                                                                          \
    X(curl_global_init)                                                                            \
    X(curl_easy_init)                                                                              \
    X(curl_easy_setopt)                                                                            \
    X(curl_easy_perform)                                                                           \
    X(curl_easy_getinfo)                                                                           \
    X(curl_easy_strerror)                                                                          \
    X(curl_easy_cleanup)                                                                           \
    X(curl_slist_append)                                                                           \
    X(curl_slist_free_all)
DEFINE_BUNDLED_LIBRARY(curl, "libcurl.so.4", CURL_FUNCTIONS)

struct transfer {
    CURL *handle;
    struct curl_slist *headers;
    char detail[CURL_ERROR_SIZE];
};

static void transfer_free(struct transfer *transfer)
{
    curl.curl_easy_cleanup(transfer->handle);
    curl.curl_slist_free_all(transfer->headers);
}

static void initialize_curl(void)
{
    curl.curl_global_init(CURL_GLOBAL_DEFAULT);
}

static size_t keep_start(char *bytes, size_t size, size_t count, void *into)
{
    struct buffer *kept = into;
    buffer_add_slice(kept,
                     slice_head((struct slice){bytes, size * count}, REPLY_LIMIT - kept->size));
    return size * count;
}

static void set_request(struct transfer *transfer, const struct http_server *server,
                        struct slice body)
{
    /* Without this, libcurl waits for leave to send a large body. */
    transfer->headers = curl.curl_slist_append(NULL, "Expect:");
    vector_for_each (header, &server->headers)
        transfer->headers = curl.curl_slist_append(transfer->headers, *header);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_URL, server->url);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_USERAGENT, "inquest/" INQUEST_VERSION);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, transfer->headers);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_POSTFIELDS, body.data);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
}

static void set_conduct(struct transfer *transfer, int64_t deadline)
{
    curl.curl_easy_setopt(transfer->handle, CURLOPT_TIMEOUT_MS,
                          (long)clock_ms_until(deadline) ?: 1);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* At the deadline, do not wait for a name lookup that is still going on. */
    curl.curl_easy_setopt(transfer->handle, CURLOPT_QUICK_EXIT, 1L);
#endif
}

/* The system's libcurl knows where they are, but the portable build's own does not. */
static const char *system_authorities(void)
{
#ifdef INQUEST_PORTABLE
    static const char *const places[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* RHEL, Amazon Linux */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
        "/etc/ssl/cert.pem",                                 /* Alpine */
    };
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (access(places[i], R_OK) == 0)
            return places[i];
    return places[0]; /* for the error to name */
#else
    return NULL;
#endif
}

static void set_certificates(struct transfer *transfer, const struct http_certificates *files)
{
    const char *authorities = files->authorities ?: getenv("SSL_CERT_FILE");
    if (!authorities || !*authorities)
        authorities = system_authorities();
    if (authorities)
        curl.curl_easy_setopt(transfer->handle, CURLOPT_CAINFO, authorities);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_SSLCERT, files->client);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_SSLKEY, files->client_key);
}

static void set_reply(struct transfer *transfer, struct http_reply *reply)
{
    curl.curl_easy_setopt(transfer->handle, CURLOPT_ERRORBUFFER, transfer->detail);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_HEADERFUNCTION, keep_start);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_HEADERDATA, &reply->headers);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_WRITEFUNCTION, keep_start);
    curl.curl_easy_setopt(transfer->handle, CURLOPT_WRITEDATA, &reply->body);
}

static enum http_outcome explain_failure(const struct transfer *transfer, CURLcode code,
                                         struct error *error)
{
    error_set(error, "%s", curl.curl_easy_strerror(code));
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
        error_set(error, "%s", transfer->detail);
        return HTTP_IMPOSSIBLE;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
        return HTTP_IMPOSSIBLE;
    default:
        return HTTP_UNREACHABLE;
    }
}

enum http_outcome http_post(const struct http_server *server, struct slice body, int64_t deadline,
                            struct http_reply *reply, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!curl_load(error))
        return HTTP_IMPOSSIBLE;
    pthread_once(&once, initialize_curl);

    AUTO(transfer_free) struct transfer transfer = {.handle = curl.curl_easy_init()};
    if (!transfer.handle)
        return explain_failure(&transfer, CURLE_FAILED_INIT, error);
    set_request(&transfer, server, body);
    set_certificates(&transfer, &server->certificates);
    set_conduct(&transfer, deadline);
    set_reply(&transfer, reply);
    CURLcode code = curl.curl_easy_perform(transfer.handle);
    if (code != CURLE_OK)
        return explain_failure(&transfer, code, error);

    curl_off_t seconds = 0;
    curl.curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &reply->status);
    curl.curl_easy_getinfo(transfer.handle, CURLINFO_RETRY_AFTER, &seconds);
    reply->retry_after_ms = MAX(0, MIN(seconds, INT32_MAX)) * SECOND_MS;
    return HTTP_REPLIED;
}

struct slice http_reply_header(const struct http_reply *reply, const char *name)
{
    struct slice lines = buffer_slice(&reply->headers);
    for (struct slice line, found; slice_take_field(&lines, '\n', &line);)
        if (slice_take_until(&line, ":", &found) && found.size == strlen(name) &&
            strncasecmp(found.data, name, found.size) == 0)
            return slice_trim(line);
    return SLICE("");
}

void http_reply_free(struct http_reply *reply)
{
    buffer_free(&reply->headers);
    buffer_free(&reply->body);
}
