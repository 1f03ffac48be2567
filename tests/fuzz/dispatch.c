/*
 * Whatever a client sends, what comes back is JSON-RPC on one line, and a request gets an answer.
 * An input of odd length comes as if over HTTP. The tools only read, in an empty folder.
 */
#include <stdlib.h>

#include "fuzz.h"

#include "dispatch/dispatch.h"
#include "dispatch/held_calls.h"
#include "dispatch/notices.h"
#include "store/tree.h"

static const char settings[] =
	"{\"state_dir\": \"state\", \"roots\": \"work\", \"endpoints\": {\"fuzz\": {\"tools\":"
	" [\"ls\", \"cat\", \"grep\", \"job_result\", \"job_control\"]}}}";

static char *folder;
static Shared shared;
static Channels *channels;
static Endpoint *endpoint;

static void stop_gateway(void)
{
	gateway_stop(shared.gateway, false);
	channels_close(channels);
	notices_free(shared.notices);
	held_calls_free(shared.held_calls);
	channels_free(channels);
	endpoint_unref(endpoint);
	gateway_free(shared.gateway);
	tree_remove(folder);
}

static void start_gateway(void)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;

	folder = g_dir_make_tmp("geselle-XXXXXX", NULL);
	strv_foreach(name, STRINGS("state", "work")) {
		text_take(&path, g_build_filename(folder, *name, NULL));
		g_mkdir_with_parents(path, 0700);
	}
	text_take(&path, g_build_filename(folder, "config.json", NULL));
	g_assert_true(g_file_set_contents(path, settings, -1, NULL));
	shared.gateway = gateway_new(path, NULL, &error);
	if (shared.gateway && gateway_start(shared.gateway, &error))
		endpoint = gateway_endpoint(shared.gateway, "fuzz", NULL, &error);
	g_assert_no_error(error);
	shared.notices = notices_new(shared.gateway);
	shared.held_calls = held_calls_new();
	channels = channels_new(shared);
	g_assert_cmpint(atexit(stop_gateway), ==, 0);
}

static void check_message(json_object *message)
{
	json_object *error = json_get(message, "error", json_type_object);
	int kinds = !!error + !!json_get(message, "result", json_type_object) +
		    !!json_get_string(message, "method");

	g_assert_cmpstr(json_get_string(message, "jsonrpc"), ==, "2.0");
	g_assert_cmpint(kinds, ==, 1);
	g_assert_true(!error ||
		      (json_get_int(error, "code", 0) && json_get_string(error, "message")));
}

/* json-c judges it, which has no part in writing it. Returns whether there was anything. */
static bool check_output(const char *text)
{
	g_autoptr(json_object) json = *text ? json_parse(text, -1, NULL) : NULL;

	if (*text && (!json || strpbrk(text, "\r\n") || !g_utf8_validate(text, -1, NULL)))
		fuzz_fail("not a line of JSON: %s", text);
	for (gsize i = 0; i < json_length(json); i++)
		check_message(json_object_array_get_idx(json, i));
	if (json && json_length(json) == 0)
		check_message(json);
	return json;
}

static bool check_late_output(Channel *channel)
{
	bool any = false;

	while (!channel_is_idle(channel)) {
		g_autofree char *message = channel_next(channel);

		if (message)
			any |= check_output(message);
		else
			g_thread_yield();
	}
	return any;
}

static bool is_request(const char *text, gsize length)
{
	Raw json = raw_parse(text, length);

	return raw_get(json, "id").text && raw_get(json, "method").text &&
	       !raw_is(raw_get(json, "id"), "null");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const McpHeaders headers = { MCP_STATELESS, "tools/call", "cat" };
	g_autoptr(GString) text = g_string_new_len((const char *)data, (gssize)size);
	g_autoptr(GString) out = g_string_new(NULL);
	Session session = { .id = "fuzz", .headers = size % 2 ? &headers : NULL };
	bool answered;

	if (!channels)
		start_gateway();
	session.channels = channels;
	session.endpoint = endpoint;
	dispatch(&session, text->str, text->len, out);
	answered = check_output(out->str);
	if (session.channel) {
		answered |= check_late_output(session.channel);
		notices_detach(shared.notices, session.channel);
		channel_end(session.channel);
	}
	g_assert_true(answered || !is_request(text->str, text->len));
	g_free(session.client);
	return 0;
}
