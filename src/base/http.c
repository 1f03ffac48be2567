#include "base/http.h"

#include <curl/curl.h>

#include "base/error.h"

#define CONNECT_SECONDS 10L
#define TICK_MS 250
#define DEFAULT_MAX_BYTES (16 << 20)

typedef struct {
	const HttpRequest *request;
	HttpResponse *response;
	CURL *curl;
	gsize max_bytes;
	bool stopped, too_big, refused;
} Exchange;

static int status_of(CURL *curl)
{
	long status = 0;

	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	return status;
}

static size_t take_bytes(char *bytes, size_t one, size_t length, void *data)
{
	Exchange *exchange = data;
	const HttpRequest *request = exchange->request;

	if (request->on_data && status_of(exchange->curl) / 100 == 2) {
		exchange->stopped = !request->on_data(request->data, bytes, length);
		return exchange->stopped ? 0 : length;
	}
	exchange->too_big = exchange->response->body->len + length > exchange->max_bytes;
	if (exchange->too_big)
		return 0;
	g_string_append_len(exchange->response->body, bytes, length);
	return length;
}

static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *to)
{
	Exchange *exchange = data;
	const HttpRequest *request = exchange->request;

	if (request->may_connect && !request->may_connect(request->data, &to->addr)) {
		exchange->refused = true;
		return CURL_SOCKET_BAD;
	}
	return socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

static void configure(Exchange *exchange, struct curl_slist *headers)
{
	const HttpRequest *request = exchange->request;
	CURL *curl = exchange->curl;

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
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)request->timeout_seconds);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
	curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, exchange);
	if (request->body)
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
	/* A compressing proxy would hold a stream's events back. */
	if (!request->on_data)
		curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
}

/* The multi interface, unlike curl_easy_perform(), wakes at once on a cancellation. */
static CURLcode perform(Exchange *exchange)
{
	const HttpRequest *request = exchange->request;
	struct curl_waitfd cancel = { g_cancellable_get_fd(request->cancel), CURL_WAIT_POLLIN, 0 };
	CURLM *multi = curl_multi_init();
	CURLcode result = CURLE_ABORTED_BY_CALLBACK;
	int running, left;
	CURLMsg *done;

	curl_multi_add_handle(multi, exchange->curl);
	while (!g_cancellable_is_cancelled(request->cancel) &&
	       curl_multi_perform(multi, &running) == CURLM_OK && running) {
		exchange->stopped = request->on_tick && !request->on_tick(request->data);
		if (exchange->stopped)
			break;
		curl_multi_poll(multi, &cancel, cancel.fd >= 0, TICK_MS, NULL);
	}
	done = curl_multi_info_read(multi, &left);
	if (done)
		result = done->data.result;
	curl_multi_remove_handle(multi, exchange->curl);
	curl_multi_cleanup(multi);
	g_cancellable_release_fd(request->cancel);
	return result;
}

static void read_head(CURL *curl, HttpResponse *response)
{
	char *type = NULL, *location = NULL;
	curl_off_t retry_after = 0;

	curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
	curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &location);
	curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
	response->status = status_of(curl);
	response->content_type = g_strdup(type);
	response->location = g_strdup(location);
	response->retry_after_seconds = CLAMP(retry_after, 0, 3600);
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

static bool judge(const Exchange *exchange, CURLcode result, GError **error)
{
	g_autofree char *url = NULL;

	if (result == CURLE_OK || exchange->stopped)
		return true;
	url = http_redact(exchange->request->url);
	if (g_cancellable_is_cancelled(exchange->request->cancel))
		return error_set(error, ERR_CANCELLED, "the request to %s was cancelled", url);
	if (exchange->too_big)
		return error_set(error, ERR_LIMIT, "%s sent more than %zu bytes", url,
				 exchange->max_bytes);
	if (exchange->refused && result == CURLE_COULDNT_CONNECT)
		return error_set(error, ERR_DENIED, "%s has an address that is not allowed", url);
	if (result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL)
		return error_set(error, ERR_INVALID, "'%s' is not an http or https address", url);
	return error_set(error, ERR_UNAVAILABLE, "%s: %s", url, curl_easy_strerror(result));
}

static void *initialise(void *unused)
{
	curl_global_init(CURL_GLOBAL_DEFAULT);
	return NULL;
}

bool http_send(const HttpRequest *request, HttpResponse *response, GError **error)
{
	static GOnce once = G_ONCE_INIT;
	Exchange exchange = { .request = request, .response = response };
	struct curl_slist *headers = NULL;
	CURLcode result;

	response->body = g_string_new(NULL);
	strv_foreach(header, request->headers) {
		if (strpbrk(*header, "\r\n"))
			return error_set(error, ERR_INVALID,
					 "header '%.*s' holds a line end; check the API key",
					 (int)strcspn(*header, ":\r\n"), *header);
	}
	g_once(&once, initialise, NULL);
	strv_foreach(header, request->headers)
		headers = curl_slist_append(headers, *header);
	if (request->body) {
		headers = curl_slist_append(headers, "Content-Type: application/json");
		headers = curl_slist_append(headers, "Expect:");
	}
	exchange.max_bytes = request->max_bytes ? request->max_bytes : DEFAULT_MAX_BYTES;
	exchange.curl = curl_easy_init();
	configure(&exchange, headers);
	result = perform(&exchange);
	read_head(exchange.curl, response);
	curl_easy_cleanup(exchange.curl);
	curl_slist_free_all(headers);
	return judge(&exchange, result, error);
}

void http_response_clear(HttpResponse *response)
{
	g_free(response->content_type);
	g_free(response->location);
	if (response->body)
		g_string_free(response->body, TRUE);
	*response = (HttpResponse){ 0 };
}
