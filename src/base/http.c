#include "base/http.h"

#include <curl/curl.h>

#include "base/error.h"

#define CONNECT_SECONDS 10L
#define TICK_MS 250
#define MAX_HEAD_BYTES (64 << 10)
#define DEFAULT_MAX_BYTES (16 << 20)

/* Servers close an idle connection after as little as 5 s, and a request might cross that. */
#define REUSE_SECONDS 3L

struct HttpLine {
	CURLM *multi;
	CURL *curl;

	/* Of the exchange under way: */
	const HttpRequest *request;
	HttpResponse *response;
	struct curl_slist *headers;
	gsize max_bytes;
	bool arrived, stopped, too_big, refused, lost;
};

static void read_head(HttpLine *line)
{
	HttpResponse *response = line->response;
	char *type = NULL, *location = NULL;
	curl_off_t retry_after = 0;
	long status = 0;

	curl_easy_getinfo(line->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_getinfo(line->curl, CURLINFO_CONTENT_TYPE, &type);
	curl_easy_getinfo(line->curl, CURLINFO_REDIRECT_URL, &location);
	curl_easy_getinfo(line->curl, CURLINFO_RETRY_AFTER, &retry_after);
	response->status = status;
	text_set(&response->content_type, type);
	text_set(&response->location, location);
	response->retry_after_seconds = CLAMP(retry_after, 0, 3600);
}

static size_t take_header(char *bytes, size_t one, size_t length, void *data)
{
	HttpLine *line = data;

	if (line->response->head->len < MAX_HEAD_BYTES)
		g_string_append_len(line->response->head, bytes, length);
	if (length <= strlen("\r\n")) {
		line->arrived = true;
		read_head(line);
	}
	return length;
}

static size_t take_bytes(char *bytes, size_t one, size_t length, void *data)
{
	HttpLine *line = data;
	const HttpRequest *request = line->request;

	line->arrived = true;
	if (request->on_data && line->response->status / 100 == 2) {
		line->stopped = !request->on_data(request->data, bytes, length);
		return line->stopped ? 0 : length;
	}
	line->too_big = line->response->body->len + length > line->max_bytes;
	if (line->too_big)
		return 0;
	g_string_append_len(line->response->body, bytes, length);
	return length;
}

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *to)
{
	HttpLine *line = data;
	const HttpRequest *request = line->request;
	long sent = 0;

	/* When a kept connection breaks, libcurl sends again what may have been carried out. */
	curl_easy_getinfo(line->curl, CURLINFO_REQUEST_SIZE, &sent);
	line->lost = sent && request->body;
	if (line->lost)
		return CURL_SOCKET_BAD;
	if (request->may_connect && !request->may_connect(request->data, &to->addr)) {
		line->refused = true;
		return CURL_SOCKET_BAD;
	}
	return socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

static void configure(HttpLine *line)
{
	const HttpRequest *request = line->request;
	CURL *curl = line->curl;

	curl_easy_setopt(curl, CURLOPT_URL, request->url);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS, CURLPROTO_HTTP | CURLPROTO_HTTPS);
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Else a timeout or a cancellation waits for a name lookup that hangs. */
	curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
#endif
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "geselle/" GESELLE_VERSION);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, line->headers);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)request->timeout_seconds);
	curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, REUSE_SECONDS);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, line);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, line);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, line);
	/* Of the TLS libraries that libcurl may be built with, only OpenSSL reads this by itself.
	 */
	if (!text_is_blank(g_getenv("SSL_CERT_FILE")))
		curl_easy_setopt(curl, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
	if (request->body)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
	if (request->body_bytes)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
				 (curl_off_t)request->body_bytes);
	/* A compressing proxy would hold a stream's events back. */
	if (!request->on_data)
		curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
}

char *http_redact(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *host = scheme_end ? scheme_end + strlen("://") : url;
	/* People leave '/' and '#' in passwords unescaped; only "/@" is more likely part of a path.
	 */
	const char *at = strrchr(host, '@');
	const char *shown = at && at > host && at[-1] != '/' ? at + 1 : host;

	return g_strdup_printf("%.*s%.*s", (int)(host - url), url, (int)strcspn(shown, "?#"),
			       shown);
}

static bool judge(const HttpLine *line, CURLcode result, GError **error)
{
	g_autofree char *url = NULL;

	if (result == CURLE_OK || line->stopped)
		return true;
	url = http_redact(line->request->url);
	if (g_cancellable_is_cancelled(line->request->cancel))
		return error_set(error, ERR_CANCELLED, "the request to %s was cancelled", url);
	if (line->too_big)
		return error_set(error, ERR_LIMIT, "%s sent more than %zu bytes", url,
				 line->max_bytes);
	if (line->refused && result == CURLE_COULDNT_CONNECT)
		return error_set(error, ERR_DENIED, "%s has an address that is not allowed", url);
	if (result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL)
		return error_set(error, ERR_INVALID, "'%s' is not an http or https address", url);
	return error_set(error, ERR_UNAVAILABLE, "%s: %s", url,
			 curl_easy_strerror(line->lost ? CURLE_GOT_NOTHING : result));
}

static void *initialise(void *unused)
{
	curl_global_init(CURL_GLOBAL_DEFAULT);
	return NULL;
}

HttpLine *http_line_new(void)
{
	static GOnce once = G_ONCE_INIT;
	HttpLine *line = g_new0(HttpLine, 1);

	g_once(&once, initialise, NULL);
	line->multi = curl_multi_init();
	line->curl = curl_easy_init();
	return line;
}

void http_line_free(HttpLine *line)
{
	if (line->request)
		http_end(line, NULL);
	curl_easy_cleanup(line->curl);
	curl_multi_cleanup(line->multi);
	g_free(line);
}

bool http_begin(HttpLine *line, const HttpRequest *request, HttpResponse *response, GError **error)
{
	response->head = g_string_new(NULL);
	response->body = g_string_new(NULL);
	strv_foreach(header, request->headers) {
		if (strpbrk(*header, "\r\n"))
			return error_set(error, ERR_INVALID,
					 "header '%.*s' holds a line end; check the API key",
					 (int)strcspn(*header, ":\r\n"), *header);
	}
	*line = (HttpLine){ line->multi, line->curl, request, response };
	line->max_bytes = request->max_bytes ? request->max_bytes : DEFAULT_MAX_BYTES;
	strv_foreach(header, request->headers)
		line->headers = curl_slist_append(line->headers, *header);
	if (request->body) {
		g_autofree char *type = g_strconcat(
			"Content-Type: ",
			request->content_type ? request->content_type : "application/json", NULL);

		line->headers = curl_slist_append(line->headers, type);
		line->headers = curl_slist_append(line->headers, "Expect:");
	}
	configure(line);
	curl_multi_add_handle(line->multi, line->curl);
	return true;
}

static bool perform(HttpLine *line)
{
	int running;

	return curl_multi_perform(line->multi, &running) == CURLM_OK && running;
}

bool http_advance(HttpLine *line, int milliseconds, int fd, int other_fd)
{
	/* Older versions of libcurl trip over a descriptor of -1. */
	struct curl_waitfd others[] = { { MAX(fd, other_fd), CURL_WAIT_POLLIN, 0 },
					{ MIN(fd, other_fd), CURL_WAIT_POLLIN, 0 } };

	line->arrived = false;
	if (!perform(line))
		return false;
	if (line->arrived || !milliseconds)
		return true;
	curl_multi_poll(line->multi, others, (fd >= 0) + (other_fd >= 0), milliseconds, NULL);
	return perform(line);
}

bool http_end(HttpLine *line, GError **error)
{
	int left;
	const CURLMsg *done = curl_multi_info_read(line->multi, &left);
	bool ok = judge(line, done ? done->data.result : CURLE_ABORTED_BY_CALLBACK, error);

	read_head(line);
	curl_multi_remove_handle(line->multi, line->curl);
	curl_easy_reset(line->curl);
	g_clear_pointer(&line->headers, curl_slist_free_all);
	line->request = NULL;
	return ok;
}

bool http_send(const HttpRequest *request, HttpResponse *response, GError **error)
{
	g_autoptr(HttpLine) line = http_line_new();
	int cancel;

	if (!http_begin(line, request, response, error))
		return false;
	cancel = g_cancellable_get_fd(request->cancel);
	while (!line->stopped && !g_cancellable_is_cancelled(request->cancel) &&
	       http_advance(line, TICK_MS, cancel, -1))
		line->stopped = request->on_tick && !request->on_tick(request->data);
	g_cancellable_release_fd(request->cancel);
	return http_end(line, error);
}

char *http_header(const HttpResponse *response, const char *name)
{
	g_autofree char *start = g_strconcat("\n", name, ":", NULL);
	const char *value = strcasestr(response->head->str, start);

	if (!value)
		return NULL;
	value += strlen(start);
	return g_strstrip(g_strndup(value, strcspn(value, "\r\n")));
}

void http_response_clear(HttpResponse *response)
{
	g_free(response->content_type);
	g_free(response->location);
	if (response->head)
		g_string_free(response->head, TRUE);
	if (response->body)
		g_string_free(response->body, TRUE);
	*response = (HttpResponse){ 0 };
}
