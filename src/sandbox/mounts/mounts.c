#include "sandbox/mounts/mounts.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/fd.h"

/* Bubblewrap takes 9,000 arguments, and its time grows with the square of the mounts. */
#define MAX_MOUNTS 2000

typedef struct {
	MountKind kind;
	char *path, *source;
	char *work;	 /* of an overlay, whose upper folder is `source` */
	GBytes *content; /* of a file that has no source */
	bool printed;
} Mount;

struct Mounts {
	char *empty, *tmpfs_size;
	GTree *tree;	     /* path to Mount; a folder sorts before what it holds */
	GTree *pins;	     /* a set of paths in the opposite order */
	GPtrArray *contents; /* of the printed mounts that have one */
};

static void mount_free(void *data)
{
	Mount *mount = data;

	g_free(mount->path);
	g_free(mount->source);
	g_free(mount->work);
	g_bytes_unref(mount->content);
	g_free(mount);
}

static int compare_paths(const void *a, const void *b, void *reversed)
{
	return reversed ? strcmp(b, a) : strcmp(a, b);
}

Mounts *mounts_new(const char *empty, gint64 tmpfs_bytes)
{
	Mounts *mounts = g_new0(Mounts, 1);

	mounts->empty = g_strdup(empty);
	mounts->tmpfs_size = tmpfs_bytes ? g_strdup_printf("%" G_GINT64_FORMAT, tmpfs_bytes) : NULL;
	mounts->tree = g_tree_new_full(compare_paths, NULL, NULL, mount_free);
	mounts->pins = g_tree_new_full(compare_paths, mounts, g_free, NULL);
	mounts->contents = g_ptr_array_new();
	return mounts;
}

void mounts_free(Mounts *mounts)
{
	g_tree_unref(mounts->tree);
	g_tree_unref(mounts->pins);
	g_ptr_array_unref(mounts->contents);
	g_free(mounts->empty);
	g_free(mounts->tmpfs_size);
	g_free(mounts);
}

/* NULL if another mount on `path` wins. */
static Mount *add(Mounts *mounts, MountKind kind, const char *path, const char *source)
{
	Mount *mount = g_tree_lookup(mounts->tree, path);

	if (mount && mount->kind >= kind)
		return NULL;
	mount = g_new(Mount, 1);
	*mount = (Mount){ .kind = kind, .path = g_strdup(path), .source = g_strdup(source) };
	g_tree_replace(mounts->tree, mount->path, mount);
	return mount;
}

void mounts_add(Mounts *mounts, MountKind kind, const char *path, const char *source)
{
	add(mounts, kind, path, source);
}

void mounts_unhide(Mounts *mounts, const char *path)
{
	const Mount *mount = g_tree_lookup(mounts->tree, path);

	if (mount && mount->kind == MOUNT_HIDDEN)
		g_tree_remove(mounts->tree, path);
}

void mounts_add_file(Mounts *mounts, MountKind kind, const char *path, GBytes *content)
{
	Mount *mount = add(mounts, kind, path, NULL);

	if (mount)
		mount->content = g_bytes_ref(content);
}

void mounts_add_text(Mounts *mounts, const char *path, const char *text)
{
	g_autoptr(GBytes) content = g_bytes_new(text, strlen(text));

	mounts_add_file(mounts, MOUNT_SHOWN, path, content);
}

const GPtrArray *mounts_contents(const Mounts *mounts)
{
	return mounts->contents;
}

void mounts_replace(Mounts *mounts, const char *root, const char *source, const char *work)
{
	Mount *mount = g_tree_lookup(mounts->tree, root);

	text_set(&mount->source, source);
	text_set(&mount->work, work);
}

bool mounts_cover(const Mounts *mounts, const char *path)
{
	const Mount *mount = g_tree_lookup(mounts->tree, path);

	return mount && mount->kind > MOUNT_WRITE;
}

void mounts_pin(Mounts *mounts, const char *folder)
{
	g_autofree char *path = g_strdup(folder);

	for (char *slash; path[0] && (slash = strrchr(path, '/')); *slash = '\0')
		g_tree_insert(mounts->pins, g_strdup(path), NULL);
}

bool mounts_is_pinned(const Mounts *mounts, const char *folder)
{
	for (GTreeNode *at = g_tree_node_first(mounts->pins); at; at = g_tree_node_next(at)) {
		if (g_ascii_strcasecmp(g_tree_node_key(at), folder) == 0)
			return true;
	}
	return false;
}

void mounts_append_words(GString *args, Strings words)
{
	strv_foreach(word, words)
		g_string_append_len(args, *word, strlen(*word) + 1);
}

/* The mount that `path` lies in; with `printed`, among those alone. */
static const Mount *find_outer(const Mounts *mounts, const char *path, bool printed)
{
	g_autofree char *above = g_strdup(path);

	for (char *slash; (slash = strrchr(above, '/'));) {
		const Mount *mount;

		*slash = '\0';
		mount = g_tree_lookup(mounts->tree, above);
		if (mount && (mount->printed || !printed))
			return mount;
	}
	return NULL;
}

bool mounts_show(const Mounts *mounts, const char *path)
{
	g_autofree char *inside = g_strconcat(path, "/", NULL);
	const Mount *outer = find_outer(mounts, inside, true);
	GTreeNode *next = g_tree_lower_bound(mounts->tree, inside);

	/* The folders above a mount are made for it. */
	return (outer && (outer->kind != MOUNT_SCRATCH || g_str_equal(outer->path, path))) ||
	       (next && g_str_has_prefix(g_tree_node_key(next), inside));
}

bool mounts_read(const Mounts *mounts, const char *path)
{
	g_autofree char *inside = g_strconcat(path, "/", NULL);
	const Mount *outer = find_outer(mounts, inside, false);

	return outer && outer->kind == MOUNT_READ;
}

GStrv mounts_list_hidden(const Mounts *mounts)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

	for (GTreeNode *at = g_tree_node_first(mounts->tree); at; at = g_tree_node_next(at)) {
		if (((const Mount *)g_tree_node_value(at))->kind == MOUNT_HIDDEN)
			g_strv_builder_add(paths, g_tree_node_key(at));
	}
	return g_strv_builder_end(paths);
}

/* Within the user's files a mount needs something to cover, or bubblewrap would create it. */
static bool is_needed(const Mount *mount, const Mount *outer)
{
	if (!outer || outer->kind == MOUNT_SCRATCH || mount->kind == MOUNT_SHOWN)
		return mount->kind != MOUNT_HIDDEN;
	if (outer->kind == MOUNT_LINK || outer->kind == MOUNT_HIDDEN || mount->kind == MOUNT_LINK)
		return false;
	if (mount->kind == MOUNT_SCRATCH && outer->kind == MOUNT_WRITE)
		return false;
	return mount->kind != outer->kind && g_file_test(mount->path, G_FILE_TEST_EXISTS);
}

/*
 * A folder cannot be renamed while anything is mounted on it, even out of sight. So the pins go
 * beneath a second mount of the root, where they do not split it: rename() and link() would fail
 * between visible mounts.
 */
static guint print_pins(const Mounts *mounts, const Mount *root, GString *args)
{
	guint count = 0;

	for (GTreeNode *at = g_tree_node_first(mounts->pins); at; at = g_tree_node_next(at)) {
		const char *pin = g_tree_node_key(at);

		if (find_outer(mounts, pin, false) != root || g_tree_lookup(mounts->tree, pin) ||
		    !g_file_test(pin, G_FILE_TEST_IS_DIR))
			continue;
		if (count++ == 0)
			mounts_append_words(
				args, STRINGS("--bind", root->source ?: root->path, root->path));
		mounts_append_words(args, STRINGS("--tmpfs", pin));
	}
	return count;
}

static void print_mount(const Mounts *mounts, const Mount *mount, GString *args)
{
	const char *path = mount->path, *source = mount->source ? mount->source : path;

	switch (mount->kind) {
	case MOUNT_LINK:
		mounts_append_words(args, STRINGS("--symlink", source, path));
		break;
	case MOUNT_SCRATCH:
		mounts_append_words(args, mounts->tmpfs_size ? STRINGS("--size", mounts->tmpfs_size)
							     : NULL);
		mounts_append_words(args, STRINGS("--tmpfs", path));
		break;
	case MOUNT_WRITE:
		mounts_append_words(args, mount->work ? STRINGS("--overlay-src", path, "--overlay",
								source, mount->work, path)
						      : STRINGS("--bind", source, path));
		break;
	case MOUNT_READ:
	case MOUNT_SHOWN:
		mounts_append_words(args, STRINGS("--ro-bind", source, path));
		break;
	case MOUNT_HIDDEN:
		mounts_append_words(args, g_file_test(path, G_FILE_TEST_IS_DIR)
						  ? STRINGS("--tmpfs", path)
						  : STRINGS("--ro-bind", mounts->empty, path));
		break;
	}
}

/* Where nothing has to be covered, a copy will do. Each mount makes all later ones slower. */
static void print_content(Mounts *mounts, const Mount *mount, const Mount *outer, GString *args)
{
	g_autofree char *fd = g_strdup_printf("%u", FD_CONTENTS + mounts->contents->len);
	const char *option = !outer || outer->kind == MOUNT_SCRATCH ? "--file" : "--ro-bind-data";

	g_ptr_array_add(mounts->contents, mount->content);
	mounts_append_words(args, STRINGS("--perms", "0444", option, fd, mount->path));
}

/* Last, since what is shown within a hidden folder needs its mount point made. */
static void seal_hidden(const Mounts *mounts, GString *args)
{
	for (GTreeNode *at = g_tree_node_first(mounts->tree); at; at = g_tree_node_next(at)) {
		const Mount *mount = g_tree_node_value(at);

		if (mount->printed && mount->kind == MOUNT_HIDDEN &&
		    g_file_test(mount->path, G_FILE_TEST_IS_DIR))
			mounts_append_words(args, STRINGS("--remount-ro", mount->path));
	}
}

static void pin_parents(Mounts *mounts)
{
	for (GTreeNode *at = g_tree_node_first(mounts->tree); at; at = g_tree_node_next(at)) {
		const Mount *mount = g_tree_node_value(at);
		g_autofree char *parent = g_path_get_dirname(mount->path);

		if (mount->kind >= MOUNT_WRITE)
			mounts_pin(mounts, parent);
	}
}

bool mounts_print(Mounts *mounts, GString *args, GError **error)
{
	guint count = 0;

	g_ptr_array_set_size(mounts->contents, 0);
	pin_parents(mounts);
	for (GTreeNode *at = g_tree_node_first(mounts->tree); at; at = g_tree_node_next(at)) {
		Mount *mount = g_tree_node_value(at);
		const Mount *outer = find_outer(mounts, mount->path, true);

		/* A root within a root is mounted all the same: it has its own pins. */
		mount->printed = is_needed(mount, outer) ||
				 (mount->kind == MOUNT_WRITE && outer->kind == MOUNT_WRITE);
		if (!mount->printed)
			continue;
		/* An overlay renames no folder of the tree beneath it. */
		if (mount->kind == MOUNT_WRITE && !mount->work)
			count += print_pins(mounts, mount, args);
		if (mount->content)
			print_content(mounts, mount, outer, args);
		else
			print_mount(mounts, mount, args);
		if (++count > MAX_MOUNTS)
			return error_set(
				error, ERR_LIMIT,
				"the roots hold too many protected paths for the sandbox "
				"(over %d with their folders, the last being '%s'); grant "
				"a smaller root, or name harmless ones in 'files.readable'",
				MAX_MOUNTS, mount->path);
	}
	seal_hidden(mounts, args);
	return true;
}

GStrv mounts_list(const Mounts *mounts, MountKind kind)
{
	GStrv paths = NULL;

	for (GTreeNode *at = g_tree_node_first(mounts->tree); at; at = g_tree_node_next(at)) {
		const Mount *mount = g_tree_node_value(at);

		if (mount->printed && mount->kind == kind)
			strv_add(&paths, mount->path);
	}
	return paths;
}

static bool inspect(const char *root, const char *path, struct statx *status)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS,
	};
	auto_fd int top = open(root, O_PATH | O_CLOEXEC);
	auto_fd int fd = (int)syscall(SYS_openat2, top, path, &how, sizeof how);

	return fd >= 0 && statx(fd, "", AT_EMPTY_PATH, STATX_INO, status) == 0;
}

static bool is_in_place(const Mount *mount, const char *root)
{
	struct statx inside, outside;

	if (!inspect(root, mount->path, &inside) ||
	    (inside.stx_attributes_mask & ~inside.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return false;
	if (mount->work)
		return inspect("/", mount->path, &outside);
	return mount->kind == MOUNT_HIDDEN ||
	       (inspect("/", mount->path, &outside) && inside.stx_ino == outside.stx_ino &&
		inside.stx_dev_major == outside.stx_dev_major &&
		inside.stx_dev_minor == outside.stx_dev_minor);
}

bool mounts_verify(const Mounts *mounts, pid_t pid, GError **error)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);

	for (GTreeNode *at = g_tree_node_first(mounts->tree); at; at = g_tree_node_next(at)) {
		const Mount *mount = g_tree_node_value(at);

		if (mount->printed && mount->kind >= MOUNT_WRITE && !mount->content &&
		    (!mount->source || mount->work) && !is_in_place(mount, root))
			return error_set(
				error, ERR_CONFLICT,
				"'%s' changed while the sandbox was built, so nothing ran; "
				"try again",
				mount->path);
	}
	return true;
}
