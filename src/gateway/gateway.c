#include "gateway/gateway.h"

#include <sys/stat.h>

#include "base/log.h"
#include "config/secrets.h"
#include "gateway/services.h"
#include "jobs/queue.h"
#include "tools/catalog.h"

/* The kernel dates files by a clock that may tick only this often. */
#define FILE_CLOCK_MICROSECONDS 10000

/* What tells one state of a file from the next. All zero when it is absent. */
typedef struct {
	gint64 inode, size, changed;
} Stamp;

typedef struct {
	Stamp config, secrets;
} Stamps;

struct Gateway {
	char *config_path, *secrets_path;
	GStrv roots;
	Services services;

	GMutex lock;
	Stamps stamps;
	Config *config;
	Toolbox *toolbox;
	GHashTable *endpoints; /* by name and user, for peers on TCP */
};

static Stamp stamp_file(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return (Stamp){ 0 };
	return (Stamp){ status.st_ino, status.st_size,
			status.st_ctim.tv_sec * G_TIME_SPAN_SECOND +
				status.st_ctim.tv_nsec / 1000 };
}

static Stamps stamp_files(const Gateway *gateway)
{
	return (Stamps){ stamp_file(gateway->config_path), stamp_file(gateway->secrets_path) };
}

static bool is_current(const Gateway *gateway, Stamps stamps)
{
	return memcmp(&stamps, &gateway->stamps, sizeof(stamps)) == 0;
}

/* A second change within one tick would leave the stamp as it is, so let that tick pass. */
static Stamps stamp_settled_files(const Gateway *gateway)
{
	Stamps stamps = stamp_files(gateway);
	gint64 age = g_get_real_time() - MAX(stamps.config.changed, stamps.secrets.changed);

	if (age >= 0 && age < FILE_CLOCK_MICROSECONDS) {
		g_usleep(FILE_CLOCK_MICROSECONDS);
		stamps = stamp_files(gateway);
	}
	return stamps;
}

static bool load(Gateway *gateway, GError **error)
{
	g_autoptr(Config) config = NULL;
	Toolbox *toolbox;

	gateway->stamps = stamp_settled_files(gateway);
	config = config_load(gateway->config_path, error);
	if (!config)
		return false;
	/* The directory in use would no longer be closed to the file tools. */
	if (gateway->config && !g_str_equal(config->state_dir, gateway->config->state_dir))
		return error_set(error, ERR_CONFLICT, "%s: a new 'state_dir' takes a restart",
				 config->path);
	toolbox = toolbox_new(config, catalog_modules(), error);
	if (!toolbox)
		return false;
	g_hash_table_remove_all(gateway->endpoints);
	g_clear_pointer(&gateway->toolbox, toolbox_unref);
	g_clear_pointer(&gateway->config, config_unref);
	gateway->toolbox = toolbox;
	gateway->config = g_steal_pointer(&config);
	log_set_masker(gateway->config->masker);
	services_configure(&gateway->services, gateway->config);
	events_publish(gateway->services.events, &(Event){ .kind = EVENT_CONFIG });
	return true;
}

static bool reload_now(void *data, GString *report, GError **error)
{
	Gateway *gateway = data;
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gateway->lock);

	if (!load(gateway, error))
		return false;
	g_string_append_printf(report, "reloaded %s", gateway->config_path);
	return true;
}

Gateway *gateway_new(const char *config_path, Strings roots, GError **error)
{
	g_autoptr(Gateway) gateway = g_new0(Gateway, 1);

	g_mutex_init(&gateway->lock);
	gateway->services =
		(Services){ .events = events_new(), .reload = reload_now, .gateway = gateway };
	gateway->config_path = config_locate(config_path);
	gateway->secrets_path = secrets_locate(gateway->config_path);
	gateway->roots = g_strdupv((GStrv)roots);
	gateway->endpoints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)endpoint_unref);
	return load(gateway, error) ? g_steal_pointer(&gateway) : NULL;
}

bool gateway_start(Gateway *gateway, GError **error)
{
	g_auto(GStrv) tools = toolbox_select(gateway->toolbox, STRINGS("*"), FOR_TERMINAL);

	log_line("geselle " GESELLE_VERSION ": %u tools from %u modules", g_strv_length(tools),
		 toolbox_count_modules(gateway->toolbox));
	return services_open(&gateway->services, gateway->config, gateway->toolbox, error);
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
	g_clear_pointer(&gateway->toolbox, toolbox_unref);
	g_clear_pointer(&gateway->config, config_unref);
	g_strfreev(gateway->roots);
	g_free(gateway->secrets_path);
	g_free(gateway->config_path);
	g_mutex_clear(&gateway->lock);
	g_free(gateway);
}

static void reload(Gateway *gateway)
{
	g_autoptr(GError) error = NULL;

	if (load(gateway, &error))
		log_line("reloaded %s", gateway->config_path);
	else
		log_line("keeping the configuration in force: %s", error->message);
}

Config *gateway_config(Gateway *gateway)
{
	Stamps stamps = stamp_files(gateway);
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gateway->lock);

	/* The second look is for when another thread has just reloaded. */
	if (!is_current(gateway, stamps) && !is_current(gateway, stamp_files(gateway)))
		reload(gateway);
	return config_ref(gateway->config);
}

Endpoint *gateway_endpoint(Gateway *gateway, const char *name, const char *user, GError **error)
{
	g_autofree char *key = g_strconcat(name, "\n", user, NULL);
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gateway->lock);
	Endpoint *endpoint = g_hash_table_lookup(gateway->endpoints, key);
	const Peer peer = { .user = user, .roots = (Strings)gateway->roots };

	if (!endpoint) {
		endpoint = endpoint_new(gateway->config, gateway->toolbox, &gateway->services, name,
					&peer, error);
		if (!endpoint)
			return NULL;
		g_hash_table_insert(gateway->endpoints, g_steal_pointer(&key), endpoint);
	}
	return endpoint_ref(endpoint);
}

Endpoint *gateway_endpoint_for(Gateway *gateway, const char *name, const char *directory,
			       Strings env, GError **error)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gateway->lock);
	const Peer peer = {
		.proven = true, .directory = directory, .env = env, .roots = (Strings)gateway->roots
	};

	return endpoint_new(gateway->config, gateway->toolbox, &gateway->services, name, &peer,
			    error);
}
