#include "gateway/config_watch.h"

#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "config/disk/layers.h"
#include "config/disk/logins.h"
#include "config/disk/secrets.h"
#include "modules/modules.h"

#define EVENTS                                                                                     \
	(IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF |           \
	 IN_MOVE_SELF)

/* An editor empties a file, or moves it away, a moment before it writes the new one. */
#define SAVE_MICROSECONDS 10000
#define MAX_LOOKS 10

/* Nothing this large is read by anyone. */
#define MAX_BYTES (16 << 20)

struct ConfigWatch {
	int events; /* -1 when the user's inotify instances are used up; then it is always stirred
		     */
	char *config, *secrets;
};

ConfigWatch *config_watch_new(const char *config_path)
{
	ConfigWatch *config_watch = g_new(ConfigWatch, 1);

	*config_watch = (ConfigWatch){
		.events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
		.config = g_strdup(config_path),
		.secrets = secrets_locate(config_path),
	};
	return config_watch;
}

void config_watch_free(ConfigWatch *config_watch)
{
	fd_close(&config_watch->events);
	g_free(config_watch->config);
	g_free(config_watch->secrets);
	g_free(config_watch);
}

bool config_watch_has_events(const ConfigWatch *config_watch)
{
	int queued;

	return ioctl(config_watch->events, FIONREAD, &queued) < 0 || queued > 0;
}

/* What is absent is watched for in the nearest folder above it. */
static void watch(const ConfigWatch *config_watch, const char *path)
{
	g_autofree char *parent = NULL;

	if (inotify_add_watch(config_watch->events, path, EVENTS) >= 0 || errno != ENOENT)
		return;
	parent = g_path_get_dirname(path);
	watch(config_watch, parent);
}

/* The file itself is watched too, since it may be a link to another folder. */
static void digest_file(const ConfigWatch *config_watch, const char *path, GChecksum *sum)
{
	g_autofree char *text = NULL;
	struct stat status;
	gsize length;

	watch(config_watch, path);
	if (stat(path, &status) < 0)
		return;
	g_checksum_update(sum, (const guchar *)path, strlen(path) + 1);
	g_checksum_update(sum, (const guchar *)&status.st_mode, sizeof status.st_mode);
	if (S_ISREG(status.st_mode) && status.st_size <= MAX_BYTES &&
	    g_file_get_contents(path, &text, &length, NULL))
		g_checksum_update(sum, (const guchar *)text, length);
}

static void digest_folder(const ConfigWatch *config_watch, const char *name, GChecksum *sum)
{
	g_autofree char *folder = layers_locate_folder(config_watch->config, name);
	g_auto(GStrv) files = NULL;

	watch(config_watch, folder);
	files = modules_list_files(config_watch->config, name);
	strv_foreach(file, files)
		digest_file(config_watch, *file, sum);
}

static ConfigDigests digest_files(const ConfigWatch *config_watch)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree char *folder = g_path_get_dirname(config_watch->config);
	ConfigDigests digests;
	char events[4096];

	while (read(config_watch->events, events, sizeof events) > 0)
		continue;
	watch(config_watch, folder);
	digest_file(config_watch, config_watch->config, sum);
	digest_file(config_watch, config_watch->secrets, sum);
	digest_folder(config_watch, "projects", sum);
	digest_folder(config_watch, LOGINS_FOLDER, sum);
	g_checksum_get_digest(sum, digests.settings, &(gsize){ sizeof digests.settings });
	g_checksum_reset(sum);
	digest_folder(config_watch, FAMILY_MODULES, sum);
	g_checksum_get_digest(sum, digests.modules, &(gsize){ sizeof digests.modules });
	return digests;
}

ConfigDigests config_watch_poll(ConfigWatch *config_watch, const ConfigDigests *before)
{
	ConfigDigests now = digest_files(config_watch), last = before ? *before : now;

	for (int looks = 1; looks < MAX_LOOKS && memcmp(&now, &last, sizeof now) != 0; looks++) {
		last = now;
		g_usleep(SAVE_MICROSECONDS);
		now = digest_files(config_watch);
	}
	return now;
}
