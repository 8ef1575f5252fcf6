/*
 * One HTTP POST, through libcurl. Certificates are always verified, by default against the system's
 * store or the file that SSL_CERT_FILE names. Redirects are not followed, so a report goes only
 * where the user sent it.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

/* Files in PEM. Each may be NULL. */
struct http_certificates {
    const char *authorities; /* in place of the system's */
    const char *client, *client_key;
};

struct http_server {
    const char *url;
    string_list headers; /* whole lines, "Name: value" */
    struct http_certificates certificates;
};

struct http_reply {
    long status;
    int64_t retry_after_ms;
    struct buffer headers, body; /* the first few KiB of each */
};

#define AUTO_HTTP_REPLY AUTO(http_reply_free)
void http_reply_free(struct http_reply *reply);

enum http_outcome {
    HTTP_REPLIED,
    HTTP_UNREACHABLE, /* another try may succeed */
    HTTP_IMPOSSIBLE,  /* it will not: a bad certificate, or no libcurl */
};

/* The error never quotes the URL, which may hold a key. */
enum http_outcome http_post(const struct http_server *server, struct slice body, int64_t deadline,
                            struct http_reply *reply, struct error *error);

/* The value of a header of the reply, or nothing. */
struct slice http_reply_header(const struct http_reply *reply, const char *name);
