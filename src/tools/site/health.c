/* The doctor's findings on the sites. */
#include "sites/api.h"
#include "tools/site/site.h"

#define PATIENCE_SECONDS 8

typedef struct {
	const Config *config;
	const SiteConfig *settings;
	GThread *thread;
	char *user;
	bool may_edit;
	GError *error;
} Visit;

static void *visit_site(void *data)
{
	Visit *visit = data;
	g_autoptr(Site) site = site_open(visit->config, visit->settings->name, NULL, &visit->error);
	json_object *user;

	if (!site) {
		g_prefix_error(&visit->error, "site '%s': ", visit->settings->name);
		return NULL;
	}
	site->timeout_seconds = MIN(site->timeout_seconds, PATIENCE_SECONDS);
	site->is_thorough = true;
	user = site_get_user(site, &visit->error);
	visit->user = user ? site_describe_user(site, user) : NULL;
	visit->may_edit = site_user_can(user, "edit_posts");
	return NULL;
}

static bool is_granted(const Config *config, const char *name)
{
	for (guint i = 0; i < config->endpoints->len; i++) {
		const EndpointConfig *endpoint = config->endpoints->pdata[i];

		if (!endpoint->terminal && strv_matches((Strings)endpoint->sites, name))
			return true;
	}
	return false;
}

static void report(const Checkup *checkup, const Visit *visit)
{
	const char *name = visit->settings->name;

	if (visit->error)
		health_say(checkup, HEALTH_BROKEN, "%s", visit->error->message);
	else
		health_say(checkup, visit->may_edit ? HEALTH_OK : HEALTH_NOTE,
			   "site '%s': %s at %s%s", name, visit->user, visit->settings->url,
			   visit->may_edit ? "" : ", who may edit no post; give it another role");
	if (!is_granted(checkup->config, name))
		health_say(checkup, HEALTH_NOTE,
			   "site '%s': only the command line has it; for clients, add it to "
			   "'endpoints.default.sites'",
			   name);
}

void site_tool_check_health(const Checkup *checkup)
{
	const GPtrArray *sites = checkup->config->sites;
	g_autofree Visit *visits = g_new0(Visit, sites->len);

	for (guint i = 0; i < sites->len; i++) {
		visits[i] = (Visit){ checkup->config, sites->pdata[i] };
		if (health_covers(checkup, visits[i].settings->name))
			visits[i].thread = g_thread_new("site", visit_site, &visits[i]);
	}
	for (guint i = 0; i < sites->len; i++) {
		if (!visits[i].thread)
			continue;
		g_thread_join(visits[i].thread);
		report(checkup, &visits[i]);
		g_free(visits[i].user);
		g_clear_error(&visits[i].error);
	}
}
