#include "cage/write/batch.h"

#include "cage/write/prune.h"
#include "cage/write/rename.h"
#include "cage/write/replace.h"

/* With more steps, one sync of the file system costs less than one of each file. */
#define MAX_SINGLE_SYNCS 16
#define LINK_MODE (S_IFLNK | ACCESSPERMS)

typedef enum {
	STEP_NEEDLESS, /* the file is as it should be, and not by this batch */
	STEP_PENDING,
	STEP_SWAPPED,
} StepState;

typedef struct {
	CageBatchStep is;
	char *folder;
	char *draft_folder; /* the nearest that exists both before and after the batch */
	char *draft;
	StepState state;
	struct stat old; /* the file that was replaced, and its hard links; known at the finish */
	GStrv links;
} Step;

struct CageBatch {
	const Cage *cage;
	Step *steps; /* deletions first, which make room for folders and for files */
	guint count;
	GHashTable *folder_modes;
	GHashTable *listed; /* for standin_check_among(); emptied before each pass over the steps */
};

/* ---- Looking at one name ---- */

void cage_item_clear(CageItem *item)
{
	g_bytes_unref(item->bytes);
	*item = (CageItem){ 0 };
}

static GBytes *read_link(int fd)
{
	char target[PATH_MAX];
	gssize length = readlinkat(fd, "", target, sizeof target);

	return length < 0 ? NULL : g_bytes_new_take(g_strndup(target, length), length);
}

static bool is_absent(void)
{
	return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

/* Sets errno. */
static bool read_item(const Cage *cage, FolderName place, CageItem *item, struct stat *status)
{
	auto_fd int fd = disk_open(place.folder, place.name, O_PATH | O_NOFOLLOW);

	if (fd < 0 || fstat(fd, status) != 0)
		return is_absent();
	item->mode = S_ISLNK(status->st_mode) ? LINK_MODE : (int)status->st_mode;
	if (S_ISLNK(item->mode))
		return (item->bytes = read_link(fd));
	if (!S_ISREG(item->mode))
		return true;
	fd_close(&fd);
	fd = disk_open(place.folder, place.name, O_PEEK);
	if (fd < 0 || fstat(fd, status) != 0)
		return false;
	item->mode = status->st_mode & ALLPERMS;
	return (item->bytes = disk_read(fd, status, cage->config->limits.file_bytes));
}

bool cage_inspect(const Cage *cage, const char *path, CageItem *item, GError **error)
{
	const char *name = cage_shorten(cage, path);
	struct stat status = { 0 };

	if (!policy_require(cage, path, path, ACCESS_WRITE, error))
		return false;
	if (!read_item(cage, (FolderName){ AT_FDCWD, path }, item, &status))
		return error_set_errno(error, "cannot read '%s'", name);
	if (item->mode && !item->bytes && !S_ISDIR(item->mode))
		return error_set(error, ERR_CONFLICT, "'%s' is a pipe or a device; move it away",
				 name);
	return !item->bytes || status.st_nlink <= 1 || policy_trusts_links(cage, path, &status) ||
	       links_check_writable(cage, path, &status, error);
}

int cage_mode(const char *path)
{
	auto_fd int fd = disk_open(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
	struct stat status;

	return fd >= 0 && fstat(fd, &status) == 0 ? (int)status.st_mode : 0;
}

static bool has_content(const CageItem *item, const char *hash, int mode)
{
	g_autofree char *actual =
		item->bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, item->bytes) : NULL;

	return g_strcmp0(actual, hash) == 0 && S_ISLNK(item->mode) == S_ISLNK(mode);
}

static bool is_old(const CageItem *item, const Step *step)
{
	return has_content(item, step->is.old_hash, step->is.old_mode) &&
	       (!item->bytes || item->mode == step->is.old_mode);
}

/* Not every file system keeps the mode that it is given, so that counts only where nothing else
 * does. */
static bool is_new(const CageItem *item, const Step *step)
{
	return has_content(item, step->is.new_hash, step->is.new_mode) &&
	       (g_strcmp0(step->is.old_hash, step->is.new_hash) != 0 ||
		item->mode != step->is.old_mode);
}

static bool holds(const CageBatch *batch, FolderName place, const Step *step,
		  bool (*test)(const CageItem *, const Step *))
{
	g_auto(CageItem) item = { 0 };
	struct stat status;

	return read_item(batch->cage, place, &item, &status) && test(&item, step);
}

/* ---- The steps ---- */

/* A step's two names. A folder that cannot be opened is -1, with which every call fails. */
typedef struct {
	FolderName draft, file;
} Names;

static void names_clear(Names *names)
{
	fd_close(&names->draft.folder);
	fd_close(&names->file.folder);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Names, names_clear)

static Names open_names(const CageBatch *batch, const Step *step)
{
	return (Names){
		{ replace_open_folder(batch->cage, step->draft_folder, false), step->draft },
		{ replace_open_folder(batch->cage, step->folder, false),
		  strrchr(step->is.path, '/') + 1 },
	};
}

/* The folder above the topmost of `replaced` that holds `path`; or the path's own. */
static char *find_lasting_folder(const char *path, GHashTable *replaced)
{
	g_autofree char *above = g_strdup(path);
	char *folder = g_path_get_dirname(path);

	for (char *slash; (slash = strrchr(above, '/'));) {
		*slash = '\0';
		if (g_hash_table_contains(replaced, above))
			text_take(&folder, g_path_get_dirname(above));
	}
	return folder;
}

static void add_step(CageBatch *batch, const char *id, const CageBatchStep *is, GHashTable *written)
{
	batch->steps[batch->count] = (Step){
		*is,
		g_path_get_dirname(is->path),
		find_lasting_folder(is->made_folder ? is->made_folder : is->path, written),
		g_strdup_printf(".geselle-%s-%u.tmp", id, batch->count),
	};
	batch->count++;
}

CageBatch *cage_batch_new(const Cage *cage, const char *id, const CageBatchStep *steps, guint count)
{
	g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
	CageBatch *batch = g_new(CageBatch, 1);

	*batch = (CageBatch){ cage, g_new(Step, count), 0,
			      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
			      standin_new_listed() };
	for (guint i = 0; i < count; i++) {
		if (steps[i].new_hash)
			g_hash_table_add(written, (char *)steps[i].path);
	}
	for (int writes = 0; writes <= 1; writes++) {
		for (guint i = 0; i < count; i++) {
			if ((steps[i].new_hash != NULL) == writes)
				add_step(batch, id, &steps[i], written);
		}
	}
	g_mutex_lock(&replace_lock);
	return batch;
}

void cage_batch_free(CageBatch *batch)
{
	g_mutex_unlock(&replace_lock);
	for (guint i = 0; i < batch->count; i++) {
		g_free(batch->steps[i].folder);
		g_free(batch->steps[i].draft_folder);
		g_free(batch->steps[i].draft);
		g_strfreev(batch->steps[i].links);
	}
	g_hash_table_unref(batch->folder_modes);
	g_hash_table_unref(batch->listed);
	g_free(batch->steps);
	g_free(batch);
}

void cage_batch_add_folder(CageBatch *batch, const char *path, int mode)
{
	g_hash_table_insert(batch->folder_modes, g_strdup(path), GINT_TO_POINTER(mode));
}

static bool report_conflict(const CageBatch *batch, const Step *step, GError **error)
{
	return error_set(error, ERR_CONFLICT, "'%s' was changed meanwhile; try again",
			 cage_shorten(batch->cage, step->is.path));
}

/* Of a system call, by errno. */
static bool report_failure(const CageBatch *batch, const Step *step, GError **error)
{
	if (is_absent() || errno == EEXIST || errno == EBADF)
		return report_conflict(batch, step, error);
	return error_set_errno(error, "cannot write '%s'",
			       cage_shorten(batch->cage, step->is.path));
}

/* ---- Syncing ---- */

static bool syncs_singly(const CageBatch *batch)
{
	return batch->count <= MAX_SINGLE_SYNCS;
}

/* Syncs a folder, or its whole file system, unless `done` has that. */
static bool sync_folder(const CageBatch *batch, const char *folder, GHashTable *done)
{
	auto_fd int fd = replace_open_folder(batch->cage, folder, false);
	bool singly = syncs_singly(batch);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0 ||
	    !g_hash_table_add(done, singly ? g_strdup(folder)
					   : g_strdup_printf("%ju", (uintmax_t)status.st_dev)))
		return true;
	/* Some file systems cannot sync a folder. */
	return (singly ? fsync(fd) : syncfs(fd)) == 0 || errno == EINVAL;
}

static bool sync_steps(const CageBatch *batch, GError **error)
{
	g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (const Step *step = batch->steps; step < batch->steps + batch->count; step++) {
		if (!sync_folder(batch, step->draft_folder, done) ||
		    !sync_folder(batch, step->folder, done))
			return report_failure(batch, step, error);
	}
	return true;
}

/* ---- Staging ---- */

/* A link at `path`, now or afterwards, decides what the protected names that lead through it mean.
 */
static bool check_link(const Cage *cage, const char *path, GError **error)
{
	g_autofree char *folder = g_strdup(path), *real = canonical_path(path);

	/* A link back to the project does not lock all of it. */
	if (!real || (path_is_within(path, real) && !g_str_equal(path, real)))
		return true;
	for (char *slash; (slash = strrchr(folder, '/')) > folder;) {
		g_auto(GStrv) targets = NULL;

		*slash = '\0';
		if (cage_judge(cage, folder) == ACCESS_NONE)
			break;
		targets = cage_stand_ins(cage, folder);
		strv_foreach(target, targets) {
			if (path_is_within(*target, real))
				return error_set(error, ERR_DENIED, "'%s' " PROTECTED,
						 cage_shorten(cage, path));
		}
	}
	return true;
}

static bool check_allowed(const CageBatch *batch, const CageBatchStep *is, GError **error)
{
	return standin_check_among(batch->cage, batch->listed, is->path, error) &&
	       (!(S_ISLNK(is->old_mode) || S_ISLNK(is->new_mode)) ||
		check_link(batch->cage, is->path, error));
}

static bool write_draft(const CageBatch *batch, const Step *step, GBytes *bytes)
{
	bool at_root = strv_has(cage_roots(batch->cage), step->draft_folder);
	auto_fd int folder = replace_open_folder(batch->cage, step->draft_folder, at_root);
	auto_fd int old = -1;
	auto_fd int new = -1;

	if (folder < 0)
		return false;
	if (S_ISLNK(step->is.new_mode)) {
		g_autofree char *target =
			g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));

		return symlinkat(target, folder, step->draft) == 0;
	}
	if (step->is.old_hash)
		old = disk_open(AT_FDCWD, step->is.path, O_PEEK);
	new = openat(folder, step->draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
		     step->is.new_mode ? 0600 : 0666);
	return new >= 0 && replace_fill(new, old, bytes, step->is.new_mode) &&
	       (!syncs_singly(batch) || fsync(new) == 0);
}

static bool stage(CageBatch *batch, Step *step, CageBatchLoad load, const void *data,
		  GError **error)
{
	g_auto(CageItem) item = { 0 };
	g_autoptr(GBytes) bytes = NULL;

	if (!cage_inspect(batch->cage, step->is.path, &item, error) ||
	    !check_allowed(batch, &step->is, error))
		return false;
	if (!is_old(&item, step))
		return is_new(&item, step) || report_conflict(batch, step, error);
	step->state = STEP_PENDING;
	if (!step->is.new_hash)
		return true;
	bytes = load(data, step->is.new_hash, error);
	return bytes && (write_draft(batch, step, bytes) || report_failure(batch, step, error));
}

bool cage_batch_stage(CageBatch *batch, CageBatchLoad load, const void *data, GError **error)
{
	cage_batch_finish(batch, false);
	g_hash_table_remove_all(batch->listed);
	for (guint i = 0; i < batch->count; i++) {
		if (!stage(batch, &batch->steps[i], load, data, error))
			return false;
	}
	return sync_steps(batch, error);
}

/* False if the step must be staged again, since someone has cleared its draft away. */
static bool resume(const CageBatch *batch, Step *step)
{
	g_auto(Names) names = open_names(batch, step);
	bool swapped;

	rename_settle(names.draft, names.file);
	if (!step->is.new_hash)
		swapped = name_exists(names.draft);
	else if (name_exists(names.draft))
		swapped = !holds(batch, names.draft, step, is_new);
	else if (!step->is.old_hash &&
		 !holds(batch, (FolderName){ AT_FDCWD, step->is.path }, step, is_old))
		swapped = true;
	else
		return false;
	step->state = swapped ? STEP_SWAPPED : STEP_PENDING;
	return true;
}

bool cage_batch_resume(CageBatch *batch, CageBatchLoad load, const void *data, GError **error)
{
	bool staged = true;

	/* A revert needs the state of every step, also of those after one that fails. */
	for (Step *step = batch->steps; step < batch->steps + batch->count; step++) {
		if (!resume(batch, step) && staged)
			staged = stage(batch, step, load, data, error);
	}
	return staged && sync_steps(batch, error);
}

/* ---- Swapping ---- */

static bool make_folder(const CageBatch *batch, const char *path)
{
	int mode = GPOINTER_TO_INT(g_hash_table_lookup(batch->folder_modes, path));
	g_autofree char *above = g_path_get_dirname(path);
	const char *name = strrchr(path, '/') + 1;
	auto_fd int parent = -1;
	auto_fd int fd = replace_open_folder(batch->cage, path, false);

	if (fd >= 0 || errno != ENOENT || cage_judge(batch->cage, path) != ACCESS_WRITE)
		return fd >= 0;
	parent = make_folder(batch, above) ? replace_open_folder(batch->cage, above, false) : -1;
	if (parent < 0 || mkdirat(parent, name, mode ? mode & ACCESSPERMS : ACCESSPERMS) != 0)
		return false;
	fd = mode ? disk_open(parent, name, O_RDONLY | O_DIRECTORY) : -1;
	if (fd >= 0)
		fchmod(fd, mode);
	if (syncs_singly(batch))
		fsync(parent);
	return true;
}

/* Sets errno. */
static bool swap(const CageBatch *batch, Step *step)
{
	g_auto(Names) names = { { -1 }, { -1 } };
	bool done;

	if (step->is.made_folder && !make_folder(batch, step->folder))
		return false;
	names = open_names(batch, step);
	if (!step->is.new_hash && !name_exists(names.file)) {
		step->state = STEP_NEEDLESS;
		return true;
	}
	if (!step->is.new_hash)
		done = rename_to_free(names.file, names.draft);
	else if (step->is.old_hash || S_ISDIR(cage_mode(step->is.path)))
		done = rename_exchange(names.draft, names.file);
	else
		done = rename_to_free(names.draft, names.file);
	step->state = done ? STEP_SWAPPED : STEP_PENDING;
	return done;
}

/*
 * An editor may have saved between the last look and the swap, or since then through a file that it
 * had open. Either way its work is under the draft's name now. New files are judged again, as it
 * may take several of them to make a repository.
 */
static bool verify(const CageBatch *batch, const Step *step, GError **error)
{
	g_auto(Names) names = open_names(batch, step);

	if (step->is.old_hash)
		return holds(batch, names.draft, step, is_old) ||
		       report_conflict(batch, step, error);
	if (name_exists(names.draft) && !prune_is_bare(names.draft.folder, names.draft.name))
		return report_conflict(batch, step, error);
	return standin_check_among(batch->cage, batch->listed, step->is.path, error);
}

bool cage_batch_swap(CageBatch *batch, GError **error)
{
	Step *end = batch->steps + batch->count;

	for (Step *step = batch->steps; step < end; step++) {
		if (step->state == STEP_PENDING && !swap(batch, step))
			return report_failure(batch, step, error);
	}
	if (!sync_steps(batch, error))
		return false;
	g_hash_table_remove_all(batch->listed);
	for (Step *step = batch->steps; step < end; step++) {
		if (step->state == STEP_SWAPPED && !verify(batch, step, error))
			return false;
	}
	return true;
}

static bool swap_back(const CageBatch *batch, const Step *step)
{
	g_auto(Names) names = open_names(batch, step);

	if (!step->is.new_hash)
		return rename_to_free(names.draft, names.file);
	if (!holds(batch, names.file, step, is_new))
		return false;
	if (name_exists(names.draft))
		return rename_exchange(names.draft, names.file);
	return rename_to_free(names.file, names.draft) ||
	       unlinkat(names.file.folder, names.file.name, 0) == 0;
}

void cage_batch_revert(CageBatch *batch, GError **error)
{
	for (guint i = batch->count; i-- > 0;) {
		const Step *step = &batch->steps[i];

		if (step->state == STEP_SWAPPED && !swap_back(batch, step))
			g_prefix_error(error,
				       "'%s' was edited after its change and stays as it is; ",
				       cage_shorten(batch->cage, step->is.path));
		if (step->is.made_folder)
			cage_prune(batch->cage, step->is.path, step->is.made_folder);
	}
	sync_steps(batch, NULL);
}

/* After the swap, the draft is the old file. */
static void find_links(const CageBatch *batch, Step *step)
{
	g_autofree char *draft = g_build_filename(step->draft_folder, step->draft, NULL);

	if (step->is.new_hash && !S_ISLNK(step->is.new_mode) &&
	    view_stat(NULL, draft, &step->old) && S_ISREG(step->old.st_mode) &&
	    step->old.st_nlink > 1)
		step->links = links_find_writable(batch->cage, &step->old);
}

void cage_batch_finish(CageBatch *batch, bool swapped)
{
	Step *end = batch->steps + batch->count;
	GHashTableIter folders;
	void *path;

	for (Step *step = batch->steps; swapped && step < end; step++)
		find_links(batch, step);
	for (Step *step = batch->steps; step < end; step++) {
		auto_fd int folder = replace_open_folder(batch->cage, step->draft_folder, false);

		if (unlinkat(folder, step->draft, 0) != 0 && errno == EISDIR)
			prune_bare(folder, step->draft);
	}
	for (Step *step = batch->steps; step < end; step++)
		links_renew((Strings)step->links, &step->old, step->is.path);
	g_hash_table_iter_init(&folders, batch->folder_modes);
	while (swapped && g_hash_table_iter_next(&folders, &path, NULL))
		make_folder(batch, path);
}
