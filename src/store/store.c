#include "store/store.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/fd.h"

#define MAX_STATEMENTS 100
#define SLACK_PAGES 256

struct Store {
	GRecMutex lock;
	sqlite3 *db;
	const Database *database;
	char *path;
	GHashTable *statements; /* prepared, by their text */
};

static void finalize(void *statement)
{
	sqlite3_finalize(statement);
}

/* A statement that is not reset holds on to its snapshot of the database. */
static void put_back(sqlite3_stmt *statement)
{
	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, put_back)

static int prepare(Store *store, const char *sql, sqlite3_stmt **statement)
{
	int status;

	*statement = g_hash_table_lookup(store->statements, sql);
	if (*statement)
		return SQLITE_OK;
	if (g_hash_table_size(store->statements) == MAX_STATEMENTS)
		g_hash_table_remove_all(store->statements);
	status = sqlite3_prepare_v2(store->db, sql, -1, statement, NULL);
	if (status == SQLITE_OK)
		g_hash_table_insert(store->statements, g_strdup(sql), *statement);
	return status;
}

static bool fail(Store *store, GError **error)
{
	int code = sqlite3_errcode(store->db);
	bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;

	return error_set(error, ERR_IO, "%s: %s; %s%s", store->path, sqlite3_errmsg(store->db),
			 damaged ? "move the file away to start with no "
				 : "check the free space and the permissions there",
			 damaged ? store->database->holds : "");
}

static bool run_script(Store *store, const char *script, GError **error)
{
	return sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_OK || fail(store, error);
}

static GStrv read_row(sqlite3_stmt *statement)
{
	int count = sqlite3_column_count(statement);
	GStrv row = g_new0(char *, count + 1);

	for (int i = 0; i < count; i++) {
		const char *text = (const char *)sqlite3_column_text(statement, i);

		row[i] = g_strdup(text ? text : "");
	}
	return row;
}

static GPtrArray *query(Store *store, const char *sql, const char *types, va_list args,
			GError **error)
{
	g_autoptr(GRecMutexLocker) locked = g_rec_mutex_locker_new(&store->lock);
	g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	g_autoptr(sqlite3_stmt) statement = NULL;
	int status = prepare(store, sql, &statement);

	for (int i = 0; status == SQLITE_OK && types[i]; i++) {
		if (types[i] == 's')
			status =
				sqlite3_bind_text(statement, i + 1, va_arg(args, char *), -1, NULL);
		else if (types[i] == 'i')
			status = sqlite3_bind_int(statement, i + 1, va_arg(args, int));
		else
			status = sqlite3_bind_int64(statement, i + 1, va_arg(args, gint64));
	}
	if (status == SQLITE_OK) {
		while ((status = sqlite3_step(statement)) == SQLITE_ROW)
			g_ptr_array_add(rows, read_row(statement));
	}
	if (status == SQLITE_DONE)
		return g_steal_pointer(&rows);
	fail(store, error);
	return NULL;
}

bool store_run(Store *store, GError **error, const char *sql, const char *types, ...)
{
	g_autoptr(GPtrArray) rows = NULL;
	va_list args;

	va_start(args, types);
	rows = query(store, sql, types, args, error);
	va_end(args);
	return rows;
}

GPtrArray *store_rows(Store *store, GError **error, const char *sql, const char *types, ...)
{
	GPtrArray *rows;
	va_list args;

	va_start(args, types);
	rows = query(store, sql, types, args, error);
	va_end(args);
	return rows;
}

char *store_value(Store *store, const char *sql, const char *types, ...)
{
	g_autoptr(GPtrArray) rows = NULL;
	va_list args;

	va_start(args, types);
	rows = query(store, sql, types, args, NULL);
	va_end(args);
	return rows && rows->len ? g_strdup(*(GStrv)rows->pdata[0]) : NULL;
}

bool store_transact(Store *store, bool (*body)(Store *store, void *data, GError **error),
		    void *data, GError **error)
{
	g_autoptr(GRecMutexLocker) locked = g_rec_mutex_locker_new(&store->lock);

	if (!sqlite3_get_autocommit(store->db))
		return body(store, data, error);
	if (run_script(store, "BEGIN IMMEDIATE", error) && body(store, data, error) &&
	    run_script(store, "COMMIT", error))
		return true;
	run_script(store, "ROLLBACK", NULL);
	return false;
}

static bool set_haste(Store *store, bool hasty, GError **error)
{
	return run_script(
		store, hasty ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = FULL", error);
}

bool store_transact_lazily(Store *store, bool (*body)(Store *store, void *data, GError **error),
			   void *data, GError **error)
{
	g_autoptr(GRecMutexLocker) locked = g_rec_mutex_locker_new(&store->lock);
	bool done;

	if (!sqlite3_get_autocommit(store->db))
		return body(store, data, error);
	done = set_haste(store, true, error) && store_transact(store, body, data, error);
	set_haste(store, store->database->hasty, NULL);
	return done;
}

static gint64 read_pragma(Store *store, const char *sql)
{
	g_autofree char *value = store_value(store, sql, "");

	return value ? strtoll(value, NULL, 10) : 0;
}

/* Only the first time rewrites the file. That prepares it to shrink in place from then on. */
bool store_shrink(Store *store, GError **error)
{
	g_autoptr(GRecMutexLocker) locked = g_rec_mutex_locker_new(&store->lock);
	gint64 slack = SLACK_PAGES + read_pragma(store, "PRAGMA page_count") / 8;

	if (read_pragma(store, "PRAGMA freelist_count") <= slack)
		return true;
	return run_script(store,
			  read_pragma(store, "PRAGMA auto_vacuum")
				  ? "PRAGMA incremental_vacuum"
				  : "PRAGMA auto_vacuum = INCREMENTAL; VACUUM",
			  error) &&
	       run_script(store, "PRAGMA wal_checkpoint(TRUNCATE)", error);
}

static bool migrate(Store *store, void *unused, GError **error)
{
	Strings migrations = store->database->migrations;
	int migration_count = (int)g_strv_length((GStrv)migrations);
	g_autofree char *stored = store_value(store, "PRAGMA user_version", "");
	g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", migration_count);
	int version;

	if (!stored)
		return fail(store, error);
	version = (int)strtol(stored, NULL, 10);
	if (version < 0 || version > migration_count)
		return error_set(error, ERR_CONFLICT,
				 "%s has format %d, from a later Geselle (this one knows %d); "
				 "upgrade, or set another 'state_dir'",
				 store->path, version, migration_count);
	for (int step = version; step < migration_count; step++) {
		if (!run_script(store, migrations[step], error))
			return false;
	}
	return version == migration_count || run_script(store, stamp, error);
}

/* SQLite gives the journal the database's mode, so the file is made private first. */
static bool create_private(const char *path, GError **error)
{
	auto_fd int fd = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);

	return fd >= 0 || error_set_errno(error, "cannot open %s", path);
}

Store *store_open(const char *state_dir, const Database *database, GError **error)
{
	g_autoptr(Store) store = g_new0(Store, 1);

	g_rec_mutex_init(&store->lock);
	store->database = database;
	store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
	store->path = g_build_filename(state_dir, database->file, NULL);
	if (!create_private(store->path, error))
		return NULL;
	if (sqlite3_open(store->path, &store->db) != SQLITE_OK) {
		fail(store, error);
		return NULL;
	}
	sqlite3_busy_timeout(store->db, 5000);
	if (!set_haste(store, database->hasty, error) ||
	    !run_script(store,
			"PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 1000000;"
			"PRAGMA foreign_keys = ON; PRAGMA cache_size = -512",
			error) ||
	    !store_transact(store, migrate, NULL, error))
		return NULL;
	return g_steal_pointer(&store);
}

void store_free(Store *store)
{
	g_hash_table_unref(store->statements);
	sqlite3_close(store->db);
	g_rec_mutex_clear(&store->lock);
	g_free(store->path);
	g_free(store);
}
