/* Turns the cage's list of protected paths into mounts for what exists right now. */
#include "sandbox/mounts/survey.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cage/inside.h"
#include "sandbox/mounts/inventory.h"
#include "sandbox/mounts/walk.h"

#define MAX_LINK_HOPS 40
#define MAX_POINTER_BYTES 4096

/* Past this many, files with a hard link elsewhere are covered by their folders. */
#define MAX_SHARED_MOUNTS 128

/* A file with several names. */
typedef struct {
	dev_t device;
	ino_t inode;
	nlink_t links, found, writable; /* its names: all, those in the roots, the writable ones */
	bool hidden;			/* under one of its names */
	bool trusted;			/* not to be a secret that lies outside the roots */
	GSList *paths;
} Shared;

typedef struct {
	Mounts *mounts;
	const Cage *cage;
	GHashTable *known;
	GHashTable *shared; /* a set of Shared */
	GPtrArray *hidden;  /* paths */
	GPtrArray *inventories;
	Inventory *inventory; /* of the root at hand; may be NULL */
	uid_t user;
	gid_t group;
} Survey;

static guint shared_hash(const void *shared)
{
	return (guint)((const Shared *)shared)->inode;
}

static gboolean shared_equal(const void *a, const void *b)
{
	const Shared *one = a, *other = b;

	return one->inode == other->inode && one->device == other->device;
}

static void shared_free(void *shared)
{
	g_slist_free_full(((Shared *)shared)->paths, g_free);
	g_free(shared);
}

static Shared *find_shared(const Survey *survey, const struct stat *status)
{
	return g_hash_table_lookup(survey->shared,
				   &(Shared){ .device = status->st_dev, .inode = status->st_ino });
}

static void know(Survey *survey, const char *path, const char *what, const char *target)
{
	g_hash_table_insert(survey->known, g_strdup(path), g_strconcat(what, target, NULL));
}

static void cover(Survey *survey, const char *path, Access access)
{
	mounts_add(survey->mounts, access == ACCESS_NONE ? MOUNT_HIDDEN : MOUNT_READ, path, NULL);
	know(survey, path, KNOWN_MOUNTED, NULL);
	if (access == ACCESS_NONE)
		g_ptr_array_add(survey->hidden, g_strdup(path));
}

/*
 * Like realpath(), but keeps the way as it is: its folders are pinned, and since nothing can be
 * mounted on a link or an absent name, these are left to the guard.
 */
static char *trace(Survey *survey, const char *folder, const char *way, int *hops)
{
	g_auto(GStrv) names = g_strsplit(way, "/", -1);
	g_autofree char *at = g_strdup(way[0] == '/' ? "/" : folder);

	for (guint i = 0; at && names[i]; i++) {
		g_autofree char *from = g_steal_pointer(&at);
		g_autofree char *next = g_canonicalize_filename(names[i], from);
		g_autofree char *target = g_file_read_link(next, NULL);
		bool exists = target || g_file_test(next, G_FILE_TEST_EXISTS);

		mounts_pin(survey->mounts, from);
		if ((target || !exists) && cage_judge(survey->cage, from) == ACCESS_WRITE)
			know(survey, next, target ? KNOWN_LINK : KNOWN_ABSENT, target);
		if (target && ++*hops <= MAX_LINK_HOPS)
			at = trace(survey, from, target, hops);
		else if (exists && !target)
			at = g_steal_pointer(&next);
	}
	return g_steal_pointer(&at);
}

static bool visit(void *data, const SandboxEntry *entry);
static void follow_pointer(Survey *survey, const char *file, const char *lead);

/* What a protected name leads to is protected as well. */
static void follow(Survey *survey, const char *from, const char *way, Access access)
{
	g_autofree char *folder = g_path_get_dirname(from);
	g_autofree char *end = trace(survey, folder, way, &(int){ 0 });
	g_autofree char *common = end ? g_build_filename(end, "commondir", NULL) : NULL;

	if (!end || path_is_within(from, end) || cage_judge(survey->cage, end) <= access ||
	    (access == ACCESS_READ && g_hash_table_contains(survey->known, end)))
		return;
	cover(survey, end, access);
	if (access == ACCESS_NONE)
		return;
	sandbox_walk(survey->cage, end, access, visit, survey);
	follow_pointer(survey, end, "gitdir: ");
	follow_pointer(survey, common, "");
}

/* Git's files that name a folder: `.git` in a work tree or submodule, and `commondir`. */
static void follow_pointer(Survey *survey, const char *file, const char *lead)
{
	g_autofree char *text = NULL;
	struct stat status;

	if (lstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_size <= MAX_POINTER_BYTES && g_file_get_contents(file, &text, NULL, NULL) &&
	    g_str_has_prefix(text, lead))
		follow(survey, file, g_strchomp(text + strlen(lead)), ACCESS_READ);
}

/* Local clones share their objects, and environments and programs are linked from stores. */
static bool is_linked_by_tools(const Survey *survey, const SandboxEntry *entry,
			       const struct stat *status)
{
	Strings environments = STRINGS("*/.venv/*", "*/venv/*", "*/.pixi/*", "*/.conda/*");

	if (entry->access == ACCESS_READ &&
	    (strstr(entry->path, "/objects/") || status->st_mode & S_IXUSR))
		return true;
	return policy_trusts_links(survey->cage, entry->path, status) ||
	       (status->st_mode & S_IROTH && strv_matches(environments, entry->path));
}

static void count_name(Survey *survey, const SandboxEntry *entry, const struct stat *status)
{
	Shared *shared = find_shared(survey, status);

	if (!shared) {
		shared = g_new(Shared, 1);
		*shared = (Shared){ status->st_dev, status->st_ino, .links = status->st_nlink };
		g_hash_table_add(survey->shared, shared);
	}
	shared->trusted |= is_linked_by_tools(survey, entry, status);
	shared->found++;
	shared->writable += entry->access == ACCESS_WRITE;
	shared->paths = g_slist_prepend(shared->paths, g_strdup(entry->path));
}

/* Commands have no capabilities, so root may write no more than others. */
static bool is_foreign(const Survey *survey, const struct stat *status)
{
	if (status->st_uid == survey->user)
		return status->st_gid != survey->group;
	return !S_ISLNK(status->st_mode) &&
	       (status->st_mode & S_IWOTH ||
		(status->st_mode & S_IWGRP && group_member(status->st_gid)));
}

static void note_unusual(void *data, const char *path, const struct stat *status)
{
	Survey *survey = data;

	if (status->st_nlink > 1)
		count_name(survey, &(SandboxEntry){ .path = path, .access = ACCESS_WRITE }, status);
	survey->inventory->foreign |= is_foreign(survey, status);
}

static void measure(Survey *survey, const SandboxEntry *entry, Access access)
{
	bool listed = survey->inventory && entry->outer == ACCESS_WRITE;
	bool counted = entry->type == DT_REG && access != ACCESS_NONE;
	struct stat status;

	/* These are nearly all, and asking about them takes half of a survey's time. */
	if (listed && counted && access == ACCESS_WRITE) {
		inventory_add(survey->inventory, entry->path, NULL);
		return;
	}
	if ((!listed && !counted) ||
	    fstatat(entry->folder, entry->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	if (counted && status.st_nlink > 1)
		count_name(survey, entry, &status);
	if (!listed)
		return;
	inventory_add(survey->inventory, entry->path, &status);
	survey->inventory->foreign |= access == ACCESS_WRITE && is_foreign(survey, &status);
}

static void cover_repository(Survey *survey, const char *head)
{
	g_autofree char *folder = g_path_get_dirname(head);

	cover(survey, folder, ACCESS_READ);
}

/* Git's configuration may keep the hooks anywhere in the work tree. */
static void follow_hooks(Survey *survey, const char *git)
{
	g_autofree char *top = g_path_get_dirname(git);
	g_auto(GStrv) stand_ins = cage_stand_ins(survey->cage, top);

	strv_foreach(path, stand_ins)
		follow(survey, git, *path, ACCESS_READ);
}

/* A dead one stays uncovered, so that the program that left it can replace it. */
static bool is_live_socket(const SandboxEntry *entry)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	auto_fd int file = -1;
	auto_fd int probe = -1;

	if (entry->type != DT_SOCK)
		return false;
	file = openat(entry->folder, entry->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	/* A live stream socket turns a datagram away for its type, and notices nothing. */
	g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
	return connect(probe, (struct sockaddr *)&address, sizeof address) == 0 ||
	       errno != ECONNREFUSED;
}

/* What cannot be listed cannot be judged. */
static bool is_opaque(const SandboxEntry *entry)
{
	return entry->type == DT_DIR && faccessat(entry->folder, entry->name, R_OK | X_OK, 0) < 0;
}

static bool visit(void *data, const SandboxEntry *entry)
{
	Survey *survey = data;
	Access access = is_live_socket(entry) || is_opaque(entry) ? ACCESS_NONE : entry->access;

	measure(survey, entry, access);
	if (entry->outer == ACCESS_WRITE && g_str_equal(entry->name, ".git"))
		follow_hooks(survey, entry->path);
	if (entry->type == DT_LNK) {
		if (access == ACCESS_NONE ||
		    (access == ACCESS_READ &&
		     path_is_within_any(entry->path, cage_roots(survey->cage))))
			follow(survey, entry->path, entry->name, access);
		return false;
	}
	if (access < entry->outer)
		cover(survey, entry->path, access);
	if (access < entry->outer && sandbox_is_git_head(entry))
		cover_repository(survey, entry->path);
	if (entry->type != DT_REG || access == ACCESS_NONE)
		return access != ACCESS_NONE;
	if (g_str_equal(entry->name, ".git"))
		follow_pointer(survey, entry->path, "gitdir: ");
	return false;
}

static bool mark_hidden(void *survey, const SandboxEntry *entry)
{
	struct stat status;
	Shared *shared = fstatat(entry->folder, entry->name, &status, AT_SYMLINK_NOFOLLOW) == 0
				 ? find_shared(survey, &status)
				 : NULL;

	if (shared)
		shared->hidden = true;
	return true;
}

/* The set of `paths`, each cut to `depth` names. */
static GHashTable *cut_paths(const GPtrArray *paths, int depth)
{
	GHashTable *cut = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i], *end = path;

		for (int names = 0; names < depth && *end; names++)
			end = strchrnul(end + 1, '/');
		g_hash_table_add(cut, g_strndup(path, end - path));
	}
	return cut;
}

/* Package managers link thousands of files from their stores; then whole folders are covered. */
static void cover_coarsely(Survey *survey, const GPtrArray *paths, Access access)
{
	g_autoptr(GHashTable) chosen = cut_paths(paths, 1);
	const char *path;

	for (int depth = 2; depth < 128; depth++) {
		g_autoptr(GHashTable) finer = cut_paths(paths, depth);

		if (g_hash_table_size(finer) > MAX_SHARED_MOUNTS)
			break;
		g_hash_table_unref(chosen);
		chosen = g_steal_pointer(&finer);
	}
	/* The real folder would hide a job's changes, and no write in a workspace reaches it. */
	table_foreach(path, path, chosen) {
		if (access == ACCESS_NONE || !cage_shows_beneath(survey->cage, path))
			cover(survey, path, access);
	}
}

/* A write would reach its other names. In a workspace none does, so packages can be replaced. */
static bool needs_keeping(const Survey *survey, const Shared *shared)
{
	bool is_installed = shared->trusted && shared->writable == shared->found;

	return shared->writable > 0 && shared->writable < shared->links &&
	       !(is_installed && survey->inventories);
}

/* A file is only as open as the most protected of its names, those outside the roots included. */
static void cover_hard_links(Survey *survey)
{
	g_autoptr(GPtrArray) read_only = g_ptr_array_new();
	g_autoptr(GPtrArray) foreign = g_ptr_array_new();
	GHashTableIter iter;
	Shared *shared;

	for (guint i = 0; i < survey->hidden->len; i++) {
		const char *path = survey->hidden->pdata[i];

		mark_hidden(survey, &(SandboxEntry){ .folder = AT_FDCWD, .name = path });
		sandbox_walk(survey->cage, path, ACCESS_NONE, mark_hidden, survey);
	}
	g_hash_table_iter_init(&iter, survey->shared);
	while (g_hash_table_iter_next(&iter, (void **)&shared, NULL)) {
		for (GSList *name = shared->paths; name; name = name->next) {
			if (shared->hidden)
				cover(survey, name->data, ACCESS_NONE);
			else if (shared->found < shared->links && !shared->trusted)
				g_ptr_array_add(foreign, name->data);
			else if (needs_keeping(survey, shared))
				g_ptr_array_add(read_only, name->data);
		}
	}
	cover_coarsely(survey, foreign, ACCESS_NONE);
	cover_coarsely(survey, read_only, ACCESS_READ);
}

static void survey_root(Survey *survey, const char *root)
{
	Access access = cage_judge(survey->cage, root);

	if (access == ACCESS_NONE || !g_file_test(root, G_FILE_TEST_EXISTS)) {
		cover(survey, root, ACCESS_NONE);
		return;
	}
	mounts_add(survey->mounts, access == ACCESS_WRITE ? MOUNT_WRITE : MOUNT_READ, root, NULL);
	survey->inventory =
		survey->inventories && access == ACCESS_WRITE ? inventory_new(root) : NULL;
	if (survey->inventory)
		g_ptr_array_add(survey->inventories, survey->inventory);
	sandbox_walk(survey->cage, root, access, visit, survey);
	if (survey->inventory)
		inventory_measure(survey->inventory, note_unusual, survey);
}

/* Last, since any root may lead to a mount in any other. */
static void mark_covered(const Mounts *mounts, Inventory *inventory)
{
	const char *cover = NULL;

	inventory_foreach(item, inventory) {
		if (!cover || !path_is_within(item->path, cover))
			cover = mounts_cover(mounts, item->path) ? item->path : NULL;
		item->covered = cover;
	}
}

GHashTable *survey_roots(Mounts *mounts, const Config *config, const Cage *cage,
			 GPtrArray *inventories)
{
	g_autoptr(GHashTable) shared =
		g_hash_table_new_full(shared_hash, shared_equal, shared_free, NULL);
	g_autoptr(GPtrArray) hidden = g_ptr_array_new_with_free_func(g_free);
	Survey survey = { .mounts = mounts,
			  .cage = cage,
			  .shared = shared,
			  .hidden = hidden,
			  .inventories = inventories,
			  .user = geteuid(),
			  .group = getegid() };

	survey.known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	strv_foreach(root, cage_roots(cage))
		survey_root(&survey, *root);
	strv_foreach(root, cage_read_roots(cage)) {
		if (!strv_has(cage_roots(cage), *root))
			survey_root(&survey, *root);
	}
	strv_foreach(closed, config->closed) {
		g_autofree char *end = trace(&survey, "/", *closed, &(int){ 0 });

		if (end)
			cover(&survey, end, ACCESS_NONE);
	}
	if (g_hash_table_size(shared) > 0)
		cover_hard_links(&survey);
	for (guint i = inventories ? inventories->len : 0; i-- > 0;) {
		Inventory *inventory = inventories->pdata[i];

		if (mounts_cover(mounts, inventory->root))
			g_ptr_array_remove_index(inventories, i);
		else
			mark_covered(mounts, inventory);
	}
	return survey.known;
}
