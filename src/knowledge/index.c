#include "knowledge/index.h"

#include "config/disk/secrets.h"
#include "files/document.h"
#include "knowledge/watch.h"
#include "store/storage.h"

/* Raise it whenever the same file would yield other words or facts. */
#define FORMAT "1"

/* A call may spend this long on indexing even if its client would rather not wait. */
#define MIN_PATIENCE_SECONDS 20

/* The rows of older versions that may pile up, beside one for each file, before a rebuild. */
#define SPARE_ROWS 5000

struct Index {
	char *file;
	/* While it is loaded: */
	char *edition;
	Postings *postings;
	GHashTable *entries; /* path to IndexedFile, of all scopes */
	GPtrArray *current;  /* those of the last scope; NULL unless its walk was finished */
	Watch *watch;
	guint round;
	bool broken;
};

/* One bringing up to date. */
typedef struct {
	Index *index;
	const IndexScope *scope;
	gint64 deadline;
	guint read;
	GError *error;
} Survey;

const char *path_beneath(const char *path, const char *folder)
{
	const char *rest = path + strlen(folder);

	return *rest ? rest + (*rest == '/') : strrchr(path, '/') + 1;
}

GString *scope_read(const IndexScope *scope, const char *path, bool *binary, GError **error)
{
	g_auto(CageFile) file = { 0 };
	g_auto(Document) document = { 0 };
	GString *text;
	bool opened;

	if (!cage_read(scope->cage, path, &file, error))
		return NULL;
	opened = document_open(&document, file.bytes);
	if (binary)
		*binary = !opened;
	text = g_string_new_len(document.text.start, opened ? span_length(document.text) : 0);
	mask_apply(scope->call->config->masker, text);
	return text;
}

GString *scope_read_entry(const IndexScope *scope, const IndexedFile *entry)
{
	return entry->words[ZONE_BODY] ? scope_read(scope, entry->path, NULL, NULL)
				       : g_string_new(NULL);
}

Index *index_new(const char *file)
{
	Index *index = g_new0(Index, 1);

	index->file = g_strdup(file);
	return index;
}

void index_unload(Index *index)
{
	g_clear_pointer(&index->edition, g_free);
	g_clear_pointer(&index->postings, postings_close);
	g_clear_pointer(&index->current, g_ptr_array_unref);
	g_clear_pointer(&index->entries, g_hash_table_unref);
	g_clear_pointer(&index->watch, watch_free);
}

void index_free(Index *index)
{
	index_unload(index);
	g_free(index->file);
	g_free(index);
}

/*
 * An index from before a secret was named may hold it, so the secrets are part of the edition. A
 * log-in's tokens, which have no such name, are new every hour and in no older file.
 */
static char *edition_of(const Config *config)
{
	g_autoptr(GList) names = config->secrets ? g_hash_table_get_keys(config->secrets) : NULL;
	g_autoptr(GList) sorted = NULL;
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	for (GList *name = names; name; name = name->next) {
		if (secrets_check_name(name->data, NULL))
			sorted = g_list_prepend(sorted,
						g_hash_table_lookup(config->secrets, name->data));
	}
	sorted = g_list_sort(sorted, (GCompareFunc)strcmp);
	for (GList *value = sorted; value; value = value->next)
		g_checksum_update(sum, value->data, strlen(value->data) + 1);
	return g_strconcat(GESELLE_VERSION " " FORMAT " ", g_checksum_get_string(sum), NULL);
}

static gboolean is_damaged(void *path, void *entry, void *kind)
{
	return g_strv_length(((IndexedFile *)entry)->facts) !=
	       ((const IndexKind *)kind)->fact_count;
}

static bool load(Index *index, const IndexScope *scope, GError **error)
{
	g_autofree char *edition = edition_of(scope->call->config);

	if (g_strcmp0(edition, index->edition) != 0) {
		index_unload(index);
		index->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
		index->postings = postings_open(index->file, edition, error);
		if (!index->postings || !postings_load(index->postings, index->entries, error))
			return false;
		if (g_hash_table_find(index->entries, is_damaged, (void *)scope->kind))
			return error_set(error, ERR_IO, "it is damaged");
		index->edition = g_steal_pointer(&edition);
		index->watch = scope->kind->watched ? watch_new() : NULL;
	}
	if (postings_rows(index->postings) > 2 * g_hash_table_size(index->entries) + SPARE_ROWS)
		return error_set(error, ERR_IO, "it is worn out");
	return true;
}

/*
 * File times move in ticks, so a file may change again within the tick in which it was read. One
 * that young gets no stamp, and is read again by the next walk.
 */
static gint64 stamp_of(const struct stat *status)
{
	gint64 changed = status->st_ctim.tv_sec * G_USEC_PER_SEC + status->st_ctim.tv_nsec / 1000;
	gint64 tick = status->st_ctim.tv_nsec ? 20000 : 2 * G_USEC_PER_SEC;
	const guint64 parts[] = { changed, status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
				  status->st_size, status->st_ino };
	guint64 stamp = 0;

	if (ABS(g_get_real_time() - changed) < tick)
		return 0;
	for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
		stamp = (stamp ^ parts[i]) * 0x9e3779b97f4a7c15;
	return (gint64)(stamp >> 1 | 1);
}

/* Notes a failure of the postings, after which the index is rebuilt. */
static bool stored(Index *index, bool success)
{
	index->broken |= !success;
	return success;
}

static bool forget(Survey *survey, IndexedFile *entry)
{
	Index *index = survey->index;
	bool removed = postings_remove(index->postings, entry, &survey->error);

	g_hash_table_remove(index->entries, entry->path);
	return stored(index, removed);
}

/* Reads a file that has no entry. Returns NULL if it cannot be read, or sets the survey's error. */
static IndexedFile *learn(Survey *survey, const char *path, const struct stat *status)
{
	const IndexScope *scope = survey->scope;
	gint64 stamp = stamp_of(status);
	g_autoptr(GString) names = g_string_new(NULL), headings = g_string_new(NULL);
	g_autoptr(GString) body = status->st_size > INDEX_MAX_FILE_BYTES
					  ? g_string_new(NULL)
					  : scope_read(scope, path, NULL, NULL);
	GString *const zones[ZONE_COUNT] = { names, headings, body };
	g_autofree char *name = g_utf8_make_valid(path_beneath(path, scope->base), -1);
	IndexedFile *entry;

	if (!body)
		return NULL;
	entry = g_new0(IndexedFile, 1);
	*entry = (IndexedFile){ g_strdup(path), .stamp = stamp, .modified = status->st_mtime };
	entry->facts = scope->kind->digest(name, zones);
	g_hash_table_insert(survey->index->entries, entry->path, entry);
	stored(survey->index, postings_add(survey->index->postings, entry, zones, &survey->error));
	return entry;
}

/* Keeps a waiting client informed, and stops before it gives up. */
static bool keep_pace(Survey *survey)
{
	const Client *client = survey->scope->call->client;
	guint done = survey->index->current->len;

	if (++survey->read % 500 == 0 && client && client->progress) {
		g_autofree char *news = g_strdup_printf("indexing: %u files so far", done);

		client->progress(client->data, news);
	}
	if (g_cancellable_is_cancelled(survey->scope->call->cancel))
		return error_set(&survey->error, ERR_CANCELLED, "cancelled");
	if (g_get_monotonic_time() < survey->deadline)
		return true;
	return error_set(&survey->error, ERR_LIMIT,
			 "still indexing, %u files so far; call again to go on", done);
}

static const char *folder_of(const IndexScope *scope, const char *path)
{
	strv_foreach(folder, scope->folders) {
		if (path_is_within(path, *folder))
			return *folder;
	}
	return NULL;
}

static bool meet(void *data, const char *path, const struct stat *status)
{
	Survey *survey = data;
	Index *index = survey->index;
	IndexedFile *entry = g_hash_table_lookup(index->entries, path);
	const char *folder = folder_of(survey->scope, path);

	if (!folder || (entry && entry->round == index->round) ||
	    !survey->scope->kind->accepts(path_beneath(path, folder)))
		return true;
	if (index->current->len == INDEX_MAX_FILES)
		return error_set(&survey->error, ERR_LIMIT,
				 "'%s' has more than %d files; name a folder within it", folder,
				 INDEX_MAX_FILES);
	if (!entry || !entry->stamp || entry->stamp != stamp_of(status)) {
		if (!keep_pace(survey) || (entry && !forget(survey, entry)))
			return false;
		entry = learn(survey, path, status);
	}
	if (entry) {
		entry->round = index->round;
		g_ptr_array_add(index->current, entry);
	}
	return !survey->error;
}

static bool walk(Survey *survey)
{
	const IndexScope *scope = survey->scope;
	g_autoptr(GError) problem = NULL;

	if (survey->index->watch) {
		watch_walk(survey->index->watch, scope->cage, scope->folders, meet, survey);
		return !survey->error;
	}
	strv_foreach(folder, scope->folders) {
		cage_walk(scope->cage, *folder, scope->call->cancel, meet, survey, &problem);
		if (!survey->error)
			survey->error = g_steal_pointer(&problem);
		if (survey->error)
			return false;
	}
	return true;
}

static void renew_all(Survey *survey)
{
	Index *index = survey->index;
	g_autoptr(GList) known = NULL;

	g_clear_pointer(&index->current, g_ptr_array_unref);
	index->current = g_ptr_array_new();
	index->round++;
	if (!walk(survey))
		return;
	known = g_hash_table_get_values(index->entries);
	for (GList *item = known; item && !survey->error; item = item->next) {
		IndexedFile *entry = item->data;

		/* A watched index has one scope only; what lies outside is from a former one. */
		if (entry->round != index->round &&
		    (index->watch || folder_of(survey->scope, entry->path)))
			forget(survey, entry);
	}
}

static void renew_file(Survey *survey, const char *path)
{
	IndexedFile *entry = g_hash_table_lookup(survey->index->entries, path);
	struct stat status;
	g_autofree char *real = cage_resolve(survey->scope->cage, path, &status, NULL);

	if (entry) {
		g_ptr_array_remove_fast(survey->index->current, entry);
		forget(survey, entry);
	}
	if (!survey->error && g_strcmp0(real, path) == 0 && S_ISREG(status.st_mode))
		meet(survey, path, &status);
}

/* Returns false, having done nothing, unless the watch knows all that changed. */
static bool renew_touched(Survey *survey)
{
	Index *index = survey->index;
	g_autoptr(GHashTable) touched =
		index->watch ? watch_drain(index->watch, survey->scope->folders) : NULL;
	GHashTableIter iter;
	void *path;

	if (!touched || !index->current)
		return false;
	g_hash_table_iter_init(&iter, touched);
	while (!survey->error && g_hash_table_iter_next(&iter, &path, NULL))
		renew_file(survey, path);
	return true;
}

static bool update(Index *index, const IndexScope *scope, GError **error)
{
	const Client *client = scope->call->client;
	gint64 patience = client ? MAX(client->wait_seconds, MIN_PATIENCE_SECONDS) : G_MAXINT;
	Survey survey = { index, scope,
			  .deadline = g_get_monotonic_time() + patience * G_USEC_PER_SEC };
	g_auto(Room) room = { 0 };

	if (!index->edition && !g_file_test(index->file, G_FILE_TEST_EXISTS) &&
	    !storage_reserve(scope->call->services->storage, SHARE_CACHES, LARGE_ARTEFACT, &room,
			     error))
		return false;
	if (!stored(index, load(index, scope, error)))
		return false;
	if (!renew_touched(&survey))
		renew_all(&survey);
	/* What an interrupted walk has read is kept, too. */
	if (!index->broken)
		stored(index,
		       postings_commit(index->postings, survey.error ? NULL : &survey.error));
	if (!survey.error)
		return true;
	g_clear_pointer(&index->current, g_ptr_array_unref);
	g_propagate_error(error, survey.error);
	return false;
}

/* After a failure: throws a broken index away, and says whether to try once more. */
static bool recover(Index *index, int attempt, GError **problem, GError **error)
{
	bool broken = index->broken;

	index->broken = false;
	if (broken) {
		index_unload(index);
		postings_discard(index->file);
	}
	if (broken && attempt == 1) {
		g_clear_error(problem);
		return true;
	}
	if (broken)
		return error_set(error, ERR_IO,
				 "cannot keep the index '%s': %s; check that disk's free space",
				 index->file, (*problem)->message);
	g_propagate_error(error, g_steal_pointer(problem));
	return false;
}

const GPtrArray *index_refresh(Index *index, const IndexScope *scope, GError **error)
{
	g_autoptr(GError) problem = NULL;
	int attempt = 0;

	do {
		if (update(index, scope, &problem))
			return index->current;
	} while (recover(index, ++attempt, &problem, error));
	return NULL;
}

GArray *index_search(Index *index, const IndexScope *scope, const char *question, Query *query,
		     GError **error)
{
	g_autoptr(GError) problem = NULL;
	int attempt = 0;

	do {
		GArray *hits;

		if (!update(index, scope, &problem))
			continue;
		query_clear(query);
		query_parse(query, question, postings_vocabulary(index->postings),
			    scope->kind->thesaurus);
		hits = rank_entries(index->postings, index->current, query, &problem);
		if (stored(index, hits))
			return hits;
	} while (recover(index, ++attempt, &problem, error));
	return NULL;
}
