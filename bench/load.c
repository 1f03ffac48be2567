/*
 * A closed-loop load driver for MCP servers: each connection opens a session and then repeats one
 * tools/call. It parses the first response and compares its text with a file; every later one must
 * be the same bytes under its own id, or pass that comparison too. Prints calls a second, and
 * latencies in milliseconds, as JSON. With PARAMS of "{}" it repeats tools/list, and the file is an
 * array of as many tools.
 *
 * Usage: load SECONDS PARAMS EXPECTED_FILE http PORT CONNECTIONS
 *        load SECONDS PARAMS EXPECTED_FILE stdio COMMAND...
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mcp/rpc.h"

#define VERSION "2025-11-25"
#define FIRST_ID 100000000 /* all ids are equally wide */
#define ID_WIDTH 9
#define WARM_UP (G_TIME_SPAN_SECOND / 2)
#define BUFFER_BYTES (32 << 20)

typedef struct {
	const char *params;
	bool lists;
	char *expected;
	int port; /* 0 for stdio */
	gint64 start, end;
} Plan;

typedef struct {
	const Plan *plan;
	int from, to;
	char *session;
	GString *message, *request;
	char *buffer, *body;
	gsize filled;
	GArray *latencies; /* microseconds */
} Driver;

G_GNUC_NORETURN static void die(const char *problem, const char *detail)
{
	fprintf(stderr, "load: %s: %.300s\n", problem, detail);
	_exit(EXIT_FAILURE);
}

static void send_message(Driver *driver, const char *id, const char *method, const char *params)
{
	GString *request = g_string_truncate(driver->request, 0);

	rpc_request(g_string_truncate(driver->message, 0), id, method, params);
	g_string_append_c(driver->message, '\n');
	if (driver->plan->port) {
		char head[400];

		g_snprintf(head, sizeof(head),
			   "POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n"
			   "Content-Type: application/json\r\n"
			   "Accept: application/json, text/event-stream\r\n"
			   "MCP-Protocol-Version: " VERSION "\r\n%sContent-Length: %zu\r\n\r\n",
			   driver->plan->port, driver->session ? driver->session : "",
			   driver->message->len);
		g_string_append(request, head);
	}
	g_string_append_len(request, driver->message->str, driver->message->len);
	if (write(driver->to, request->str, request->len) != (gssize)request->len)
		die("cannot send", g_strerror(errno));
}

static void read_more(Driver *driver)
{
	gssize count =
		read(driver->from, driver->buffer + driver->filled, BUFFER_BYTES - driver->filled);

	if (count <= 0)
		die("the server hung up", driver->buffer);
	driver->filled += count;
	driver->buffer[driver->filled] = '\0';
}

/* Leaves the head as a string at the start of the buffer. */
static void receive_http(Driver *driver)
{
	const char *length;
	char *gap;

	do
		read_more(driver);
	while (!(gap = strstr(driver->buffer, "\r\n\r\n")));
	gap[2] = '\0';
	driver->body = gap + 4;
	length = strcasestr(driver->buffer, "content-length:");
	if (!g_str_has_prefix(driver->buffer, "HTTP/1.1 20"))
		die("refused", driver->buffer);
	if (!length) {
		while (!g_str_has_suffix(driver->body, "0\r\n\r\n"))
			read_more(driver);
		return;
	}
	while (driver->buffer + driver->filled <
	       driver->body + strtol(strchr(length, ':') + 1, NULL, 10))
		read_more(driver);
}

/* Returns the length of the body. */
static gsize receive(Driver *driver)
{
	driver->filled = 0;
	driver->body = driver->buffer;
	if (driver->plan->port)
		receive_http(driver);
	else
		do
			read_more(driver);
		while (driver->buffer[driver->filled - 1] != '\n');
	return driver->buffer + driver->filled - driver->body;
}

static void open_session(Driver *driver)
{
	const char *header;

	send_message(driver, "1", "initialize",
		     "{\"protocolVersion\":\"" VERSION "\",\"capabilities\":{},"
		     "\"clientInfo\":{\"name\":\"load\",\"version\":\"1\"}}");
	receive(driver);
	header = strcasestr(driver->buffer, "mcp-session-id:");
	driver->session = header ? g_strndup(header, strcspn(header, "\n") + 1) : NULL;
	send_message(driver, NULL, "notifications/initialized", "{}");
	if (driver->plan->port)
		receive(driver);
}

/* The response may lie within a chunk and an event. */
static void check_text(const Driver *driver)
{
	const char *first = strchr(driver->body, '{'), *last = strrchr(driver->body, '}');
	g_autoptr(json_object) json =
		first && last ? json_parse(first, last + 1 - first, NULL) : NULL;
	json_object *result = json_get(json, "result", json_type_object);
	json_object *content = json_get(result, "content", json_type_array);
	g_autoptr(json_object) tools =
		driver->plan->lists ? json_parse(driver->plan->expected, -1, NULL) : NULL;

	if (tools && json_length(tools) == json_length(json_get(result, "tools", json_type_array)))
		return;
	if (!json_length(content) || json_get_bool(result, "isError") ||
	    g_strcmp0(json_get_string(json_object_array_get_idx(content, 0), "text"),
		      driver->plan->expected) != 0)
		die("wrong response", driver->body);
}

static gsize call(Driver *driver, int number, char id[ID_WIDTH + 1])
{
	g_snprintf(id, ID_WIDTH + 1, "%d", FIRST_ID + number);
	send_message(driver, id, driver->plan->lists ? "tools/list" : "tools/call",
		     driver->plan->params);
	return receive(driver);
}

static void *drive(void *data)
{
	Driver *driver = data;
	g_autofree char *model = NULL;
	char id[ID_WIDTH + 1], *model_id;
	gint64 before;
	gsize length;

	open_session(driver);
	length = call(driver, 0, id);
	check_text(driver);
	model = g_strdup(driver->body);
	model_id = strstr(model, id);
	if (!model_id)
		die("the response lacks its id", model);
	for (int i = 1; (before = g_get_monotonic_time()) < driver->plan->end; i++) {
		gsize got = call(driver, i, id);
		int latency = g_get_monotonic_time() - before;

		memcpy(model_id, id, ID_WIDTH);
		if (got != length || memcmp(model, driver->body, length) != 0) {
			/* A reply that is late may come as an event stream. */
			check_text(driver);
			text_set(&model, driver->body);
			length = got;
			if (!(model_id = strstr(model, id)))
				die("the response lacks its id", model);
		}
		if (before >= driver->plan->start)
			g_array_append_val(driver->latencies, latency);
	}
	return NULL;
}

static void connect_to_port(Driver *driver)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_port = htons(driver->plan->port),
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const int yes = 1;

	driver->from = driver->to = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(driver->to, (const struct sockaddr *)&address, sizeof(address)) < 0)
		die("cannot connect", g_strerror(errno));
	setsockopt(driver->to, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
}

static void start_command(Driver *driver, char **command)
{
	GError *error = NULL;

	if (!g_spawn_async_with_pipes(NULL, command, NULL,
				      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
				      NULL, &driver->to, &driver->from, NULL, &error))
		die("cannot start the server", error->message);
}

static int compare_ints(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void report(GArray *latencies, double seconds)
{
	const int *sorted = (const int *)latencies->data;
	gsize p50 = latencies->len / 2, p95 = latencies->len * 95UL / 100;

	if (!latencies->len)
		die("no call was timed", "give it more seconds");
	g_array_sort(latencies, compare_ints);
	printf("{\"rate\": %.1f, \"p50\": %.3f, \"p95\": %.3f}\n", latencies->len / seconds,
	       sorted[p50] / 1e3, sorted[p95] / 1e3);
}

static void run(Plan *plan, double seconds, int count, char **command)
{
	g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(int));
	g_autofree Driver *drivers = g_new(Driver, count);
	g_autofree GThread **threads = g_new(GThread *, count);

	/* A command gets a second more, to start. */
	plan->start = g_get_monotonic_time() + WARM_UP + (plan->port ? 0 : G_TIME_SPAN_SECOND);
	plan->end = plan->start + (gint64)(seconds * G_TIME_SPAN_SECOND);
	for (int i = 0; i < count; i++) {
		drivers[i] = (Driver){ .plan = plan,
				       .message = g_string_new(NULL),
				       .request = g_string_new(NULL),
				       .buffer = g_malloc0(BUFFER_BYTES + 1),
				       .latencies = g_array_new(FALSE, FALSE, sizeof(int)) };
		if (plan->port)
			connect_to_port(&drivers[i]);
		else
			start_command(&drivers[i], command);
		threads[i] = g_thread_new("driver", drive, &drivers[i]);
	}
	for (int i = 0; i < count; i++) {
		Driver *driver = &drivers[i];

		g_thread_join(threads[i]);
		g_array_append_vals(latencies, driver->latencies->data, driver->latencies->len);
		close(driver->to);
		g_array_unref(driver->latencies);
		g_string_free(driver->message, TRUE);
		g_string_free(driver->request, TRUE);
		g_free(driver->session);
		g_free(driver->buffer);
	}
	wait(NULL);
	report(latencies, seconds);
}

int main(int argc, char **argv)
{
	bool http = argc == 7 && g_str_equal(argv[4], "http");
	Plan plan = { 0 };

	if (!http && (argc < 6 || !g_str_equal(argv[4], "stdio")))
		die("usage", "load SECONDS PARAMS FILE (http PORT CONNECTIONS | stdio COMMAND...)");
	if (!g_file_get_contents(argv[3], &plan.expected, NULL, NULL))
		die("cannot read", argv[3]);
	plan.params = argv[2];
	plan.lists = g_str_equal(plan.params, "{}");
	plan.port = http ? strtol(argv[5], NULL, 10) : 0;
	run(&plan, strtod(argv[1], NULL), http ? strtol(argv[6], NULL, 10) : 1, argv + 5);
	g_free(plan.expected);
	return EXIT_SUCCESS;
}
