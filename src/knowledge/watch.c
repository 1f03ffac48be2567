#include "knowledge/watch.h"

#include <linux/magic.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

#include "base/fd.h"

#define FILE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE)
#define ALL_EVENTS (FILE_EVENTS | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR | IN_DONT_FOLLOW)

#define MAX_DEPTH 100

struct Watch {
	int fd;
	bool complete;
	GHashTable *folders; /* watch descriptor to path */
	guint64 identity;    /* of the topmost ones */
};

typedef struct {
	Watch *watch;
	const Cage *cage;
	CageVisit visit;
	void *data;
} Walk;

Watch *watch_new(void)
{
	Watch *watch = g_new0(Watch, 1);

	watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	watch->folders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return watch;
}

void watch_free(Watch *watch)
{
	fd_close(&watch->fd);
	g_hash_table_unref(watch->folders);
	g_free(watch);
}

/* No event tells that a parent was renamed or mounted over, so each drain compares this. */
static guint64 identify(Strings folders)
{
	guint64 identity = 0;

	strv_foreach(folder, folders) {
		struct stat status = { 0 };

		stat(*folder, &status);
		identity = (identity * 31 + status.st_dev) * 1000003 + status.st_ino;
	}
	return identity;
}

/* Network shares, FUSE, and the Windows drives of WSL2 report only this kernel's own changes. */
static bool is_shared(const char *folder)
{
	static const guint32 types[] = {
		NFS_SUPER_MAGIC,       V9FS_MAGIC,
		AFS_SUPER_MAGIC,       0xff534d42 /* CIFS */,
		0xfe534d42 /* SMB2 */, 0x65735546 /* FUSE */,
		0x00c36400 /* Ceph */, 0x786f4256 /* VirtualBox */,
	};
	struct statfs system = { 0 };

	statfs(folder, &system);
	for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
		if ((guint32)system.f_type == types[i])
			return true;
	}
	return false;
}

static void add_folder(Watch *watch, const char *path)
{
	int descriptor = inotify_add_watch(watch->fd, path, ALL_EVENTS);

	/* Its parent reports when a folder that is gone or closed to us changes. */
	if (descriptor < 0 && (errno == ENOENT || errno == EACCES))
		return;
	if (descriptor >= 0 && !is_shared(path))
		g_hash_table_insert(watch->folders, GINT_TO_POINTER(descriptor), g_strdup(path));
	else /* Half a watch is of no use, and other programs need their share of the limit. */
		fd_close(&watch->fd);
}

/* Watches before it lists, so that no change falls in between. */
static bool walk_folder(const Walk *walk, const char *path, int depth)
{
	g_autoptr(GArray) items = NULL;
	bool going = true;

	add_folder(walk->watch, path);
	items = cage_list(walk->cage, path, NULL);
	for (guint i = 0; going && items && i < items->len; i++) {
		const CageEntry *item = &g_array_index(items, CageEntry, i);
		g_autofree char *child = g_build_filename(path, item->name, NULL);

		if (item->access == ACCESS_NONE || item->name[0] == '.' ||
		    g_str_equal(item->name, "node_modules"))
			continue;
		if (S_ISREG(item->status.st_mode))
			going = walk->visit(walk->data, child, &item->status);
		else if (S_ISDIR(item->status.st_mode) && depth < MAX_DEPTH)
			going = walk_folder(walk, child, depth + 1);
	}
	return going;
}

static void drop_unless_renewed(void *descriptor, void *path, void *data)
{
	Watch *watch = data;

	if (!g_hash_table_contains(watch->folders, descriptor))
		inotify_rm_watch(watch->fd, GPOINTER_TO_INT(descriptor));
}

void watch_walk(Watch *watch, const Cage *cage, Strings folders, CageVisit visit, void *data)
{
	const Walk walk = { watch, cage, visit, data };
	g_autoptr(GHashTable) earlier = watch->folders;

	watch->folders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	watch->identity = identify(folders);
	watch->complete = true;
	strv_foreach(folder, folders)
		watch->complete = watch->complete && walk_folder(&walk, *folder, 0);
	g_hash_table_foreach(earlier, drop_unless_renewed, watch);
	watch->complete &= watch->fd >= 0;
}

/* Returns false if the event is about more than one file. */
static bool note(const Watch *watch, const struct inotify_event *event, GHashTable *touched)
{
	const char *folder = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));

	if (!folder)
		return !(event->mask & IN_Q_OVERFLOW);
	if (!event->len)
		return false;
	if (event->name[0] == '.')
		return true;
	g_hash_table_add(touched, g_build_filename(folder, event->name, NULL));
	return !(event->mask & IN_ISDIR);
}

GHashTable *watch_drain(Watch *watch, Strings folders)
{
	g_autoptr(GHashTable) touched =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	alignas(struct inotify_event) char buffer[8192];
	bool known = watch->complete && identify(folders) == watch->identity;

	for (gssize length; (length = read(watch->fd, buffer, sizeof buffer)) > 0;) {
		const struct inotify_event *event;

		for (gssize at = 0; known && at < length; at += sizeof *event + event->len) {
			event = (const void *)(buffer + at);
			known = note(watch, event, touched);
		}
	}
	return known ? g_steal_pointer(&touched) : NULL;
}
