#include "gateway/lookout.h"

#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "config/layers.h"
#include "config/secrets.h"
#include "modules/modules.h"

#define EVENTS                                                                                     \
	(IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF |           \
	 IN_MOVE_SELF)

/* An editor empties a file, or moves it away, a moment before it writes the new one. */
#define SAVE_MICROSECONDS 10000
#define MAX_LOOKS 10

/* Nothing this large is read by anyone. */
#define MAX_BYTES (16 << 20)

struct Lookout {
	int events; /* -1 when the user's inotify instances are used up; then it is always stirred
		     */
	char *config, *secrets;
};

Lookout *lookout_new(const char *config_path)
{
	Lookout *lookout = g_new(Lookout, 1);

	*lookout = (Lookout){
		.events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
		.config = g_strdup(config_path),
		.secrets = secrets_locate(config_path),
	};
	return lookout;
}

void lookout_free(Lookout *lookout)
{
	fd_close(&lookout->events);
	g_free(lookout->config);
	g_free(lookout->secrets);
	g_free(lookout);
}

bool lookout_is_stirred(const Lookout *lookout)
{
	int queued;

	return ioctl(lookout->events, FIONREAD, &queued) < 0 || queued > 0;
}

/* What is absent is watched for in the nearest folder above it. */
static void watch(const Lookout *lookout, const char *path)
{
	g_autofree char *parent = NULL;

	if (inotify_add_watch(lookout->events, path, EVENTS) >= 0 || errno != ENOENT)
		return;
	parent = g_path_get_dirname(path);
	watch(lookout, parent);
}

/* The file itself is watched too, since it may be a link to another folder. */
static void digest_file(const Lookout *lookout, const char *path, GChecksum *sum)
{
	g_autofree char *text = NULL;
	struct stat status;
	gsize length;

	watch(lookout, path);
	if (stat(path, &status) < 0)
		return;
	g_checksum_update(sum, (const guchar *)path, strlen(path) + 1);
	g_checksum_update(sum, (const guchar *)&status.st_mode, sizeof status.st_mode);
	if (S_ISREG(status.st_mode) && status.st_size <= MAX_BYTES &&
	    g_file_get_contents(path, &text, &length, NULL))
		g_checksum_update(sum, (const guchar *)text, length);
}

static void digest_folder(const Lookout *lookout, const char *name, GChecksum *sum)
{
	g_autofree char *folder = layers_locate_folder(lookout->config, name);
	g_auto(GStrv) files = NULL;

	watch(lookout, folder);
	files = modules_list_files(lookout->config, name);
	strv_foreach(file, files)
		digest_file(lookout, *file, sum);
}

static Sighting glance(const Lookout *lookout)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	g_autofree char *folder = g_path_get_dirname(lookout->config);
	Sighting sighting;
	char events[4096];

	while (read(lookout->events, events, sizeof events) > 0)
		continue;
	watch(lookout, folder);
	digest_file(lookout, lookout->config, sum);
	digest_file(lookout, lookout->secrets, sum);
	digest_folder(lookout, "projects", sum);
	g_checksum_get_digest(sum, sighting.settings, &(gsize){ sizeof sighting.settings });
	g_checksum_reset(sum);
	digest_folder(lookout, FAMILY_MODULES, sum);
	g_checksum_get_digest(sum, sighting.modules, &(gsize){ sizeof sighting.modules });
	return sighting;
}

Sighting lookout_look(Lookout *lookout, const Sighting *before)
{
	Sighting now = glance(lookout), last = before ? *before : now;

	for (int looks = 1; looks < MAX_LOOKS && memcmp(&now, &last, sizeof now) != 0; looks++) {
		last = now;
		g_usleep(SAVE_MICROSECONDS);
		now = glance(lookout);
	}
	return now;
}
