#include "auth/callback.h"

#include <arpa/inet.h>
#include <microhttpd.h>

#include "base/error.h"
#include "base/text.h"
#include "base/wakeup.h"

#define MAX_PASTE_BYTES 65536
#define PAGE(text) "<!doctype html><html lang=\"en\"><title>Geselle</title><p>" text "</p></html>"

struct Callback {
	struct MHD_Daemon *daemon;
	char *address;
	const char *state; /* NULL until an answer is awaited */
	GString *pasted;   /* the start of a line */
	GHashTable *answer;
	bool showing; /* the browser has yet to get its page */
};

/* Any program on this machine may knock, so what lacks the state does not end the wait. */
static bool take_answer(Callback *callback, GHashTable *query)
{
	if (callback->answer || !callback->state || !query ||
	    g_strcmp0(g_hash_table_lookup(query, "state"), callback->state) != 0)
		return false;
	callback->answer = g_hash_table_ref(query);
	return true;
}

static enum MHD_Result add_field(void *query, enum MHD_ValueKind kind, const char *name,
				 const char *value)
{
	g_hash_table_insert(query, g_strdup(name), g_strdup(value));
	return MHD_YES;
}

static enum MHD_Result serve(void *data, struct MHD_Connection *connection, const char *path,
			     const char *method, const char *version, const char *upload,
			     size_t *upload_length, void **request)
{
	Callback *callback = data;
	g_autoptr(GHashTable) query =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	const char *page = PAGE("This is not the answer that Geselle is waiting for.");
	struct MHD_Response *response;
	enum MHD_Result result;

	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_field, query);
	if (take_answer(callback, query)) {
		page = PAGE("Geselle has the answer. Close this page, and return to the terminal.");
		callback->showing = true;
		*request = callback;
	}
	response =
		MHD_create_response_from_buffer(strlen(page), (void *)page, MHD_RESPMEM_PERSISTENT);
	MHD_add_response_header(response, "Content-Type", "text/html; charset=utf-8");
	result = MHD_queue_response(connection, *request ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST,
				    response);
	MHD_destroy_response(response);
	return result;
}

static void end_request(void *data, struct MHD_Connection *connection, void **request,
			enum MHD_RequestTerminationCode how)
{
	if (*request)
		((Callback *)data)->showing = false;
}

Callback *callback_open(int port, GError **error)
{
	struct sockaddr_in place = { .sin_family = AF_INET,
				     .sin_port = htons(port),
				     .sin_addr = { htonl(INADDR_LOOPBACK) } };
	g_autoptr(Callback) callback = g_new0(Callback, 1);

	callback->pasted = g_string_new(NULL);
	callback->daemon = MHD_start_daemon(
		MHD_USE_EPOLL, port, NULL, NULL, serve, callback, MHD_OPTION_SOCK_ADDR, &place,
		MHD_OPTION_NOTIFY_COMPLETED, end_request, callback, MHD_OPTION_END);
	if (!callback->daemon) {
		error_set(error, ERR_IO,
			  "cannot listen on port %d; end what uses it, or change the upstream's "
			  "'oauth.port'",
			  port);
		return NULL;
	}
	callback->address = g_strdup_printf(
		"http://127.0.0.1:%d/callback",
		MHD_get_daemon_info(callback->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
	return g_steal_pointer(&callback);
}

void callback_free(Callback *callback)
{
	g_clear_pointer(&callback->daemon, MHD_stop_daemon);
	g_clear_pointer(&callback->answer, g_hash_table_unref);
	g_string_free(callback->pasted, TRUE);
	g_free(callback->address);
	g_free(callback);
}

const char *callback_address(const Callback *callback)
{
	return callback->address;
}

static void take_line(Callback *callback)
{
	const char *line = g_strstrip(callback->pasted->str), *mark = strchr(line, '?');
	g_autoptr(GHashTable) query = mark ? g_uri_parse_params(mark + 1, strcspn(mark + 1, "#"),
								"&", G_URI_PARAMS_WWW_FORM, NULL)
					   : NULL;

	if (*line && !take_answer(callback, query))
		fprintf(stderr,
			"That is not the answer to this log-in. Paste the whole address that "
			"begins with %s\n",
			callback->address);
	g_string_truncate(callback->pasted, 0);
}

/* Returns false at the end of the input. */
static bool read_pasted(Callback *callback)
{
	char bytes[4096];
	gssize length = read(STDIN_FILENO, bytes, sizeof bytes);

	for (gssize i = 0; i < length && !callback->answer; i++) {
		if (bytes[i] == '\n')
			take_line(callback);
		else if (callback->pasted->len < MAX_PASTE_BYTES)
			g_string_append_c(callback->pasted, bytes[i]);
	}
	if (length <= 0)
		take_line(callback);
	return length > 0;
}

GHashTable *callback_await(Callback *callback, const char *state, int minutes, GError **error)
{
	gint64 deadline = deadline_in(minutes * 60);
	struct pollfd watched[] = {
		{ MHD_get_daemon_info(callback->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
		  POLLIN },
		{ STDIN_FILENO, POLLIN },
	};

	callback->state = state;
	while ((!callback->answer || callback->showing) && milliseconds_until(deadline)) {
		MHD_UNSIGNED_LONG_LONG pause = milliseconds_until(deadline);

		MHD_get_timeout(callback->daemon, &pause);
		poll(watched, G_N_ELEMENTS(watched), (int)MIN(pause, 1000));
		if (watched[1].revents && !read_pasted(callback))
			watched[1].fd = -1;
		MHD_run(callback->daemon);
	}
	if (!callback->answer)
		error_set(error, ERR_LIMIT, "no answer came within %d minutes; start again",
			  minutes);
	return callback->answer;
}
