#include "auth/visitor.h"

#include "auth/keyring.h"

#define SHOWN_BYTES 100

static bool is_owner(const Visitor *visitor)
{
	return g_str_equal(visitor->user, OWNER);
}

bool visitor_sees(const Visitor *visitor, const char *user)
{
	return is_owner(visitor) || g_strcmp0(visitor->user, user) == 0;
}

static bool may_use(const Visitor *visitor, const char *scope)
{
	return !visitor->token || strv_has(visitor->scopes, scope) ||
	       (g_str_equal(scope, SCOPE_METRICS) && strv_has(visitor->scopes, SCOPE_DASHBOARD));
}

bool visitor_check(const Visitor *visitor, const char *scope, GError **error)
{
	g_autofree char *wanted = NULL, *scopes = NULL;

	if (may_use(visitor, scope))
		return true;
	wanted = text_excerpt(scope, SHOWN_BYTES);
	scopes = strv_join(visitor->scopes, ", ");
	return error_set(
		error, ERR_DENIED,
		"the token '%s' is not for '%s', but for: %s; use one of those, or another "
		"token",
		visitor->token, wanted, scopes);
}

Endpoint *visitor_endpoint(const Visitor *visitor, Gateway *gateway, const char *name,
			   GError **error)
{
	if (!visitor_check(visitor, name, error))
		return NULL;
	return gateway_endpoint(gateway, name, visitor->token ? visitor->user : NULL, error);
}

Endpoint *visitor_console(const Visitor *visitor, Gateway *gateway, ConsoleUse use, GError **error)
{
	g_autoptr(Endpoint) terminal = gateway_endpoint_for(gateway, "terminal", NULL, NULL, error);
	const Peer peer = { .console = true, .user = visitor->user };

	if (!terminal || (is_owner(visitor) && (visitor->token || use == CONSOLE_LOOK)))
		return g_steal_pointer(&terminal);
	return endpoint_new(terminal->config, terminal->toolbox, terminal->services, "terminal",
			    &peer, error);
}
