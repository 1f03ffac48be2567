/* Sessions and messages. */
#include "team/team.h"
#include "team/mail.h"
#include "tools/catalog.h"

#define LISTED 50

static void append_known(GString *out, const char *label, const char *value)
{
	if (value)
		g_string_append_printf(out, "%s%s", label, value);
}

static bool run_open(const Call *call, json_object *args, GString *out, GError **error)
{
	const Opening opening = { json_get_string(args, "name"), json_get_string(args, "project"),
				  json_get_string(args, "role"),
				  json_get_string(args, "handover") };

	return team_open_session(call, &opening, out, error);
}

static bool run_sessions(const Call *call, json_object *args, GString *out, GError **error)
{
	g_autoptr(json_object) sessions = team_list_sessions(call, LISTED + 1, error);

	for (gsize i = 0; i < MIN(json_length(sessions), LISTED); i++) {
		json_object *session = json_object_array_get_idx(sessions, i);
		const char *user = json_get_string(session, "user");
		g_autofree char *age = mail_age(json_get_int(session, "seen", 0));

		g_string_append_printf(out, "%s: seen %s ago, %d open",
				       json_get_string(session, "id"), age,
				       (int)json_get_int(session, "open", 0));
		append_known(out, ", ", json_get_string(session, "role"));
		append_known(out, ", project ", json_get_string(session, "project"));
		append_known(out, ", client ", json_get_string(session, "client"));
		append_known(out, ", user ", g_str_equal(user, call->caller->user) ? NULL : user);
		g_string_append_c(out, '\n');
	}
	if (json_length(sessions) > LISTED)
		g_string_append(out, "(older ones are left out)");
	if (out->len == 0)
		g_string_append(out, "no sessions; session_open opens one");
	return sessions;
}

static bool run_send(const Call *call, json_object *args, GString *out, GError **error)
{
	return team_send(call, json_get_string(args, "session"), json_get_string(args, "to"),
			 json_get_string(args, "text"), json_get_string(args, "job_id"), out,
			 error);
}

static bool run_inbox(const Call *call, json_object *args, GString *out, GError **error)
{
	return team_read_inbox(call, json_get_string(args, "session"),
			       (int)json_get_int(args, "wait_seconds", 0), out, error);
}

static bool run_done(const Call *call, json_object *args, GString *out, GError **error)
{
	int id = (int)json_get_int(args, "message_id", 0);

	g_string_append_printf(out, "message %d: done", id);
	return team_finish_message(call, json_get_string(args, "session"), id, error);
}

static bool run_messages(const Call *call, json_object *args, GString *out, GError **error)
{
	const MessageFilter filter = { .party = json_get_string(args, "party"), .limit = LISTED };
	g_autoptr(json_object) messages = team_list_messages(call, &filter, error);

	for (gsize i = json_length(messages); i-- > 0;) {
		json_object *message = json_object_array_get_idx(messages, i);
		g_autofree char *text = text_excerpt(json_get_string(message, "text"), 80);
		g_autofree char *age = mail_age(json_get_int(message, "received", 0));

		g_string_append_printf(out, "message %d: %s, %s to %s, %s ago: %s\n",
				       (int)json_get_int(message, "id", 0),
				       json_get_string(message, "state"),
				       json_get_string(message, "from"),
				       json_get_string(message, "to"), age, text);
	}
	if (out->len == 0)
		g_string_append(out, "no messages");
	return messages;
}

/* clang-format off */
#define SESSION_PARAM \
	{ .name = "session", .required = true, .aliases = "session_id", .doc = "Your session's id." }

static const Param no_params[] = { { 0 } };

static const Param open_params[] = {
	{ .name = "name", .aliases = "id session", .doc = "A proposed id, or your earlier one." },
	{ .name = "project", .doc = "Its name or folder. Default: the working directory." },
	{ .name = "role", .doc = "One word. A project has one \"master\" at a time." },
	{ .name = "handover",
	  .doc = "A short note. The master leaves the role with it; another session, with role "
		 "\"master\", takes the role over." },
	{ 0 }
};

static const Param send_params[] = {
	SESSION_PARAM,
	{ .name = "to", .required = true, .doc = "A session id, a job id, or \"owner\"." },
	{ .name = "text", .required = true, .aliases = "message" },
	{ .name = "job_id", .aliases = "job", .doc = "The job that it is about." },
	{ 0 }
};

static const Param inbox_params[] = {
	SESSION_PARAM,
	{ .name = "wait_seconds", .type = PARAM_INT, .max = 86400,
	  .doc = "How long to wait when there is none. Default 0." },
	{ 0 }
};

static const Param done_params[] = {
	SESSION_PARAM,
	{ .name = "message_id", .type = PARAM_INT, .required = true, .aliases = "id message" },
	{ 0 }
};

static const Param messages_params[] = {
	{ .name = "party", .doc = "Only those from or to this session or job." },
	{ 0 }
};

static const Tool tools[] = {
	{ .name = "session_open", .params = open_params, .run = run_open,
	  .effects = EFFECT_WRITES | EFFECT_STEERS,
	  .doc = "Open a work session, or yours again. Its id names you in messages, jobs and usage." },
	{ .name = "session_list", .params = no_params, .run = run_sessions, .effects = EFFECT_STEERS,
	  .doc = "List your sessions with their projects, roles and open messages." },
	{ .name = "message_send", .params = send_params, .run = run_send,
	  .effects = EFFECT_WRITES | EFFECT_STEERS,
	  .doc = "Send a message. A running job's model reads it at its next round." },
	{ .name = "message_inbox", .params = inbox_params, .run = run_inbox,
	  .effects = EFFECT_WAITS | EFFECT_STEERS | EFFECT_UNCAPPED,
	  .doc = "Read your open messages, oldest first, and the state of those you sent." },
	{ .name = "message_done", .params = done_params, .run = run_done,
	  .effects = EFFECT_WRITES | EFFECT_STEERS,
	  .doc = "Mark a message as dealt with, which takes it out of your inbox." },
	{ 0 }
};

static const Tool terminal_tools[] = {
	{ .name = "message_list", .params = messages_params, .run = run_messages,
	  .effects = EFFECT_STEERS, .doc = "List the latest messages with their states." },
	{ 0 }
};
/* clang-format on */

const Module team_module = { "team", tools };
const Module team_terminal_module = { "terminal", terminal_tools };
