/* One WordPress site as one of its users sees it, over the REST API. Belongs to one thread. */
#pragma once

#include "base/http.h"
#include "toolbox/caller.h"
#include "json/json.h"

typedef struct {
	const SiteConfig *config; /* borrowed */
	const char *name;	  /* likewise */
	const char *password;	  /* likewise */
	char *authorization;	  /* the whole header */
	GCancellable *cancel;
	int timeout_seconds;
	bool is_thorough;  /* the cause of a fault is worth an attempt to log in over XML-RPC */
	GPtrArray *types;  /* see sites/types.h; NULL until they were asked for */
	json_object *user; /* likewise; see site_get_user() */
} Site;

/* Sends nothing yet. `config` and `cancel`, which may be NULL, outlive the site. */
Site *site_open(const Config *config, const char *name, GCancellable *cancel, GError **error);

/* The same for a site that `caller` is granted. A blank `name` stands for its only one. */
Site *site_open_for(const Config *config, const Caller *caller, const char *name,
		    GCancellable *cancel, GError **error);

void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

typedef struct {
	const char *route; /* such as "/wp/v2/pages/13" */
	const char *query; /* escaped already; may be NULL */
	const char *deed;  /* for a refusal, such as "change page/13" */

	/* Either makes the request a POST: */
	json_object *fields;
	GBytes *file;
	const char *file_name;

	int *total; /* gets the length of the whole list, of which the reply is a page; or NULL */
} SiteRequest;

/* One request as it is: any status is a success, and `*reply` is NULL unless JSON. */
bool site_exchange(Site *site, const SiteRequest *request, HttpResponse *response,
		   json_object **reply, GError **error);

/* http_send() to `path` beneath the home page. */
bool site_send(const Site *site, const char *path, HttpRequest request, HttpResponse *response,
	       GError **error);

/* Asks for the user's `id`, `roles` and `capabilities`. */
extern const SiteRequest site_user_request;

/* "user 'anna' (role: editor)" */
char *site_describe_user(const Site *site, json_object *user);
