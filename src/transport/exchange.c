#include "transport/exchange.h"

#include <sys/mman.h>
#include <unistd.h>

#include "auth/throttle.h"

/* For HTTP/1.0 alone: chunks are made in the connection's own buffer. */
#define BLOCK_BYTES 1024

#define USED_STACK_BYTES 16384

static const struct {
	const char *name;
	gsize offset;
} wanted[] = {
	{ "Host", offsetof(Headers, host) },
	{ "Origin", offsetof(Headers, origin) },
	{ "Authorization", offsetof(Headers, authorization) },
	{ "Accept", offsetof(Headers, accept) },
	{ "User-Agent", offsetof(Headers, agent) },
	{ "Content-Length", offsetof(Headers, length) },
	{ "Last-Event-ID", offsetof(Headers, last_event) },
	{ "Mcp-Session-Id", offsetof(Headers, session) },
	{ "MCP-Protocol-Version", offsetof(Headers, mcp.version) },
	{ "Mcp-Method", offsetof(Headers, mcp.method) },
	{ "Mcp-Name", offsetof(Headers, mcp.name) },
};

/* How the names of the headers begin that proxies and tunnels add. */
static const char *const proxy_marks[] = {
	"Forwarded",	  "X-Forwarded-",   "X-Real-IP",  "Via", "X-Client-IP",
	"True-Client-IP", "CF-Connecting-", "Tailscale-", NULL
};

static const char policy[] =
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
	"connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
	"require-trusted-types-for 'script'";

/* clang-format off */
static const char *const browser_headers[] = {
	"Content-Security-Policy", policy,
	"X-Content-Type-Options", "nosniff",
	"Referrer-Policy", "same-origin",
	"Cross-Origin-Resource-Policy", "same-origin",
	"Cache-Control", "no-store",
	NULL
};
/* clang-format on */

static enum MHD_Result note_header(void *data, enum MHD_ValueKind kind, const char *name,
				   const char *value)
{
	Headers *headers = data;
	/* The tables begin each name with a capital, which settles most comparisons. */
	char initial = g_ascii_toupper(*name);

	for (guint i = 0; i < G_N_ELEMENTS(wanted); i++) {
		if (initial == *wanted[i].name && strcasecmp(name, wanted[i].name) == 0) {
			G_STRUCT_MEMBER(const char *, headers, wanted[i].offset) = value;
			return MHD_YES;
		}
	}
	strv_foreach(mark, proxy_marks) {
		if (initial == **mark && strncasecmp(name, *mark, strlen(*mark)) == 0)
			headers->forwarded = name;
	}
	return MHD_YES;
}

void exchange_read_headers(Exchange *exchange)
{
	MHD_get_connection_values(exchange->connection, MHD_HEADER_KIND, note_header,
				  &exchange->headers);
}

const char *exchange_header(const Exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *exchange_query(const Exchange *exchange, const char *name)
{
	return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

GHashTable *exchange_form(const Exchange *exchange)
{
	GHashTable *fields = g_uri_parse_params(exchange->body->str, exchange->body->len, "&",
						G_URI_PARAMS_WWW_FORM, NULL);

	return fields ? fields : g_hash_table_new(g_str_hash, g_str_equal);
}

bool exchange_is(const Exchange *exchange, const char *method)
{
	return g_str_equal(exchange->method, method);
}

int exchange_socket(const Exchange *exchange)
{
	return MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
		->connect_fd;
}

static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
	if (value)
		MHD_add_response_header(response, name, value);
}

/* The first value that a header gets is the one that it keeps. */
static void add_headers(struct MHD_Response *response, Strings pairs)
{
	for (; pairs && *pairs; pairs += 2) {
		if (!MHD_get_response_header(response, pairs[0]))
			add_header(response, pairs[0], pairs[1]);
	}
}

static enum MHD_Result queue(const Exchange *exchange, guint status, const char *type,
			     struct MHD_Response *response)
{
	enum MHD_Result result;

	add_header(response, "Content-Type", type);
	add_header(response, "Mcp-Session-Id", exchange->ticket);
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		add_headers(response, STRINGS("Allow", "POST, DELETE"));
	if (status == MHD_HTTP_UNAUTHORIZED)
		add_headers(response, STRINGS("WWW-Authenticate", "Bearer"));
	if (status == MHD_HTTP_TOO_MANY_REQUESTS || status == MHD_HTTP_SERVICE_UNAVAILABLE)
		add_headers(response, STRINGS("Retry-After", G_STRINGIFY(THROTTLE_SECONDS)));
	if (exchange->for_browser)
		add_headers(response, browser_headers);
	if (exchange->allowed_origin) {
		add_header(response, "Access-Control-Allow-Origin", exchange->allowed_origin);
		add_header(response, "Access-Control-Allow-Methods", "GET, POST, DELETE");
		add_header(response, "Access-Control-Allow-Headers", "*, Authorization");
		add_header(response, "Access-Control-Expose-Headers",
			   "Mcp-Session-Id, WWW-Authenticate");
	}
	result = MHD_queue_response(exchange->connection, status, response);
	MHD_destroy_response(response);
	return result;
}

enum MHD_Result exchange_send(const Exchange *exchange, const Response *response)
{
	gsize length = 0;
	const void *bytes = response->body ? g_bytes_get_data(response->body, &length) : NULL;
	struct MHD_Response *made = MHD_create_response_from_buffer_with_free_callback_cls(
		length, (void *)bytes, (GDestroyNotify)g_bytes_unref, response->body);

	add_headers(made, response->headers);
	return queue(exchange, response->status, response->type, made);
}

enum MHD_Result exchange_respond(const Exchange *exchange, guint status, GString *json)
{
	const char *type = json && json->len ? "application/json" : NULL;

	return exchange_send(
		exchange, &(Response){ status, type, json ? g_string_free_to_bytes(json) : NULL });
}

enum MHD_Result exchange_refuse_with(const Exchange *exchange, guint status, const char *message,
				     Strings headers)
{
	GString *json = g_string_new(NULL);

	rpc_error(json, NULL, RPC_INVALID_REQUEST, NULL, "%s", message);
	return exchange_send(exchange, &(Response){ status, "application/json",
						    g_string_free_to_bytes(json), headers });
}

enum MHD_Result exchange_refuse(const Exchange *exchange, guint status, const char *message)
{
	return exchange_refuse_with(exchange, status, message, NULL);
}

typedef struct {
	Stream stream;
	const Exchange *exchange;
	GString *bytes;
	gsize sent;  /* of `bytes` */
	bool lively; /* the last message was no mere keep-alive */
} StreamWriter;

/* Hands the whole pages within `block` back to the system, which zeroes them on their next use. */
static void release_pages(char *block, gsize size)
{
	gsize page = getpagesize(), lead = page - (guintptr)block % page;

	if (size >= lead + page)
		madvise(block + lead, (size - lead) / page * page, MADV_DONTNEED);
}

/* The same for the stack beneath the caller, which a TLS handshake has used. */
__attribute__((noinline)) static void release_stack(void)
{
	char unused[USED_STACK_BYTES];

	release_pages(unused, sizeof unused);
}

/* libmicrohttpd would notice a client that left only when it next writes. */
static bool await_news(const StreamWriter *writer)
{
	struct pollfd entries[2] = { { .fd = exchange_socket(writer->exchange),
				       .events = POLLRDHUP } };
	int timeout = channel_prepare_poll(writer->stream.channel, &entries[1]);

	poll(entries, G_N_ELEMENTS(entries), timeout);
	return !entries[0].revents;
}

static bool is_over(const Stream *stream)
{
	return (!stream->until_closed || channels_are_closed(stream->until_closed)) &&
	       channel_is_idle(stream->channel);
}

static ssize_t read_stream(void *data, uint64_t position, char *block, size_t size)
{
	StreamWriter *writer = data;

	/* `block` is nearly all of the connection's buffer, and a stream that lasts mostly waits.
	 */
	if (writer->stream.until_closed && !writer->lively && writer->sent == writer->bytes->len) {
		release_pages(block, size);
		release_stack();
	}
	while (writer->sent == writer->bytes->len) {
		g_autofree char *message = channel_next(writer->stream.channel);

		g_string_truncate(writer->bytes, writer->sent = 0);
		writer->lively = message && *message;
		if (message && !writer->exchange->is_welcome(writer->exchange))
			return MHD_CONTENT_READER_END_WITH_ERROR;
		if (message)
			writer->stream.frame(writer->stream.data, message, writer->bytes);
		else if (is_over(&writer->stream))
			return MHD_CONTENT_READER_END_OF_STREAM;
		else if (!await_news(writer))
			return MHD_CONTENT_READER_END_WITH_ERROR;
	}
	size = MIN(size, writer->bytes->len - writer->sent);
	memcpy(block, writer->bytes->str + writer->sent, size);
	writer->sent += size;
	return size;
}

static void end_stream(void *data)
{
	StreamWriter *writer = data;

	if (writer->stream.ended)
		writer->stream.ended(writer->stream.data);
	channel_end(writer->stream.channel);
	g_string_free(writer->bytes, TRUE);
	g_free(writer);
}

enum MHD_Result exchange_stream(const Exchange *exchange, const Stream *stream)
{
	StreamWriter *writer = g_new(StreamWriter, 1);
	struct MHD_Response *response;

	*writer = (StreamWriter){ *stream, exchange, g_string_new(stream->opening) };
	response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_stream,
						     writer, end_stream);
	add_header(response, "Cache-Control", "no-cache");
	add_header(response, "X-Accel-Buffering", "no");
	return queue(exchange, MHD_HTTP_OK, stream->type, response);
}

void exchange_frame_event(void *data, const char *message, GString *out)
{
	if (*message)
		g_string_append_printf(out, "event: message\ndata: %s\n\n", message);
	else
		g_string_append(out, ":\n\n");
}
