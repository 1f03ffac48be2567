#include "knowledge/postings.h"

#include <sqlite3.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "search/words.h"

/* After this many rows at once, the segments are merged, so that a word is looked up only once. */
#define MERGE_ROWS 500

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static const char schema[] =
	"PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = FULL;"
	"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
	"BEGIN;"
	"CREATE TABLE IF NOT EXISTS commits (edition TEXT, last_row INT, new_words TEXT);"
	"CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT, stamp INT,"
	"  modified INT, facts TEXT, name_words INT, heading_words INT, body_words INT);"
	"CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(name, heading, body,"
	"  content = '', columnsize = 0, tokenize = \"ascii tokenchars '_'\");"
	"INSERT INTO words (words, rank) VALUES ('automerge', 16), ('hashsize', 8000000);"
	"COMMIT";

static const char merge[] = "INSERT INTO words (words) VALUES ('optimize'); COMMIT;"
			    "PRAGMA wal_checkpoint(TRUNCATE)";

typedef enum {
	ADD_FILE,
	ADD_WORDS,
	ADD_COMMIT,
	REMOVE_FILE,
	FIND,
	STATEMENT_COUNT
} Statement;

static const char *const statements[STATEMENT_COUNT] = {
	[ADD_FILE] = "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
	[ADD_WORDS] = "INSERT INTO words (rowid, name, heading, body) VALUES (?, ?, ?, ?)",
	[ADD_COMMIT] = "INSERT INTO commits VALUES (?, ?, ?)",
	[REMOVE_FILE] = "DELETE FROM files WHERE id = ?",
	[FIND] = "SELECT 1 FROM words WHERE words MATCH ? AND tally(words)",
};

struct Postings {
	sqlite3 *db;
	sqlite3_stmt *statements[STATEMENT_COUNT];
	char *edition;
	Vocabulary vocabulary;
	guint rows, committed_rows;
	gsize committed_vocabulary; /* bytes of its text */
	PostingsVisit visit;	    /* of the running postings_find() */
	void *data;
};

void entry_free(void *data)
{
	IndexedFile *entry = data;

	g_free(entry->path);
	g_strfreev(entry->facts);
	g_free(entry);
}

static bool check(Postings *postings, int status, GError **error)
{
	return status == SQLITE_OK || status == SQLITE_DONE ||
	       error_set(error, ERR_IO, "%s", sqlite3_errstr(status));
}

static bool execute(Postings *postings, const char *sql, GError **error)
{
	return check(postings, sqlite3_exec(postings->db, sql, NULL, NULL, NULL), error);
}

/* Runs a statement that yields no rows. */
static bool run(Postings *postings, sqlite3_stmt *statement, GError **error)
{
	int status = sqlite3_step(statement);

	sqlite3_reset(statement);
	return check(postings, status, error);
}

static bool change(Postings *postings, sqlite3_stmt *statement, GError **error)
{
	if (sqlite3_get_autocommit(postings->db) && !execute(postings, "BEGIN", error))
		return false;
	return run(postings, statement, error);
}

static const char *column_text(sqlite3_stmt *statement, int column)
{
	const char *text = (const char *)sqlite3_column_text(statement, column);

	return text ? text : "";
}

/* Hands a match's counts to the visitor. That is several times cheaper than a row of results. */
static void tally(const Fts5ExtensionApi *api, Fts5Context *match, sqlite3_context *result,
		  int count, sqlite3_value **values)
{
	Postings *postings = api->xUserData(match);
	guint counts[ZONE_COUNT] = { 0 };
	Fts5PhraseIter places;
	int zone = -1, offset;

	api->xPhraseFirst(match, 0, &places, &zone, &offset);
	for (; zone >= 0 && zone < ZONE_COUNT; api->xPhraseNext(match, &places, &zone, &offset))
		counts[zone]++;
	postings->visit(postings->data, api->xRowid(match), counts);
	sqlite3_result_int(result, 0);
}

static bool prepare_all(Postings *postings, GError **error)
{
	g_autoptr(sqlite3_stmt) ask = NULL;
	fts5_api *api = NULL;
	int status = sqlite3_prepare_v2(postings->db, "SELECT fts5(?)", -1, &ask, NULL);

	sqlite3_bind_pointer(ask, 1, (void *)&api, "fts5_api_ptr", NULL);
	sqlite3_step(ask);
	if (api)
		status = api->xCreateFunction(api, "tally", postings, tally, NULL);
	for (int i = 0; i < STATEMENT_COUNT && status == SQLITE_OK; i++)
		status = sqlite3_prepare_v2(postings->db, statements[i], -1,
					    &postings->statements[i], NULL);
	return check(postings, status, error);
}

static bool load_commits(Postings *postings, GError **error)
{
	g_autoptr(sqlite3_stmt) select = NULL;
	int status;

	sqlite3_prepare_v2(postings->db, "SELECT * FROM commits", -1, &select, NULL);
	while ((status = sqlite3_step(select)) == SQLITE_ROW) {
		const char *word = column_text(select, 2);

		if (!g_str_equal(column_text(select, 0), postings->edition))
			return error_set(error, ERR_IO, "it is outdated");
		postings->rows = sqlite3_column_int(select, 1);
		for (const char *end; (end = strchr(word, '\n')); word = end + 1)
			vocabulary_add(&postings->vocabulary, word, end - word);
	}
	postings->committed_rows = postings->rows;
	postings->committed_vocabulary = postings->vocabulary.text->len;
	return check(postings, status, error);
}

Postings *postings_open(const char *file, const char *edition, GError **error)
{
	Postings *postings = g_new0(Postings, 1);
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;

	postings->edition = g_strdup(edition);
	vocabulary_init(&postings->vocabulary);
	if (check(postings, sqlite3_open_v2(file, &postings->db, flags, NULL), error) &&
	    execute(postings, schema, error) && prepare_all(postings, error) &&
	    load_commits(postings, error))
		return postings;
	postings_close(postings);
	return NULL;
}

void postings_close(Postings *postings)
{
	for (int i = 0; i < STATEMENT_COUNT; i++)
		sqlite3_finalize(postings->statements[i]);
	sqlite3_close(postings->db);
	vocabulary_clear(&postings->vocabulary);
	g_free(postings->edition);
	g_free(postings);
}

void postings_discard(const char *file)
{
	g_autofree char *log = g_strconcat(file, "-wal", NULL);

	unlink(log);
	unlink(file);
}

const Vocabulary *postings_vocabulary(const Postings *postings)
{
	return &postings->vocabulary;
}

guint postings_rows(const Postings *postings)
{
	return postings->rows;
}

bool postings_load(Postings *postings, GHashTable *entries, GError **error)
{
	g_autoptr(sqlite3_stmt) select = NULL;
	int status;

	sqlite3_prepare_v2(postings->db, "SELECT * FROM files", -1, &select, NULL);
	while ((status = sqlite3_step(select)) == SQLITE_ROW) {
		IndexedFile *entry = g_new0(IndexedFile, 1);

		entry->row = sqlite3_column_int(select, 0);
		entry->path = g_strdup(column_text(select, 1));
		entry->stamp = sqlite3_column_int64(select, 2);
		entry->modified = sqlite3_column_int64(select, 3);
		entry->facts = g_strsplit(column_text(select, 4), "\n", -1);
		for (int zone = 0; zone < ZONE_COUNT; zone++)
			entry->words[zone] = sqlite3_column_int(select, 5 + zone);
		if (!g_hash_table_replace(entries, entry->path, entry) ||
		    entry->row > postings->rows)
			return check(postings, SQLITE_CORRUPT, error);
	}
	return check(postings, status, error);
}

/* The words of a zone as FTS5 is to see them, between blanks. */
typedef struct {
	Vocabulary *vocabulary;
	GString *text;
	guint count;
} Spelling;

static void spell(void *data, const char *word, gsize length, gsize offset)
{
	Spelling *spelling = data;

	g_string_append_c(g_string_append_len(spelling->text, word, length), ' ');
	if (word[0] == WORD_JOINED)
		return;
	vocabulary_add(spelling->vocabulary, word, length);
	spelling->count++;
}

bool postings_add(Postings *postings, IndexedFile *entry, GString *const zones[ZONE_COUNT],
		  GError **error)
{
	sqlite3_stmt *file = postings->statements[ADD_FILE];
	sqlite3_stmt *words = postings->statements[ADD_WORDS];

	entry->row = ++postings->rows;
	sqlite3_bind_int(words, 1, entry->row);
	sqlite3_bind_int(file, 1, entry->row);
	sqlite3_bind_text(file, 2, entry->path, -1, SQLITE_TRANSIENT);
	sqlite3_bind_int64(file, 3, entry->stamp);
	sqlite3_bind_int64(file, 4, entry->modified);
	sqlite3_bind_text(file, 5, strv_join((Strings)entry->facts, "\n"), -1, g_free);
	for (int zone = 0; zone < ZONE_COUNT; zone++) {
		Spelling spelling = { &postings->vocabulary, g_string_sized_new(zones[zone]->len) };

		words_scan(zones[zone]->str, spell, &spelling);
		entry->words[zone] = spelling.count;
		sqlite3_bind_int(file, 6 + zone, spelling.count);
		sqlite3_bind_text(words, 2 + zone, g_string_free(spelling.text, FALSE), -1, g_free);
	}
	return change(postings, file, error) && change(postings, words, error);
}

bool postings_remove(Postings *postings, const IndexedFile *entry, GError **error)
{
	sqlite3_bind_int(postings->statements[REMOVE_FILE], 1, entry->row);
	return change(postings, postings->statements[REMOVE_FILE], error);
}

bool postings_commit(Postings *postings, GError **error)
{
	sqlite3_stmt *insert = postings->statements[ADD_COMMIT];
	const GString *known = postings->vocabulary.text;
	guint added = postings->rows - postings->committed_rows;

	if (sqlite3_get_autocommit(postings->db))
		return true;
	sqlite3_bind_text(insert, 1, postings->edition, -1, SQLITE_STATIC);
	sqlite3_bind_int(insert, 2, postings->rows);
	sqlite3_bind_text(insert, 3, known->str + postings->committed_vocabulary, -1,
			  SQLITE_STATIC);
	postings->committed_rows = postings->rows;
	postings->committed_vocabulary = known->len;
	return run(postings, insert, error) &&
	       execute(postings, added < MAX(MERGE_ROWS, postings->rows / 4) ? "COMMIT" : merge,
		       error);
}

bool postings_find(Postings *postings, const char *word, PostingsVisit visit, void *data,
		   GError **error)
{
	sqlite3_stmt *find = postings->statements[FIND];

	postings->visit = visit;
	postings->data = data;
	/* A word has no quotation mark, so between two it is never syntax. */
	sqlite3_bind_text(find, 1, g_strconcat("\"", word, "\"", NULL), -1, g_free);
	return run(postings, find, error);
}
