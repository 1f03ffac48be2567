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
				       .before = visit_number(visit, "before"),
				       .limit = PAGE_MESSAGES };

	return console ? team_list_messages(CALL(console), &filter, error) : NULL;
}
