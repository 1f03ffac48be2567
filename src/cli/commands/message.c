#include <stdlib.h>

#include "base/error.h"
#include "cli/client/gateway_link.h"
#include "cli/client/screen.h"
#include "cli/commands/commands.h"

#define USAGE                                                                                      \
	"[VERB]\n\n"                                                                               \
	"  send TO TEXT   To a session, a job or 'owner'; TEXT '-' reads standard input\n"         \
	"  inbox          Show the open messages (the default)\n"                                  \
	"  done ID        Take one out of the inbox\n"                                             \
	"  list [NAME]    The latest messages and their states, of one session or job if named\n"  \
	"  sessions       List the sessions"

typedef struct {
	const char *verb, *tool;
	const char *keys[3]; /* that the plain arguments fill */
	int required;
	bool as_session;
} Verb;

static const Verb verbs[] = {
	{ "inbox", "message_inbox", { NULL }, 0, true },
	{ "send", "message_send", { "to", "text" }, 2, true },
	{ "done", "message_done", { "message_id" }, 1, true },
	{ "list", "message_list", { "party" } },
	{ "sessions", "session_list" },
};

static const Verb *find_verb(const char *name, GError **error)
{
	const char *names[G_N_ELEMENTS(verbs) + 1] = { 0 };

	for (guint i = 0; i < G_N_ELEMENTS(verbs); i++) {
		if (g_str_equal(name, verbs[i].verb))
			return &verbs[i];
		names[i] = verbs[i].verb;
	}
	error_set_unknown(error, "verb", name, names);
	return NULL;
}

static bool fill(const Verb *verb, Strings words, json_object *args, GError **error)
{
	int count = (int)g_strv_length((GStrv)words);
	g_autofree char *text = NULL;

	if (count < verb->required || count > (int)g_strv_length((GStrv)verb->keys))
		return error_set(error, ERR_INVALID,
				 "wrong number of arguments for '%s'; quote a text, and see "
				 "'geselle message --help'",
				 verb->verb);
	for (int i = 0; i < count; i++)
		json_set_string(args, verb->keys[i], words[i]);
	if (g_strcmp0(json_get_string(args, "text"), "-") != 0)
		return true;
	text = cli_read_input(NULL, error);
	json_set_string(args, "text", text ? g_strchomp(text) : NULL);
	return text;
}

int cli_message(int argc, char **argv)
{
	g_autofree char *config_path = NULL, *session = NULL, *job = NULL, *text = NULL;
	int wait = 0;
	const GOptionEntry entries[] = {
		{ "session", 's', 0, G_OPTION_ARG_STRING, &session,
		  "Act as this session (default: owner)", "ID" },
		{ "job", 'j', 0, G_OPTION_ARG_STRING, &job, "send: the job that it is about",
		  "ID" },
		{ "wait", 'w', 0, G_OPTION_ARG_INT, &wait, "inbox: wait this long for one",
		  "SECONDS" },
		{ 0 },
	};
	g_autoptr(json_object) args = json_object_new_object();
	g_autoptr(GError) error = NULL;
	g_autoptr(GatewayLink) link = NULL;
	const Verb *verb;

	if (!cli_parse(&argc, &argv, USAGE, entries, &config_path))
		return EXIT_USAGE;
	verb = find_verb(argc > 1 ? argv[1] : "inbox", &error);
	if (!verb || !fill(verb, (Strings)argv + MIN(argc, 2), args, &error))
		return cli_fail(EXIT_USAGE, "%s", error->message);
	if (verb->as_session)
		json_set_string(args, "session", session ? session : "owner");
	json_set_string(args, "job_id", job);
	if (wait)
		json_set_int(args, "wait_seconds", wait);
	link = gateway_link_open(config_path, &error);
	text = link ? gateway_link_call(link, verb->tool, args, NULL, &error) : NULL;
	if (!text)
		return cli_fail(EXIT_FAILURE, "%s", error->message);
	screen_print(text);
	return EXIT_SUCCESS;
}
