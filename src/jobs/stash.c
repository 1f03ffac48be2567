/*
 * Thousands of blobs would be slow to hash and to create, and nearly all are never needed. So the
 * files of a directory are appended to one pack, "KEY.PACK", and each take that finds a difference
 * writes a list, "KEY.PACK.LIST", whose name is the token. Only what changes becomes a blob.
 */
#include "jobs/stash.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/log.h"
#include "store/blobs.h"

#define KEY_LENGTH 16
#define ID_LENGTH 8
#define PACK_NAME_LENGTH (KEY_LENGTH + 1 + ID_LENGTH)
#define TOKEN_LENGTH (PACK_NAME_LENGTH + 1 + ID_LENGTH)
G_STATIC_ASSERT(TOKEN_LENGTH == STASH_TOKEN_LENGTH);

#define UNSAVED (-1)
#define WRITE_BYTES (1 << 20)
#define SLACK_BYTES (16 << 20) /* a pack starts afresh past this and twice its live content */
#define SYNCED_BLOBS 16
#define MAX_CREATED 200

typedef struct {
	gint64 inode, size, mtime, ctime;
} Stamp;

/* A list is a series of these, each followed by its path and a NUL. */
typedef struct {
	Stamp stamp;
	gint64 offset; /* in the pack, or UNSAVED */
	gint32 mode;
	gint32 racy; /* it could change again within the same tick, and keep its stamp */
} Row;

typedef struct {
	Row row;
	const char *path;
} Entry;

typedef struct {
	char *token;
	GBytes *list;
	GArray *entries;
	GStringChunk *paths;
	int pack;
	gint64 pack_size;
	GByteArray *pending; /* the end of the pack, not yet written */
} Stash;

static GMutex taking;

static Stash *stash_new(void)
{
	Stash *stash = g_new0(Stash, 1);

	stash->entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	stash->paths = g_string_chunk_new(65536);
	stash->pending = g_byte_array_new();
	stash->pack = -1;
	return stash;
}

static void stash_free(Stash *stash)
{
	g_free(stash->token);
	g_bytes_unref(stash->list);
	g_array_unref(stash->entries);
	g_string_chunk_free(stash->paths);
	g_byte_array_unref(stash->pending);
	fd_close(&stash->pack);
	g_free(stash);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stash, stash_free)

static Entry *entry_at(const Stash *stash, guint i)
{
	return &g_array_index(stash->entries, Entry, i);
}

/* The path of the file named by the first `length` bytes of `name`. */
static char *locate(const Config *config, const char *name, int length)
{
	return g_strdup_printf("%s/stash/%.*s", config->state_dir, length, name);
}

static bool open_pack(const Config *config, Stash *stash, int flags)
{
	g_autofree char *path = locate(config, stash->token, PACK_NAME_LENGTH);

	stash->pack = open(path, flags | O_CLOEXEC, 0600);
	stash->pack_size = stash->pack < 0 ? 0 : lseek(stash->pack, 0, SEEK_END);
	return stash->pack >= 0;
}

/* Empty, and without a list, when there is no such token. */
static Stash *load(const Config *config, const char *token)
{
	g_autofree char *path = locate(config, token ? token : "", TOKEN_LENGTH);
	Stash *stash = stash_new();
	gsize length;
	char *text;

	if (!token || strchr(token, '/') || !g_file_get_contents(path, &text, &length, NULL))
		return stash;
	stash->token = g_strdup(token);
	stash->list = g_bytes_new_take(text, length);
	open_pack(config, stash, O_RDONLY);
	for (gsize at = 0; at + sizeof(Row) < length;) {
		Entry entry = { .path = text + at + sizeof(Row) };

		memcpy(&entry.row, text + at, sizeof(Row));
		if (entry.row.offset + entry.row.stamp.size > stash->pack_size)
			entry.row.offset = UNSAVED;
		g_array_append_val(stash->entries, entry);
		at += sizeof(Row) + strlen(entry.path) + 1;
	}
	return stash;
}

static GBytes *read_saved(const Stash *stash, const Row *row)
{
	gsize size = row->stamp.size;
	g_autofree char *data = row->offset == UNSAVED ? NULL : g_malloc(size + 1);

	if (!data || pread(stash->pack, data, size, row->offset) != (gssize)size)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&data), size);
}

static gint64 nanoseconds(struct timespec time)
{
	return (gint64)((guint64)time.tv_sec * 1000000000 + time.tv_nsec);
}

static Stamp stamp_of(const struct stat *status)
{
	return (Stamp){ status->st_ino, status->st_size, nanoseconds(status->st_mtim),
			nanoseconds(status->st_ctim) };
}

static bool stamp_equal(Stamp a, Stamp b)
{
	return memcmp(&a, &b, sizeof a) == 0;
}

/* ---- Taking ---- */

/* How far a file's date may lag, in microseconds. Some file systems count in steps of two seconds.
 */
static gint64 tick_of(const struct stat *status)
{
	return status->st_ctim.tv_nsec ? G_USEC_PER_SEC / 50 : 2 * G_USEC_PER_SEC;
}

static bool note_file(void *data, const char *path, const struct stat *status)
{
	Stash *stash = data;
	Entry entry = {
		.path = g_string_chunk_insert(stash->paths, path),
		.row = { stamp_of(status), UNSAVED, status->st_mode & 07777 },
	};

	entry.row.racy = entry.row.stamp.ctime / 1000 + tick_of(status) >= g_get_real_time();
	g_array_append_val(stash->entries, entry);
	return true;
}

static gint64 live_bytes(const Stash *stash)
{
	gint64 sum = 0;

	for (guint i = 0; i < stash->entries->len; i++) {
		if (entry_at(stash, i)->row.offset != UNSAVED)
			sum += entry_at(stash, i)->row.stamp.size;
	}
	return sum;
}

static int smaller_first(const void *a, const void *b)
{
	gint64 one = (*(Entry *const *)a)->row.stamp.size;
	gint64 other = (*(Entry *const *)b)->row.stamp.size;

	return (one > other) - (one < other);
}

/* The entries that fit the limit. Small files go first: they are the handwritten ones. */
static GPtrArray *choose(const Config *config, const Stash *stash)
{
	GPtrArray *chosen = g_ptr_array_sized_new(stash->entries->len);
	gint64 room =
		MIN(config->sandbox.stash_bytes, config->storage.undo_megabytes * MEGABYTE / 2);
	guint count = 0;

	for (guint i = 0; i < stash->entries->len; i++)
		g_ptr_array_add(chosen, entry_at(stash, i));
	g_ptr_array_sort(chosen, smaller_first);
	while (count < chosen->len &&
	       (room -= ((Entry *)chosen->pdata[count])->row.stamp.size) >= 0)
		count++;
	g_ptr_array_set_size(chosen, count);
	return chosen;
}

static bool flush(Stash *stash)
{
	gint64 end = stash->pack_size - stash->pending->len;
	gssize written = 0;

	for (guint done = 0; written >= 0 && done < stash->pending->len; done += written)
		written = pwrite(stash->pack, stash->pending->data + done,
				 stash->pending->len - done, end + done);
	g_byte_array_set_size(stash->pending, 0);
	return written >= 0;
}

static bool is_unchanged(const Row *earlier, const Row *row)
{
	return earlier && earlier->offset != UNSAVED && !earlier->racy &&
	       stamp_equal(earlier->stamp, row->stamp);
}

/* `earlier` is the file's row in `old`, whose pack this is as well; it may be NULL. */
static bool save(Stash *stash, const Cage *cage, Entry *entry, const Stash *old, const Row *earlier)
{
	g_auto(CageFile) file = { 0 };
	g_autoptr(GBytes) saved = NULL;
	Row *row = &entry->row;

	if (is_unchanged(earlier, row)) {
		row->offset = earlier->offset;
		return true;
	}
	if (!cage_read(cage, entry->path, &file, NULL) || !file.bytes)
		return true;
	row->stamp.size = g_bytes_get_size(file.bytes);
	saved = old && earlier && earlier->stamp.size == row->stamp.size ? read_saved(old, earlier)
									 : NULL;
	if (saved && g_bytes_equal(saved, file.bytes)) {
		row->offset = earlier->offset;
		return true;
	}
	row->offset = stash->pack_size;
	stash->pack_size += row->stamp.size;
	g_byte_array_append(stash->pending, g_bytes_get_data(file.bytes, NULL), row->stamp.size);
	return stash->pending->len < WRITE_BYTES || flush(stash);
}

/* The rows of `old`, which may be NULL, by their paths. */
static GHashTable *index_rows(const Stash *old)
{
	GHashTable *rows = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; old && i < old->entries->len; i++)
		g_hash_table_insert(rows, (char *)entry_at(old, i)->path, &entry_at(old, i)->row);
	return rows;
}

static gint64 list_bytes(const Stash *stash)
{
	gint64 sum = 0;

	for (guint i = 0; i < stash->entries->len; i++)
		sum += (gint64)(sizeof(Row) + strlen(entry_at(stash, i)->path) + 1);
	return sum;
}

static gint64 changed_bytes(const GPtrArray *chosen, GHashTable *earlier)
{
	gint64 sum = 0;

	for (guint i = 0; i < chosen->len; i++) {
		const Entry *entry = chosen->pdata[i];

		if (!is_unchanged(g_hash_table_lookup(earlier, entry->path), &entry->row))
			sum += entry->row.stamp.size;
	}
	return sum;
}

/* Fills the zeroed `room`, and leaves in it what the list needs. */
static bool fill_pack(const Saver *saver, Stash *stash, const Stash *old, Room *room,
		      GCancellable *cancel, GError **error)
{
	g_autoptr(GHashTable) earlier = index_rows(old);
	g_autoptr(GPtrArray) chosen = choose(saver->config, stash);
	gint64 start;
	bool well;

	if (!storage_reserve(saver->storage, SHARE_UNDO,
			     changed_bytes(chosen, earlier) + list_bytes(stash), room, error))
		return false;
	well = open_pack(saver->config, stash, O_RDWR | O_CREAT);
	start = stash->pack_size;
	for (guint i = 0; well && i < chosen->len && !g_cancellable_is_cancelled(cancel); i++) {
		Entry *entry = chosen->pdata[i];

		well = save(stash, saver->cage, entry, old,
			    g_hash_table_lookup(earlier, entry->path));
	}
	if (g_cancellable_is_cancelled(cancel)) {
		error_set(error, ERR_CANCELLED, "cancelled while saving files");
	} else if (well && flush(stash) &&
		   (stash->pack_size == start || fdatasync(stash->pack) == 0)) {
		room_use(room, stash->pack_size - start);
		return true;
	} else {
		error_set_errno(error, "cannot save the files in '%s' before the command",
				saver->config->state_dir);
	}
	/* On a full disk, the database needs the room more. */
	if (stash->pack >= 0 && ftruncate(stash->pack, start) < 0)
		log_line("cannot shorten a pack of saved files: %s", g_strerror(errno));
	return false;
}

static GBytes *print_list(const Stash *stash)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < stash->entries->len; i++) {
		const Entry *entry = entry_at(stash, i);

		g_string_append_len(list, (const char *)&entry->row, sizeof(Row));
		g_string_append_len(list, entry->path, strlen(entry->path) + 1);
	}
	return g_string_free_to_bytes(list);
}

/* Writes the list, unless the last one says the same, and returns its token. */
static char *publish(const Config *config, const Stash *stash, const Stash *old, GError **error)
{
	g_autoptr(GBytes) list = print_list(stash);
	bool same = old && g_bytes_equal(list, old->list);
	const char *token = same ? old->token : stash->token;
	g_autofree char *path = locate(config, token, TOKEN_LENGTH);
	g_autoptr(GError) cause = NULL;

	if ((same && utimensat(AT_FDCWD, path, NULL, 0) == 0) ||
	    g_file_set_contents_full(path, g_bytes_get_data(list, NULL), g_bytes_get_size(list),
				     G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
				     0600, &cause))
		return g_strdup(token);
	error_set(error, ERR_IO, "cannot save the files before the command: %s", cause->message);
	return NULL;
}

/* ---- Keeping the folder small ---- */

typedef struct {
	gint64 mtime;
	char name[TOKEN_LENGTH + 8]; /* with room for the suffix of a half-written list */
} Shelved;

static int newer_first(const void *a, const void *b)
{
	gint64 one = ((const Shelved *)a)->mtime, other = ((const Shelved *)b)->mtime;

	return (one < other) - (one > other);
}

static GArray *list_shelf(const char *folder, const char *key)
{
	GArray *files = g_array_new(FALSE, FALSE, sizeof(Shelved));
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status = { 0 };
		Shelved file;

		if (!g_str_has_prefix(name, key))
			continue;
		lstat(path, &status);
		file.mtime = nanoseconds(status.st_mtim) / 1000;
		g_strlcpy(file.name, name, sizeof file.name);
		g_array_append_val(files, file);
	}
	g_array_sort(files, newer_first);
	return files;
}

/* Removes the old lists of `key`, and the packs that no list needs. Returns its newest token. */
static char *tidy(Pins *pins, const char *folder, const char *key)
{
	g_autoptr(GHashTable) needed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) files = list_shelf(folder, key);
	char *newest = NULL;

	for (guint i = 0; i < files->len; i++) {
		const Shelved *file = &g_array_index(files, Shelved, i);

		if (strlen(file->name) != TOKEN_LENGTH || (newest && !pins_have(pins, file->name)))
			continue;
		g_hash_table_add(needed, g_strdup(file->name));
		g_hash_table_add(needed, g_strndup(file->name, PACK_NAME_LENGTH));
		if (!newest)
			newest = g_strdup(file->name);
	}
	for (guint i = 0; i < files->len; i++) {
		const char *name = g_array_index(files, Shelved, i).name;
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (!g_hash_table_contains(needed, name))
			unlink(path);
	}
	return newest;
}

void stash_pin(Pins *pins, const char *token, const char *job)
{
	g_autofree char *key = g_strndup(token, KEY_LENGTH);

	pins_add(pins, key, job);
	pins_add(pins, token, job);
}

static char *take(const Saver *saver, const char *start, GCancellable *cancel, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&taking);
	const Config *config = saver->config;
	Pins *pins = storage_pins(saver->storage);
	g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, start, -1);
	g_autofree char *folder = locate(config, "", 0);
	g_autofree char *pack = text_random(ID_LENGTH), *list = text_random(ID_LENGTH);
	g_autofree char *newest = NULL;
	g_autoptr(Stash) stash = stash_new();
	g_autoptr(Stash) old = NULL;
	g_auto(Room) room = { 0 };
	char *token;

	key[KEY_LENGTH] = '\0';
	pins_add(pins, key, saver->job);
	pins_drop_dotted(pins, key, saver->job);
	g_mkdir_with_parents(folder, 0700);
	newest = tidy(pins, folder, key);
	old = load(config, newest);
	if (old->pack < 0 || old->pack_size > 2 * live_bytes(old) + SLACK_BYTES)
		g_clear_pointer(&old, stash_free);
	stash->token = old ? g_strdup_printf("%.*s.%s", PACK_NAME_LENGTH, old->token, list)
			   : g_strdup_printf("%s.%s.%s", key, pack, list);
	if (!cage_walk(saver->cage, start, cancel, note_file, stash, error) ||
	    !fill_pack(saver, stash, old, &room, cancel, error))
		return NULL;
	token = publish(config, stash, old, error);
	if (token) {
		room_use(&room, list_bytes(stash));
		stash_pin(pins, token, saver->job);
	}
	return token;
}

char *stash_save(const Saver *saver, GCancellable *cancel, GError **error)
{
	const char *start = cage_start(saver->cage, error);

	return start ? take(saver, start, cancel, error) : NULL;
}

/* ---- Comparing ---- */

static void change_free(void *data)
{
	StashChange *change = data;

	g_free(change->path);
	g_free(change->old_hash);
	g_free(change->new_hash);
	g_free(change);
}

typedef struct {
	const Saver *saver;
	GPtrArray *changes;
	Share share; /* that has room; SHARES when neither has */
} Findings;

/* The harm is done by now, so a lack of room fails nothing: `hash` just stays NULL. */
static bool keep(Findings *findings, GBytes *bytes, char **hash, GError **error)
{
	const Saver *saver = findings->saver;

	while (bytes && findings->share != SHARES) {
		g_autoptr(GError) cause = NULL;

		*hash = (findings->changes->len <= SYNCED_BLOBS ? blobs_save : blobs_save_unsynced)(
			saver->storage, findings->share, saver->job, bytes, &cause);
		if (*hash)
			break;
		if (!error_is(cause, ERR_LIMIT)) {
			g_propagate_error(error, g_steal_pointer(&cause));
			return false;
		}
		findings->share = findings->share == SHARE_UNDO ? SHARE_RESTORE : SHARES;
	}
	return true;
}

static bool compare(Findings *findings, const Stash *stash, const Entry *entry, GError **error)
{
	const Cage *cage = findings->saver->cage;
	const Row *row = &entry->row;
	g_autoptr(GBytes) saved = NULL;
	g_auto(CageFile) file = { 0 };
	StashChange *change;
	struct stat status;
	bool exists = lstat(entry->path, &status) == 0 && S_ISREG(status.st_mode);

	if (exists && stamp_equal(stamp_of(&status), row->stamp) &&
	    (!row->racy || row->offset == UNSAVED))
		return true;
	saved = read_saved(stash, row);
	/* Without both contents, a new link or mode alone does not count as a change. */
	if (exists && !(cage_read(cage, entry->path, &file, NULL) && saved) &&
	    status.st_size == row->stamp.size && nanoseconds(status.st_mtim) == row->stamp.mtime)
		return true;
	if (saved && file.bytes && g_bytes_equal(saved, file.bytes))
		return true;
	change = g_new(StashChange, 1);
	*change = (StashChange){ .path = g_strdup(entry->path), .mode = row->mode };
	g_ptr_array_add(findings->changes, change);
	if (!keep(findings, saved, &change->old_hash, error) ||
	    !keep(findings, file.bytes, &change->new_hash, error))
		return false;
	if (exists && !change->new_hash)
		change->new_hash = g_strdup("");
	return true;
}

typedef struct {
	Findings *findings;
	GHashTable *known;
	gint64 since; /* in microseconds */
	guint count;
	GError *error;
} Births;

static bool note_birth(void *data, const char *path, const struct stat *unused)
{
	Births *births = data;
	g_auto(CageFile) file = { 0 };
	StashChange *change;
	struct stat status;

	/* An older file has only come into view, and an undo must not delete it. */
	if (g_hash_table_contains(births->known, path) || lstat(path, &status) < 0 ||
	    nanoseconds(status.st_ctim) / 1000 + tick_of(&status) < births->since)
		return true;
	change = g_new0(StashChange, 1);
	change->created = true;
	g_ptr_array_add(births->findings->changes, change);
	if (++births->count > MAX_CREATED)
		return false;
	change->path = g_strdup(path);
	change->mode = (int)(status.st_mode & 07777);
	cage_read(births->findings->saver->cage, path, &file, NULL);
	keep(births->findings, file.bytes, &change->new_hash, &births->error);
	if (!change->new_hash)
		change->new_hash = g_strdup("");
	return !births->error;
}

/* A list is dated when it last was true. A folder that is gone has no new files. */
static bool find_births(Findings *findings, const Stash *stash, GError **error)
{
	const Saver *saver = findings->saver;
	g_autofree char *list = locate(saver->config, stash->token, TOKEN_LENGTH);
	g_autoptr(GHashTable) known = index_rows(stash);
	const char *start = cage_start(saver->cage, NULL);
	Births births = { findings, known };
	struct stat status;

	if (!start || stat(list, &status) < 0)
		return true;
	births.since = nanoseconds(status.st_mtim) / 1000;
	cage_walk_names(saver->cage, start, NULL, note_birth, &births, NULL);
	if (births.error)
		g_propagate_error(error, births.error);
	return !births.error;
}

GPtrArray *stash_changes(const Saver *saver, const char *token, GError **error)
{
	g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(change_free);
	g_autoptr(Stash) stash = load(saver->config, token);
	Findings findings = { saver, changes, SHARE_UNDO };

	if (!stash->list) {
		error_set(error, ERR_NOT_FOUND, "the files saved before the command are gone");
		return NULL;
	}
	for (guint i = 0; i < stash->entries->len; i++) {
		if (!compare(&findings, stash, entry_at(stash, i), error))
			return NULL;
	}
	if (saver->with_created && !find_births(&findings, stash, error))
		return NULL;
	if (changes->len > SYNCED_BLOBS && !blobs_sync(saver->config->state_dir, error))
		return NULL;
	return g_steal_pointer(&changes);
}
