/*
 * A closed-loop load driver for MCP servers: each connection opens a session and then repeats one
 * tools/call. One thread serves all connections, as in wrk, so that the driver takes little of the
 * processors that it shares with the server. It parses the first response and compares its text
 * with a file; every later one must be the same bytes under its own id, or pass that comparison
 * too. Prints calls a second, and latencies in milliseconds, as JSON. With PARAMS of "{}" it
 * repeats tools/list, and the file is an array of as many tools.
 * Calls in the first WARM_UP seconds are checked, but not timed.
 *
 * Usage: load WARM_UP SECONDS PARAMS EXPECTED_FILE http PORT CONNECTIONS
 *        load WARM_UP SECONDS PARAMS EXPECTED_FILE stdio COMMAND...
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fd.h"
#include "mcp/rpc.h"

#define VERSION "2025-11-25"
#define FIRST_ID 100000000 /* all ids are equally wide */
#define ID_WIDTH 9
#define BUFFER_BYTES (32 << 20)
#define MAX_EVENTS 64

typedef struct {
	const char *params;
	bool lists;
	char *expected;
	int port; /* 0 for stdio */
	double warm_up, seconds;
	gint64 start, end; /* of the timing */
} Plan;

typedef struct {
	const Plan *plan;
	int from, to;
	char *session;
	GString *message, *request;
	char *buffer, *body; /* `body` is NULL until the head has come */
	gsize filled;
	gssize stated; /* the length of the body; -1 for one in chunks */

	/* Of the call under way: */
	int number;
	gint64 sent;
	char *request_id;	/* within `request` */
	char *model, *model_id; /* the last response that was checked, and the id within it */
	gsize model_length;
} Driver;

G_GNUC_NORETURN static void die(const char *problem, const char *detail)
{
	fprintf(stderr, "load: %s: %.300s\n", problem, detail);
	_exit(EXIT_FAILURE);
}

static void compose(Driver *driver, const char *id, const char *method, const char *params)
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
}

static void send_request(Driver *driver)
{
	const GString *request = driver->request;

	driver->filled = 0;
	driver->body = NULL;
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
static void take_head(Driver *driver)
{
	char *gap = strstr(driver->buffer, "\r\n\r\n");
	const char *length;

	if (!gap)
		return;
	gap[2] = '\0';
	driver->body = gap + 4;
	length = strcasestr(driver->buffer, "content-length:");
	driver->stated = length ? strtol(strchr(length, ':') + 1, NULL, 10) : -1;
	if (!g_str_has_prefix(driver->buffer, "HTTP/1.1 20"))
		die("refused", driver->buffer);
}

static gsize body_length(const Driver *driver)
{
	return driver->buffer + driver->filled - driver->body;
}

/* Reads once, and returns whether the response is whole. */
static bool receive(Driver *driver)
{
	read_more(driver);
	if (!driver->plan->port) {
		driver->body = driver->buffer;
		return driver->buffer[driver->filled - 1] == '\n';
	}
	if (!driver->body)
		take_head(driver);
	if (!driver->body)
		return false;
	return driver->stated < 0 ? g_str_has_suffix(driver->body, "0\r\n\r\n")
				  : body_length(driver) >= (gsize)driver->stated;
}

static void tell(Driver *driver, const char *id, const char *method, const char *params)
{
	compose(driver, id, method, params);
	send_request(driver);
	while ((id || driver->plan->port) && !receive(driver))
		continue;
}

static void open_session(Driver *driver)
{
	const char *header;

	tell(driver, "1", "initialize",
	     "{\"protocolVersion\":\"" VERSION "\",\"capabilities\":{},"
	     "\"clientInfo\":{\"name\":\"load\",\"version\":\"1\"}}");
	header = strcasestr(driver->buffer, "mcp-session-id:");
	driver->session = header ? g_strndup(header, strcspn(header, "\n") + 1) : NULL;
	tell(driver, NULL, "notifications/initialized", "{}");
	compose(driver, G_STRINGIFY(FIRST_ID), driver->plan->lists ? "tools/list" : "tools/call",
		driver->plan->params);
	driver->request_id = g_strrstr(driver->request->str, "\"id\":" G_STRINGIFY(FIRST_ID)) +
			     strlen("\"id\":");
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

static void begin_call(Driver *driver)
{
	char id[ID_WIDTH + 1];

	g_snprintf(id, sizeof id, "%d", FIRST_ID + driver->number++);
	memcpy(driver->request_id, id, ID_WIDTH);
	driver->sent = g_get_monotonic_time();
	send_request(driver);
}

/* Only the first response takes parsing, and one that is late and so comes as an event stream. */
static void check_response(Driver *driver)
{
	gsize length = body_length(driver);

	if (driver->model) {
		memcpy(driver->model_id, driver->request_id, ID_WIDTH);
		if (length == driver->model_length &&
		    memcmp(driver->model, driver->body, length) == 0)
			return;
	}
	check_text(driver);
	text_set(&driver->model, driver->body);
	driver->model_length = length;
	driver->model_id = memmem(driver->model, length, driver->request_id, ID_WIDTH);
	if (!driver->model_id)
		die("the response lacks its id", driver->model);
}

/* Returns the latencies, in microseconds, of the calls that began within the plan's time. */
static GArray *drive(const Plan *plan, int watch, int busy)
{
	GArray *latencies = g_array_new(FALSE, FALSE, sizeof(int));
	struct epoll_event events[MAX_EVENTS];

	while (busy) {
		for (int i = 0, ready = epoll_wait(watch, events, MAX_EVENTS, -1); i < ready; i++) {
			Driver *driver = events[i].data.ptr;
			gint64 now;

			if (!receive(driver))
				continue;
			now = g_get_monotonic_time();
			if (driver->sent >= plan->start && driver->sent < plan->end)
				g_array_append_vals(latencies, &(int){ now - driver->sent }, 1);
			check_response(driver);
			if (now < plan->end)
				begin_call(driver);
			else
				busy -= epoll_ctl(watch, EPOLL_CTL_DEL, driver->from, NULL) == 0;
		}
	}
	return latencies;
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

static void driver_open(Driver *driver, const Plan *plan, char **command)
{
	*driver = (Driver){ .plan = plan,
			    .message = g_string_new(NULL),
			    .request = g_string_new(NULL),
			    .buffer = g_malloc0(BUFFER_BYTES + 1) };
	if (plan->port)
		connect_to_port(driver);
	else
		start_command(driver, command);
	open_session(driver);
}

static void driver_close(Driver *driver)
{
	close(driver->to);
	g_string_free(driver->message, TRUE);
	g_string_free(driver->request, TRUE);
	g_free(driver->session);
	g_free(driver->buffer);
	g_free(driver->model);
}

static void run(Plan *plan, int count, char **command)
{
	g_autoptr(GArray) latencies = NULL;
	g_autofree Driver *drivers = g_new(Driver, count);
	auto_fd int watch = epoll_create1(EPOLL_CLOEXEC);

	for (int i = 0; i < count; i++) {
		struct epoll_event event = { EPOLLIN, { .ptr = &drivers[i] } };

		driver_open(&drivers[i], plan, command);
		if (epoll_ctl(watch, EPOLL_CTL_ADD, drivers[i].from, &event) < 0)
			die("cannot watch a connection", g_strerror(errno));
	}
	plan->start = g_get_monotonic_time() + (gint64)(plan->warm_up * G_TIME_SPAN_SECOND);
	plan->end = plan->start + (gint64)(plan->seconds * G_TIME_SPAN_SECOND);
	for (int i = 0; i < count; i++)
		begin_call(&drivers[i]);
	latencies = drive(plan, watch, count);
	for (int i = 0; i < count; i++)
		driver_close(&drivers[i]);
	wait(NULL);
	report(latencies, plan->seconds);
}

int main(int argc, char **argv)
{
	bool http = argc == 8 && g_str_equal(argv[5], "http");
	Plan plan = { 0 };

	if (!http && (argc < 7 || !g_str_equal(argv[5], "stdio")))
		die("usage",
		    "load WARM_UP SECONDS PARAMS FILE (http PORT CONNECTIONS | stdio COMMAND...)");
	if (!g_file_get_contents(argv[4], &plan.expected, NULL, NULL))
		die("cannot read", argv[4]);
	plan.params = argv[3];
	plan.lists = g_str_equal(plan.params, "{}");
	plan.port = http ? strtol(argv[6], NULL, 10) : 0;
	plan.warm_up = strtod(argv[1], NULL);
	plan.seconds = strtod(argv[2], NULL);
	run(&plan, http ? strtol(argv[7], NULL, 10) : 1, argv + 6);
	g_free(plan.expected);
	return EXIT_SUCCESS;
}
