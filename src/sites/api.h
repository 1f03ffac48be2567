/* Requests to a site, whose failures are errors that name the cause. */
#pragma once

#include "sites/site.h"

/*
 * The reply to one request. No redirect is followed. Fails with ERR_NOT_FOUND for an item that does
 * not exist, ERR_DENIED for what the role may not do, and ERR_UNAVAILABLE where the request may
 * have been carried out all the same. Any other fault is named by its likely cause.
 */
json_object *site_ask(Site *site, const SiteRequest *request, GError **error);

/* The reply to site_user_request, which is asked for once and belongs to the site. */
json_object *site_get_user(Site *site, GError **error);

bool site_user_can(json_object *user, const char *capability);

/* Fails as WordPress would refuse `deed`, naming the user's role. */
bool site_refuse(Site *site, const char *deed, GError **error);

/* The same unless the user has the capability. */
bool site_require(Site *site, const char *capability, const char *deed, GError **error);
