/* For sites/ alone: what a reply that is no success says about the site, its host or the user. */
#pragma once

#include "sites/site.h"

/* Fails unless the response is a success with JSON. It may ask the site more to find the cause. */
bool fault_check(Site *site, const SiteRequest *request, const HttpResponse *response,
		 json_object *reply, GError **error);

/* Sets ERR_DENIED, and returns false. `user` is the reply to site_user_request. */
bool fault_name_role(const Site *site, json_object *user, const char *deed, GError **error);
