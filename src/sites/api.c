#include "sites/api.h"

#include "sites/fault.h"

json_object *site_ask(Site *site, const SiteRequest *request, GError **error)
{
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(json_object) reply = NULL;
	g_autofree char *total = NULL;

	if (!site_exchange(site, request, &response, &reply, error) ||
	    !fault_check(site, request, &response, reply, error)) {
		g_prefix_error(error, "site '%s': ", site->name);
		return NULL;
	}
	total = http_header(&response, "X-WP-Total");
	if (request->total)
		*request->total = (int)CLAMP(g_ascii_strtoll(total ?: "0", NULL, 10), 0, G_MAXINT);
	return g_steal_pointer(&reply);
}

json_object *site_get_user(Site *site, GError **error)
{
	if (!site->user)
		site->user = site_ask(site, &site_user_request, error);
	return site->user;
}

bool site_user_can(json_object *user, const char *capability)
{
	return json_get_bool(json_get(user, "capabilities", json_type_object), capability);
}

bool site_refuse(Site *site, const char *deed, GError **error)
{
	if (!site_get_user(site, error))
		return false;
	fault_name_role(site, site->user, deed, error);
	g_prefix_error(error, "site '%s': ", site->name);
	return false;
}

bool site_require(Site *site, const char *capability, const char *deed, GError **error)
{
	return site_get_user(site, error) &&
	       (site_user_can(site->user, capability) || site_refuse(site, deed, error));
}
