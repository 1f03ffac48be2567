/*
 * Whatever an agent says, the client answers in JSON-RPC, never allows for always, and comes to an
 * end or refuses in words.
 *
 * The input has a paragraph for each request of the client's. Its last line is the members of the
 * reply, and the lines before that are sent as they are. A thread plays the agent.
 */
#include <signal.h>
#include <stdlib.h>

#include "fuzz.h"

#include "runners/agent/client.h"
#include "store/tree.h"

static const char settings[] =
	"{\"state_dir\": \"state\", \"agents\": {\"fuzz\": {\"command\": [\"/bin/true\"],"
	" \"mode\": \"ask\"}}}";

static char *folder;
static Config *config;

static void tear_down(void)
{
	config_unref(config);
	tree_remove(folder);
}

static void set_up(void)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;

	signal(SIGPIPE, SIG_IGN);
	folder = g_dir_make_tmp("geselle-XXXXXX", NULL);
	path = g_build_filename(folder, "config.json", NULL);
	g_assert_true(g_file_set_contents(path, settings, -1, NULL));
	config = config_load(path, &error);
	g_assert_no_error(error);
	g_assert_cmpint(atexit(tear_down), ==, 0);
}

/* ---- The agent ---- */

typedef struct {
	const char *at, *end; /* what is left of the input */
	bool offers_once;     /* it may have a choice that holds for one call */
} Script;

static void send_bytes(int fd, const char *start, const char *end)
{
	g_assert_cmpint(write(fd, start, end - start), ==, end - start);
}

static bool is_reply(const GString *line, int id)
{
	g_auto(RpcMessage) message = { 0 };

	return !rpc_read(raw_parse(line->str, line->len - 1), &message) && !message.method &&
	       raw_int(raw_of(message.id), 0) == id;
}

/* False when the client would wait in vain. */
static bool play_paragraph(Script *script, int id, int fd)
{
	const char *start = script->at;
	const char *end = memmem(start, script->end - start, "\n\n", 2) ?: script->end;
	const char *last = memrchr(start, '\n', end - start);
	g_autoptr(GString) reply = g_string_new(NULL);

	last = last ? last + 1 : start;
	script->at = end == script->end ? end : end + 2;
	g_string_printf(reply, "{\"jsonrpc\":\"2.0\",\"id\":%d,", id);
	g_string_append(g_string_append_len(reply, last, end - last), "}\n");
	send_bytes(fd, start, last);
	send_bytes(fd, reply->str, reply->str + reply->len);
	return is_reply(reply, id);
}

/* json-c judges it, which has no part in writing it. Returns the id of a request, or 0. */
static int check_line(const Script *script, const char *line)
{
	g_autoptr(json_object) json = json_parse(line, -1, NULL);
	json_object *result = json_get(json, "result", json_type_object);

	if (!json || !g_utf8_validate(line, -1, NULL))
		fuzz_fail("not a line of JSON: %s", line);
	g_assert_cmpstr(json_get_string(json, "jsonrpc"), ==, "2.0");
	if (g_strcmp0(json_get_string(json_get(result, "outcome", json_type_object), "outcome"),
		      "selected") == 0)
		g_assert_true(script->offers_once);
	return json_get_string(json, "method") ? (int)json_get_int(json, "id", 0) : 0;
}

static bool play(void *script, const Command *command, CommandResult *result, GError **error)
{
	g_auto(Lines) lines = { 0 };
	const char *line;
	gsize length;

	lines_init(&lines, NULL);
	while (!lines.ended) {
		lines_read(&lines, command->streams[0]);
		while (lines_take(&lines, G_MAXINT, &line, &length)) {
			int id = check_line(script, line);

			if (id && !play_paragraph(script, id, command->streams[1]))
				return true;
		}
	}
	return true;
}

/* ---- The client ---- */

static void check_text(const char *text)
{
	g_assert_true(!text || g_utf8_validate(text, -1, NULL));
}

static void check_log(void *data, const char *line)
{
	check_text(line);
}

static bool permit(void *data, const AcpDeed *deed)
{
	check_text(deed->title);
	check_text(deed->input);
	return deed->paths;
}

static bool converse(AcpClient *client, GError **error)
{
	g_auto(AcpTurn) turn = { 0 };

	if (!acp_client_start(client, error) ||
	    !(acp_thread_resume(client, "s", error) ||
	      (!*error && acp_thread_open(client, error))) ||
	    !acp_thread_configure(client, "large", "high", error) ||
	    !acp_turn_take(client, "Do it.", &turn, error))
		return false;
	g_assert_true(turn.stop_reason && turn.read >= 0 && turn.written >= 0);
	if (client->can_steer)
		acp_turn_steer(client, "And more.");
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = size ? (const char *)data : "";
	/* Little enough for a pipe to hold, so that the agent never waits for a client that has
	 * left. */
	Script script = { text, text + MIN(size, 16384),
			  memmem(text, size, "_once", 5) || memmem(text, size, "\\u", 2) };
	AcpSetup setup = { .start_seconds = 60, .permit = permit, .log = check_log };
	g_autoptr(AcpClient) client = NULL;
	g_autoptr(GError) error = NULL;
	g_autoptr(GDateTime) reset = NULL;
	bool has_ended;

	if (!config)
		set_up();
	setup.launch =
		(AcpLaunch){ config, *config->agents->pdata, NULL, folder, "/", play, &script };
	client = acp_client_new(&setup);
	has_ended = converse(client, &error);
	if (!client->process)
		fuzz_fail("%s", error->message);
	fuzz_check_outcome(has_ended, error);
	check_text(error ? error->message : NULL);
	check_text(client->said->str);
	check_text(client->model);
	reset = g_date_time_new_from_unix_local(client->resets_at);
	g_assert_true(reset && client->used >= 0 && client->size >= 0);
	return 0;
}
