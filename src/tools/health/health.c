#include "tools/health/health.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/http.h"
#include "config/schema/schema.h"
#include "model/server/advice.h"
#include "model/server/backend.h"
#include "model/server/models.h"
#include "modules/modules.h"
#include "sandbox/command.h"
#include "sandbox/guard/guard.h"
#include "web/search.h"
#include "web/url.h"

#define LINE_BYTES 700
#define SMALL_CONTEXT_TOKENS 8192

/* One model on one backend, asked for on a thread of its own. */
typedef struct {
	BackendConfig backend; /* borrows its strings; without a URL, one is looked for */
	const char *model, *key, *extra;
	GStrv slaves; /* that want it */

	Store *jobs;
	GThread *thread;
	GCancellable *cancel;
	GAsyncQueue *finished;
	Target target;
	Profile profile;
	GStrv advice;
	GError *error;
} Probe;

static gboolean append_redacted(const GMatchInfo *match, GString *out, void *unused)
{
	g_autofree char *url = g_match_info_fetch(match, 0), *shown = http_redact(url);

	g_string_append(out, shown);
	return FALSE;
}

void health_say(const Checkup *checkup, Health health, const char *format, ...)
{
	g_autoptr(GRegex) urls = g_regex_new("://\\S*[^\\s,:;]", G_REGEX_RAW, 0, NULL);
	g_autofree char *text = TEXT_FORMAT_REST(format);
	g_autofree char *masked = mask_text(checkup->config->masker, text);
	g_autofree char *redacted =
		g_regex_replace_eval(urls, masked, -1, 0, 0, append_redacted, NULL, NULL);
	g_autofree char *line = text_excerpt(redacted, LINE_BYTES);

	checkup->say(checkup->data, health, line);
}

bool health_covers(const Checkup *checkup, const char *name)
{
	return !checkup->only || g_str_equal(checkup->only, name);
}

void health_add_finding(void *findings, Health health, const char *line)
{
	json_object *finding = json_object_new_object();

	json_set_int(finding, "health", health);
	json_set_string(finding, "line", line);
	json_object_array_add(findings, finding);
}

static void probe_free(void *data)
{
	Probe *probe = data;

	g_strfreev(probe->slaves);
	target_clear(&probe->target);
	profile_clear(&probe->profile);
	g_strfreev(probe->advice);
	g_clear_error(&probe->error);
	g_free(probe);
}

static void *probe_run(void *data)
{
	Probe *probe = data;
	BackendConfig backend = probe->backend;
	g_autofree char *found = NULL, *last_used = NULL;

	backend.context_tokens = 0; /* so that the target has what the server tells */
	if (!backend.url)
		backend.url = found = backend_discover(probe->cancel, &probe->error);
	if (backend.url && probe->jobs)
		last_used = models_last_used(probe->jobs, backend.url);
	if (backend.url &&
	    backend_probe(&(ModelChoice){ &backend, probe->key, probe->model, last_used },
			  probe->cancel, &probe->target, &probe->error) &&
	    probe->jobs) {
		models_recall(probe->jobs, &probe->target, &probe->profile);
		probe->advice = advice_on_speed(&probe->target, &probe->profile, probe->extra,
						probe->cancel);
	}
	g_async_queue_push(probe->finished, probe);
	return NULL;
}

/* Adds the probe for `slave`, which may be NULL, unless one from `first` on asks the same. */
static void plan_probe(GPtrArray *probes, guint first, const Config *config,
		       const BackendConfig *backend, const SlaveConfig *slave)
{
	const char *secret =
		slave && slave->api_key_secret ? slave->api_key_secret : backend->api_key_secret;
	Probe wanted = { .backend = *backend,
			 .model = slave ? slave->model : NULL,
			 .key = secret ? config_secret(config, secret, NULL) : NULL };
	Probe *probe = NULL;

	for (guint i = first; i < probes->len; i++) {
		Probe *planned = probes->pdata[i];

		if (planned->key == wanted.key && g_strcmp0(planned->model, wanted.model) == 0)
			probe = planned;
	}
	if (!probe) {
		probe = g_memdup2(&wanted, sizeof wanted);
		g_ptr_array_add(probes, probe);
	}
	if (slave && !probe->extra)
		probe->extra = slave->extra;
	if (slave)
		strv_add(&probe->slaves, slave->name);
}

static bool may_use(const Config *config, const SlaveConfig *slave, const BackendConfig *backend)
{
	g_autoptr(GPtrArray) usable = models_list_backends(config, slave);

	return !slave->agent && (!backend->url || g_ptr_array_find(usable, backend, NULL));
}

static void plan_backend(GPtrArray *probes, const Config *config, const BackendConfig *backend)
{
	guint first = probes->len;

	for (guint i = 0; i < config->slaves->len; i++) {
		if (may_use(config, config->slaves->pdata[i], backend))
			plan_probe(probes, first, config, backend, config->slaves->pdata[i]);
	}
	if (probes->len == first)
		plan_probe(probes, first, config, backend, NULL);
}

static void run_probes(GPtrArray *probes, Store *jobs, int seconds)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(GCancellable) cancel = g_cancellable_new();
	gint64 deadline = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;

	for (guint i = 0; i < probes->len; i++) {
		Probe *probe = probes->pdata[i];

		probe->jobs = jobs;
		probe->cancel = cancel;
		probe->finished = finished;
		probe->thread = g_thread_new("probe", probe_run, probe);
	}
	for (guint i = 0; i < probes->len; i++)
		g_async_queue_timeout_pop(finished, MAX(deadline - g_get_monotonic_time(), 0));
	g_cancellable_cancel(cancel);
	for (guint i = 0; i < probes->len; i++)
		g_thread_join(((Probe *)probes->pdata[i])->thread);
}

static void report_target(const Checkup *checkup, const char *subject, const Probe *probe)
{
	const Target *target = &probe->target;
	bool known = !g_str_equal(target->server, "other");
	int told = target->context_tokens, set = probe->backend.context_tokens;
	int context = set ? set : told;
	g_autofree char *head = g_strdup_printf(
		"%s: %s at %s, model %s%s", subject, known ? target->server : "up", target->url,
		target->model, target->loaded ? "" : " (loads on first use)");

	if (target->loaded && told && set > told)
		health_say(checkup, HEALTH_BROKEN,
			   "%s, context %d tokens, but backends.%s.context_tokens says %d; remove "
			   "that key, or load the model with a larger context",
			   head, told, probe->backend.name, set);
	else if (!context)
		health_say(checkup, HEALTH_NOTE,
			   "%s, context unknown; set backends.%s.context_tokens", head,
			   probe->backend.name);
	else if (context < SMALL_CONTEXT_TOKENS)
		health_say(checkup, HEALTH_NOTE,
			   "%s, context %d tokens, which is small; load the model with %d or more",
			   head, context, 2 * SMALL_CONTEXT_TOKENS);
	else
		health_say(checkup, HEALTH_OK, "%s, context %d tokens", head, context);
}

static void report_probe(const Checkup *checkup, const Probe *probe, int seconds)
{
	bool some = probe->slaves && g_strv_length(probe->slaves) < checkup->config->slaves->len;
	g_autofree char *slaves = strv_join(some ? (Strings)probe->slaves : NULL, ", ");
	g_autofree char *subject =
		g_strconcat("backend ", probe->backend.name, some ? " for " : "", slaves, NULL);
	g_autoptr(GError) barred = NULL;

	if (error_is(probe->error, ERR_CANCELLED))
		health_say(checkup, HEALTH_BROKEN,
			   "%s: no answer from %s within %d s; check or restart the model server",
			   subject, probe->backend.url ? probe->backend.url : "this machine",
			   seconds);
	else if (probe->error)
		health_say(checkup, HEALTH_BROKEN, "%s: %s", subject, probe->error->message);
	else if (!models_check_site(checkup->config, &probe->target, &barred))
		health_say(checkup, HEALTH_BROKEN, "%s: %s", subject, barred->message);
	else
		report_target(checkup, subject, probe);
	strv_foreach(line, probe->advice)
		health_say(checkup, HEALTH_NOTE, "%s: writes %.1f tokens a second; %s", subject,
			   probe->profile.generation_rate, *line);
}

/* A slave type keeps a barred backend only when it has no other. */
static void report_barred(const Checkup *checkup, const BackendConfig *backend)
{
	const Config *config = checkup->config;
	bool needed = false;

	for (guint i = 0; i < config->slaves->len; i++)
		needed |= may_use(config, config->slaves->pdata[i], backend);
	health_say(checkup, needed ? HEALTH_BROKEN : HEALTH_NOTE,
		   "backend %s: remote, so local_only bars it%s", backend->name,
		   needed ? "; give each slave type a local one" : "");
}

void health_check_backends(const Checkup *checkup, Store *jobs, int seconds)
{
	g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(probe_free);
	const Config *config = checkup->config;

	for (guint i = 0; i < config->backends->len; i++) {
		const BackendConfig *backend = config->backends->pdata[i];

		if (!health_covers(checkup, backend->name))
			continue;
		if (config->local_only && !config_backend_is_local(backend))
			report_barred(checkup, backend);
		else
			plan_backend(probes, config, backend);
	}
	if (!config->backends->len)
		plan_backend(probes, config, &(BackendConfig){ .name = "local" });
	run_probes(probes, jobs, seconds);
	for (guint i = 0; i < probes->len; i++)
		report_probe(checkup, probes->pdata[i], seconds);
}

static void check_folder(const Checkup *checkup, const char *kind, const char *folder,
			 bool writable)
{
	g_autofree char *inside = g_build_filename(folder, ".", NULL);
	g_autofree char *shown = path_abbreviate(folder), *room = NULL;
	struct statvfs disk;

	if (access(inside, R_OK) < 0 || statvfs(inside, &disk) < 0) {
		health_say(checkup, HEALTH_BROKEN,
			   "%s %s: %s; create the folder, or correct its path", kind, shown,
			   g_strerror(errno));
	} else if (!writable) {
		health_say(checkup, HEALTH_OK, "%s %s", kind, shown);
	} else if (access(inside, W_OK) < 0) {
		health_say(checkup, HEALTH_NOTE,
			   "%s %s: not writable; change its permissions, or list it in read_roots",
			   kind, shown);
	} else {
		room = g_format_size((guint64)disk.f_bavail * disk.f_frsize);
		health_say(checkup, HEALTH_OK, "%s %s: %s free", kind, shown, room);
	}
}

void health_check_folders(const Checkup *checkup, const char *kind, Strings folders, bool writable)
{
	strv_foreach(folder, folders)
		check_folder(checkup, kind, *folder, writable);
}

static void check_sandbox(const Checkup *checkup)
{
	g_autoptr(GError) error = NULL;

	if (!command_probe(checkup->config, &error))
		health_say(checkup, HEALTH_BROKEN, "command sandbox: %s", error->message);
	else if (guard_is_available())
		health_say(checkup, HEALTH_OK, "command sandbox: works");
	else
		health_say(
			checkup, HEALTH_NOTE,
			"command sandbox: works, but this system allows no guard; a protected name "
			"that you create while a caged 'shell' runs is quarantined");
}

static bool want_secrets(void *names, const char *key, const Field *field, const void *member)
{
	g_auto(GStrv) named = schema_secret_names(field, member);

	strv_foreach(name, named)
		strv_add(names, *name);
	return true;
}

static void check_secrets(const Checkup *checkup)
{
	const Config *config = checkup->config;
	g_auto(GStrv) names = NULL;

	record_walk(&config_record, config, "", want_secrets, &names);
	strv_foreach(name, names) {
		g_autoptr(GError) error = NULL;

		if (!config_secret(config, *name, &error))
			health_say(checkup, HEALTH_BROKEN, "%s", error->message);
	}
}

static void check_web(const Checkup *checkup)
{
	const WebConfig *web = &checkup->config->web;
	const char *service = search_service(checkup->config);

	if (service)
		health_say(checkup, HEALTH_OK, "web_search: set to use %s", service);
	else
		health_say(checkup, HEALTH_NOTE,
			   "web_search: off; set web.searxng_url to a SearXNG instance, or set "
			   "web.brave_key_secret to \"BRAVE_KEY\" and run 'geselle secret set "
			   "BRAVE_KEY' with a Brave Search API key");
	strv_foreach(entry, web->allow_hosts) {
		g_autoptr(GUri) host = url_parse_host(*entry, NULL);

		if (!host)
			health_say(checkup, HEALTH_BROKEN,
				   "web.allow_hosts: entry %d names no host; write it like "
				   "\"wiki.lan\" or \"10.0.0.5:8080\"",
				   (int)(entry - (Strings)web->allow_hosts) + 1);
	}
}

static void report_upstream(const Checkup *checkup, const UpstreamHealth *upstream, bool tried)
{
	const char *name = upstream->name;
	guint tools = upstream->counts[ITEM_TOOL];

	if (!health_covers(checkup, name))
		return;
	if (upstream->problem)
		health_say(checkup,
			   g_str_equal(upstream->state, "off") ? HEALTH_NOTE : HEALTH_BROKEN,
			   "upstream %s: %s", name, upstream->problem);
	else if (tried && g_str_equal(upstream->state, "starting"))
		health_say(checkup, HEALTH_BROKEN,
			   "upstream %s: no answer from %s yet; if it is slow to start, ask again, "
			   "else check that it speaks MCP",
			   name, upstream->target);
	else
		health_say(checkup, HEALTH_OK, "upstream %s: %s, %u tool%s", name, upstream->state,
			   tools, text_plural(tools));
	strv_foreach(note, tried ? upstream->notes : NULL)
		health_say(checkup, HEALTH_NOTE, "upstream %s: %s", name, *note);
}

void health_check_upstreams(const Checkup *checkup, Upstreams *pool, bool connect)
{
	g_autoptr(GPtrArray) rows = NULL;

	if (connect) {
		upstreams_refresh(pool);
		upstreams_await(pool, NULL);
	}
	rows = upstreams_health(pool);
	for (guint i = 0; i < rows->len; i++)
		report_upstream(checkup, rows->pdata[i], connect);
}

static void check_modules(const Checkup *checkup)
{
	g_autoptr(GPtrArray) files = modules_read(checkup->config->path, NULL);

	for (guint i = 0; i < files->len; i++) {
		const ModuleFile *file = files->pdata[i];
		g_auto(GStrv) faults = modules_list_faults(checkup->config, file);

		if (file->problem)
			health_say(checkup, HEALTH_BROKEN, "module %s: %s", file->name,
				   file->problem);
		else if (!faults)
			health_say(checkup, HEALTH_OK, "module %s", file->name);
		strv_foreach(fault, faults)
			health_say(checkup, HEALTH_NOTE, "module %s: %s", file->name, *fault);
	}
}

void health_check_features(const Checkup *checkup)
{
	Strings wiki = (Strings)checkup->config->wiki.dirs;

	check_sandbox(checkup);
	check_secrets(checkup);
	check_modules(checkup);
	health_check_folders(checkup, "wiki", wiki, false);
	if (strv_is_empty(wiki))
		health_say(checkup, HEALTH_NOTE,
			   "wiki: off; list folders of Markdown in wiki.dirs");
	check_web(checkup);
}

static void count_fault(void *faults, Health health, const char *line)
{
	*(int *)faults += health == HEALTH_BROKEN;
}

int health_count_feature_faults(const Config *config)
{
	int faults = 0;

	health_check_features(&(Checkup){ config, count_fault, &faults });
	return faults;
}
