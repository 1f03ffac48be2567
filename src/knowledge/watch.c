#include "knowledge/watch.h"

#include <dirent.h>
#include <linux/magic.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

#include "base/fd.h"

#define FILE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE)
#define ALL_EVENTS (FILE_EVENTS | IN_DELETE_SELF | IN_MOVE_SELF | IN_ONLYDIR | IN_DONT_FOLLOW)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

struct Watch {
	int fd;
	bool complete;
	GHashTable *folders; /* watch descriptor to path */
	GStrv tops;	     /* as given */
	guint64 identity;    /* of those */
};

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
	g_strfreev(watch->tops);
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
static bool is_shared(DIR *folder)
{
	static const guint32 types[] = {
		NFS_SUPER_MAGIC, V9FS_MAGIC, AFS_SUPER_MAGIC, 0xff534d42 /* CIFS */,
		0xfe534d42 /* SMB2 */, 0x65735546 /* FUSE */, 0x00c36400 /* Ceph */,
		0x786f4256 /* VirtualBox */,
	};
	struct statfs system = { 0 };

	fstatfs(dirfd(folder), &system);
	for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
		if ((guint32)system.f_type == types[i])
			return true;
	}
	return false;
}

/* Returns false if changes beneath `path` could go unseen. */
static bool add_tree(Watch *watch, const Cage *cage, const char *path)
{
	g_autoptr(DIR) folder = NULL;
	int descriptor;

	if (cage_judge(cage, path) == ACCESS_NONE)
		return true;
	descriptor = inotify_add_watch(watch->fd, path, ALL_EVENTS);
	if (descriptor < 0)
		return errno == ENOTDIR || errno == EACCES;
	g_hash_table_insert(watch->folders, GINT_TO_POINTER(descriptor), g_strdup(path));
	folder = opendir(path);
	if (!folder || is_shared(folder))
		return false;
	for (struct dirent *item; (item = readdir(folder));) {
		g_autofree char *child = NULL;

		if ((item->d_type != DT_DIR && item->d_type != DT_UNKNOWN) ||
		    item->d_name[0] == '.' || g_str_equal(item->d_name, "node_modules"))
			continue;
		child = g_build_filename(path, item->d_name, NULL);
		if (!add_tree(watch, cage, child))
			return false;
	}
	return true;
}

static void drop_unless_renewed(void *descriptor, void *path, void *data)
{
	Watch *watch = data;

	if (!g_hash_table_contains(watch->folders, descriptor))
		inotify_rm_watch(watch->fd, GPOINTER_TO_INT(descriptor));
}

void watch_arm(Watch *watch, const Cage *cage, Strings folders)
{
	g_autoptr(GHashTable) earlier = watch->folders;

	watch->folders = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_strfreev(watch->tops);
	watch->tops = g_strdupv((GStrv)folders);
	watch->identity = identify(folders);
	watch->complete = true;
	strv_foreach(folder, folders)
		watch->complete = watch->complete && add_tree(watch, cage, *folder);
	g_hash_table_foreach(earlier, drop_unless_renewed, watch);
	/* Half a watch is of no use, and other programs need their share of the limit. */
	if (!watch->complete)
		fd_close(&watch->fd);
}

/* Returns false if the event is about more than one file. */
static bool note(const Watch *watch, const struct inotify_event *event, GHashTable *touched)
{
	const char *folder = g_hash_table_lookup(watch->folders, GINT_TO_POINTER(event->wd));

	if (!folder)
		return !(event->mask & IN_Q_OVERFLOW);
	if (!event->len || g_str_equal(event->name, ".gitignore"))
		return false;
	if (event->name[0] == '.')
		return true;
	g_hash_table_add(touched, g_build_filename(folder, event->name, NULL));
	return !(event->mask & IN_ISDIR);
}

GHashTable *watch_drain(Watch *watch)
{
	g_autoptr(GHashTable) touched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	alignas(struct inotify_event) char buffer[8192];
	bool known = watch->complete && identify((Strings)watch->tops) == watch->identity;

	for (gssize length; (length = read(watch->fd, buffer, sizeof buffer)) > 0;) {
		const struct inotify_event *event;

		for (gssize at = 0; known && at < length; at += sizeof *event + event->len) {
			event = (const void *)(buffer + at);
			known = note(watch, event, touched);
		}
	}
	return known ? g_steal_pointer(&touched) : NULL;
}
