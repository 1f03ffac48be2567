/* A blocking, cancellable HTTP(S) client over libcurl. Proxy variables are ignored; SSL_CERT_FILE
 * names the certificates to trust. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "base/text.h"

typedef struct {
	int status;
	char *content_type; /* NULL when the server named none */
	char *location;	    /* where a redirect points, absolute; redirects are never followed */
	int retry_after_seconds;
	GString *head; /* for http_header() */
	GString *body; /* stays empty when the bytes went to `on_data` */
} HttpResponse;

typedef struct {
	const char *url;
	Strings headers;	  /* "Name: value"; one with a line end in it is refused */
	const char *body;	  /* JSON, which makes the request a POST */
	gsize body_bytes;	  /* of a body that may hold a NUL; else 0 */
	const char *content_type; /* of a body that is not JSON */
	const char *method;	  /* where it is neither GET nor POST */
	int timeout_seconds;	  /* for the whole exchange; 0 for none */
	gsize max_bytes;	  /* of a collected body, after decompression; 0 for 16 MiB */
	GCancellable *cancel;

	/* Takes the body of a 2xx response as it arrives. Returning false ends it as a success. */
	bool (*on_data)(void *data, const char *bytes, gsize length);
	/* Runs about every 250 ms, also in silence. Returning false ends it as a success. */
	bool (*on_tick)(void *data);
	/* Decides on each address just before connecting to it. A refusal is ERR_DENIED. */
	bool (*may_connect)(void *data, const struct sockaddr *address);
	void *data;
} HttpRequest;

/*
 * Performs one exchange. Any status is a success. Fails with ERR_UNAVAILABLE (no connection, broken
 * off, timed out), ERR_LIMIT, ERR_DENIED, ERR_INVALID (the URL) or ERR_CANCELLED. The zeroed
 * `response` is filled as far as the exchange got. Thread-safe.
 */
bool http_send(const HttpRequest *request, HttpResponse *response, GError **error);

/*
 * The same in steps, for one thread at a time. A line keeps its connection from one exchange to the
 * next, and never sends a request twice.
 */
typedef struct HttpLine HttpLine;

HttpLine *http_line_new(void);
void http_line_free(HttpLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpLine, http_line_free)

/* Both structs must last until http_end(). `cancel` and `on_tick` are left to the caller. */
bool http_begin(HttpLine *line, const HttpRequest *request, HttpResponse *response, GError **error);

/*
 * Works until something has arrived, `milliseconds` have passed or one of two descriptors (-1 for
 * none) is readable. Returns false once the exchange is over.
 */
bool http_advance(HttpLine *line, int milliseconds, int fd, int other_fd);

/* Ends the exchange, hanging up if it is not over, and judges it as http_send() does. */
bool http_end(HttpLine *line, GError **error);

/* The value of a response's header, or NULL. */
char *http_header(const HttpResponse *response, const char *name);

/* `url` as messages may show it: without credentials, query and fragment. */
char *http_redact(const char *url);

void http_response_clear(HttpResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpResponse, http_response_clear)
