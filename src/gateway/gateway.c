#include "gateway/gateway.h"

#include "base/lock.h"
#include "base/log.h"
#include "gateway/addon_set.h"
#include "gateway/config_watch.h"
#include "gateway/services.h"
#include "jobs/queue.h"
#include "tools/catalog.h"
#include "tools/settings.h"

/* No event tells of a file on a network mount, or of a link that changed further up its path. */
#define TICKS_PER_LOOK 5

struct Gateway {
	char *config_path;
	GStrv roots;
	Services services;
	ConfigWatch *config_watch;
	AddonSet *addon_set;
	int catalogue_changed; /* atomic: an upstream's catalogue has changed */
	guint ticks;

	GMutex lock;
	ConfigDigests seen;
	Config *config;
	GError *fault; /* why the file is not the configuration in force */
	GPtrArray *modules;
	Toolbox *toolbox;
	GStrv remarks;	       /* the toolbox's */
	GHashTable *endpoints; /* by name and user, for peers on TCP */
	guint generation;      /* counts toolboxes */
};

static void complain(Gateway *gateway, const char *subject, const char *lead, const char *problem)
{
	g_autofree char *masked = mask_text(gateway->config->masker, problem);

	log_line("%s: %s", lead, problem);
	events_publish(gateway->services.events,
		       &(Event){ .kind = EVENT_ERROR, .subject = subject, .text = masked });
}

static void refresh_addons(Gateway *gateway)
{
	g_autoptr(Toolbox) before = gateway->toolbox;
	g_auto(GStrv) known = gateway->remarks;

	g_atomic_int_set(&gateway->catalogue_changed, false);
	addon_set_replace(gateway->addon_set, gateway->config, gateway->modules);
	gateway->toolbox =
		toolbox_extend(before, gateway->config, addon_set_source(gateway->addon_set));
	gateway->remarks = toolbox_remarks(gateway->toolbox);
	gateway->generation++;
	g_hash_table_remove_all(gateway->endpoints);
	strv_foreach(remark, gateway->remarks) {
		if (!strv_has((Strings)known, *remark))
			complain(gateway, "tools", "warning", *remark);
	}
}

static bool load_config(Gateway *gateway, GError **error)
{
	g_autoptr(Config) config = settings_load(gateway->config_path, error);

	if (!config || (gateway->config && !config_may_follow(config, gateway->config, error)))
		return false;
	g_clear_pointer(&gateway->config, config_unref);
	gateway->config = g_steal_pointer(&config);
	log_set_masker(gateway->config->masker);
	services_configure(&gateway->services, gateway->config);
	return true;
}

static bool reload_config(Gateway *gateway)
{
	g_clear_error(&gateway->fault);
	if (load_config(gateway, &gateway->fault))
		log_line("reloaded %s", gateway->config_path);
	else
		complain(gateway, "config", "keeping the configuration in force",
			 gateway->fault->message);
	return !gateway->fault;
}

static const char *describe_fate(const ModuleFile *file)
{
	return file->addon ? "broken module, kept as it last worked" : "broken module, left out";
}

static void load_modules(Gateway *gateway)
{
	g_autoptr(GPtrArray) before = gateway->modules;

	gateway->modules = modules_read(gateway->config_path, before);
	for (guint i = 0; i < gateway->modules->len; i++) {
		const ModuleFile *file = gateway->modules->pdata[i];
		const ModuleFile *was = before ? record_find(before, file->name) : NULL;

		if (file->problem && (!was || g_strcmp0(was->problem, file->problem) != 0))
			complain(gateway, file->name, describe_fate(file), file->problem);
	}
}

/* With `retry`, a refused configuration is tried again though it has not changed. */
static void look(Gateway *gateway, bool retry)
{
	ConfigDigests seen = config_watch_poll(gateway->config_watch, &gateway->seen);
	bool modules = memcmp(seen.modules, gateway->seen.modules, sizeof seen.modules) != 0;
	bool settings = memcmp(seen.settings, gateway->seen.settings, sizeof seen.settings) != 0;

	gateway->seen = seen;
	if (modules)
		load_modules(gateway);
	/* A new module may bring the tool that it was refused for naming. */
	settings = (settings || ((retry || modules) && gateway->fault)) && reload_config(gateway);
	if (settings || modules)
		refresh_addons(gateway);
	if (settings)
		events_publish(gateway->services.events, &(Event){ .kind = EVENT_CONFIG });
	if (modules)
		events_publish(gateway->services.events, &(Event){ .kind = EVENT_TOOLS });
}

/* Takes the lock. A thread that finds no event because another has just read it waits there. */
static GMutexLocker *lock_current(Gateway *gateway)
{
	bool stirred = config_watch_has_events(gateway->config_watch);
	GMutexLocker *locked = g_mutex_locker_new(&gateway->lock);

	if (stirred && config_watch_has_events(gateway->config_watch))
		look(gateway, false);
	if (g_atomic_int_get(&gateway->catalogue_changed))
		refresh_addons(gateway);
	return locked;
}

static void report_modules(const Gateway *gateway, GString *report)
{
	for (guint i = 0; i < gateway->modules->len; i++) {
		const ModuleFile *file = gateway->modules->pdata[i];
		const GArray *tools = file->addon ? file->addon->tools : NULL;
		g_auto(GStrv) faults = modules_list_faults(gateway->config, file);

		if (file->problem)
			g_string_append_printf(report, "\n%s: %s", describe_fate(file),
					       file->problem);
		if (tools)
			g_string_append_printf(report, "\nmodule %s:", file->name);
		for (guint j = 0; tools && j < tools->len; j++)
			g_string_append_printf(report, " %s", g_array_index(tools, Tool, j).name);
		strv_foreach(fault, faults)
			g_string_append_printf(report, "\nwarning: %s", *fault);
	}
	strv_foreach(remark, gateway->remarks)
		g_string_append_printf(report, "\nwarning: %s", *remark);
}

bool gateway_reload(Gateway *gateway, GString *report, GError **error)
{
	LOCK(gateway);

	look(gateway, true);
	if (gateway->fault) {
		g_propagate_error(error, g_error_copy(gateway->fault));
		return false;
	}
	if (report) {
		g_string_append_printf(report, "reloaded %s", gateway->config_path);
		report_modules(gateway, report);
	}
	return true;
}

static bool reload(void *gateway, GString *report, GError **error)
{
	return gateway_reload(gateway, report, error);
}

static void note_catalogue(void *data, const Event *event)
{
	Gateway *gateway = data;

	if (event->kind == EVENT_TOOLS)
		g_atomic_int_set(&gateway->catalogue_changed, true);
}

Gateway *gateway_new(const char *config_path, Strings roots, GError **error)
{
	g_autoptr(Gateway) gateway = g_new0(Gateway, 1);

	g_mutex_init(&gateway->lock);
	gateway->services = (Services){ .events = events_new(),
					.reload = reload,
					.gateway = gateway,
					.load_settings = settings_load,
					.change_settings = settings_change };
	gateway->config_path = config_locate(config_path);
	gateway->roots = g_strdupv((GStrv)roots);
	gateway->config_watch = config_watch_new(gateway->config_path);
	gateway->addon_set = addon_set_new(&gateway->services);
	gateway->endpoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)endpoint_unref);
	gateway->seen = config_watch_poll(gateway->config_watch, NULL);
	if (!load_config(gateway, error) ||
	    !(gateway->toolbox = toolbox_new(gateway->config, catalog_modules(), error)))
		return NULL;
	load_modules(gateway);
	refresh_addons(gateway);
	events_listen(gateway->services.events, note_catalogue, gateway);
	return g_steal_pointer(&gateway);
}

bool gateway_start(Gateway *gateway, GError **error)
{
	/* A job that resumes may reload, which must wait until all services are there. */
	g_autoptr(GMutexLocker) locked = lock_current(gateway);
	const Toolbox *toolbox = gateway->toolbox;
	g_auto(GStrv) tools = toolbox_select(toolbox, STRINGS("*"), FOR_TERMINAL);

	log_line("geselle " GESELLE_VERSION ": started with %u tools", g_strv_length(tools));
	if (!services_open(&gateway->services, gateway->config, toolbox, error))
		return false;
	g_atomic_int_set(&gateway->catalogue_changed, true);
	upstreams_note_roots(gateway->services.upstreams, (Strings)gateway->roots);
	return true;
}

const Services *gateway_services(Gateway *gateway)
{
	return &gateway->services;
}

bool gateway_is_idle(Gateway *gateway)
{
	return queue_is_idle(gateway->services.queue);
}

void gateway_stop(Gateway *gateway, bool finish_rounds)
{
	services_stop(&gateway->services, finish_rounds);
}

void gateway_free(Gateway *gateway)
{
	services_close(&gateway->services);
	events_free(gateway->services.events);
	g_hash_table_unref(gateway->endpoints);
	g_strfreev(gateway->remarks);
	g_clear_pointer(&gateway->toolbox, toolbox_unref);
	g_clear_pointer(&gateway->modules, g_ptr_array_unref);
	g_clear_error(&gateway->fault);
	g_clear_pointer(&gateway->config, config_unref);
	addon_set_free(gateway->addon_set);
	config_watch_free(gateway->config_watch);
	g_strfreev(gateway->roots);
	g_free(gateway->config_path);
	g_mutex_clear(&gateway->lock);
	g_free(gateway);
}

Config *gateway_config(Gateway *gateway)
{
	g_autoptr(GMutexLocker) locked = lock_current(gateway);

	return config_ref(gateway->config);
}

void gateway_tick(Gateway *gateway)
{
	g_autoptr(GMutexLocker) locked = lock_current(gateway);

	if (++gateway->ticks % TICKS_PER_LOOK == 0)
		look(gateway, false);
}

void gateway_await_upstreams(Gateway *gateway, GCancellable *cancel)
{
	upstreams_await(gateway->services.upstreams, cancel);
	/* Their event may still be on its way. */
	g_atomic_int_set(&gateway->catalogue_changed, true);
}

GPtrArray *gateway_modules(Gateway *gateway)
{
	g_autoptr(GMutexLocker) locked = lock_current(gateway);

	return g_ptr_array_ref(gateway->modules);
}

/* A peer without a directory works in the project of its only root. */
static Config *choose_project(const Config *config, const char *name, const Peer *peer)
{
	g_autoptr(Caller) caller = caller_new(config, name, peer, NULL);
	const char *start = caller ? cage_start(caller->cage, NULL) : NULL;

	return config_for_endpoint(config, name, start ? start : peer->directory);
}

static Endpoint *open_endpoint(Gateway *gateway, const char *name, const Peer *peer, GError **error)
{
	g_autoptr(Config) config = choose_project(gateway->config, name, peer);
	g_autoptr(Toolbox) toolbox = config == gateway->config
					     ? toolbox_ref(gateway->toolbox)
					     : toolbox_extend(gateway->toolbox, config,
							      addon_set_source(gateway->addon_set));
	Endpoint *endpoint = endpoint_new(config, toolbox, &gateway->services, name, peer, error);

	if (endpoint)
		endpoint->generation = gateway->generation;
	return endpoint;
}

static Endpoint *share_endpoint(Gateway *gateway, const char *name, const char *user,
				GError **error)
{
	g_autofree char *key = g_strconcat(name, "\n", user, NULL);
	Endpoint *endpoint = g_hash_table_lookup(gateway->endpoints, key);
	const Peer peer = { .user = user, .roots = (Strings)gateway->roots };

	if (!endpoint) {
		endpoint = open_endpoint(gateway, name, &peer, error);
		if (!endpoint)
			return NULL;
		g_hash_table_insert(gateway->endpoints, g_steal_pointer(&key), endpoint);
	}
	return endpoint_ref(endpoint);
}

Endpoint *gateway_endpoint(Gateway *gateway, const char *name, const char *user, GError **error)
{
	LOCK(gateway);

	return share_endpoint(gateway, name, user, error);
}

Endpoint *gateway_endpoint_for(Gateway *gateway, const char *name, const char *directory,
			       Strings env, GError **error)
{
	const Peer peer = {
		.proven = true, .directory = directory, .env = env, .roots = (Strings)gateway->roots
	};
	LOCK(gateway);

	return open_endpoint(gateway, name, &peer, error);
}

Endpoint *gateway_renew(Gateway *gateway, const Endpoint *endpoint, GError **error)
{
	g_autoptr(GMutexLocker) locked = lock_current(gateway);
	const char *name = endpoint->caller->endpoint;

	if (endpoint->generation == gateway->generation)
		return endpoint_ref(endpoint);
	return endpoint->peer.proven ? open_endpoint(gateway, name, &endpoint->peer, error)
				     : share_endpoint(gateway, name, endpoint->peer.user, error);
}
