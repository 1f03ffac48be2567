/* The dashboard's data on sessions and messages. */
#include "team/team.h"
#include "dashboard/routes.h"

#define LISTED_SESSIONS 100
#define PAGE_MESSAGES 50

#define CALL(console)                                                                              \
	(&(Call){ .config = (console)->config,                                                     \
		  .services = (console)->services,                                                 \
		  .caller = (console)->caller })

json_object *route_sessions(const Visit *visit, GError **error)
{
	g_autoptr(Endpoint) console =
		visitor_console(&visit->exchange->visitor, visit->gateway, CONSOLE_LOOK, error);

	return console ? team_list_sessions(CALL(console), LISTED_SESSIONS, error) : NULL;
}

json_object *route_messages(const Visit *visit, GError **error)
{
	g_autoptr(Endpoint) console =
		visitor_console(&visit->exchange->visitor, visit->gateway, CONSOLE_LOOK, error);
	const MessageFilter filter = { .party = visit_text(visit, "party"),
				       .open_to = visit_text(visit, "open_to"),
				       .before = visit_number(visit, "before"),
				       .limit = PAGE_MESSAGES };

	return console ? team_list_messages(CALL(console), &filter, error) : NULL;
}

json_object *route_open_messages(const Visit *visit, GError **error)
{
	g_autoptr(Endpoint) console =
		visitor_console(&visit->exchange->visitor, visit->gateway, CONSOLE_LOOK, error);
	json_object *json = console ? json_object_new_object() : NULL;

	if (json)
		json_set_int(json, "count", team_count_open(CALL(console), OWNER));
	return json;
}

json_object *route_shown_messages(const Visit *visit, GError **error)
{
	json_object *ids = json_get(visit->body, "ids", json_type_array);
	g_autoptr(Endpoint) console = NULL;

	if (!ids) {
		error_set(error, ERR_INVALID,
			  "'ids' is missing; list the messages that were shown");
		return NULL;
	}
	console = visitor_console(&visit->exchange->visitor, visit->gateway, CONSOLE_STEER, error);
	return console && team_deliver_to_owner(CALL(console), ids, error)
		       ? json_object_new_object()
		       : NULL;
}
