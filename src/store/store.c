#include "store/store.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/textfile.h"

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

static bool report_damage(const Store *store, const char *damage, GError **error)
{
	return error_set(error, ERR_IO,
			 "%s: %s; restore it, or move the file away to start with no %s",
			 store->path, damage, store->database->holds);
}

static bool fail(Store *store, GError **error)
{
	int code = sqlite3_errcode(store->db);

	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return report_damage(store, sqlite3_errmsg(store->db), error);
	return error_set(error, ERR_IO, "%s: %s; check the free space and the permissions there",
			 store->path, sqlite3_errmsg(store->db));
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

static bool set_lazy(Store *store, bool lazy, GError **error)
{
	return run_script(store, lazy ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = FULL",
			  error);
}

bool store_transact_lazily(Store *store, bool (*body)(Store *store, void *data, GError **error),
			   void *data, GError **error)
{
	g_autoptr(GRecMutexLocker) locked = g_rec_mutex_locker_new(&store->lock);
	bool done;

	if (!sqlite3_get_autocommit(store->db))
		return body(store, data, error);
	done = set_lazy(store, true, error) && store_transact(store, body, data, error);
	set_lazy(store, store->database->lazy, NULL);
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

static int count_migrations(const Store *store)
{
	return (int)g_strv_length((GStrv)store->database->migrations);
}

/* -1 on failure. */
static int read_version(Store *store, GError **error)
{
	g_autoptr(GPtrArray) rows = store_rows(store, error, "PRAGMA user_version", "");
	int version = rows ? (int)strtol(*(GStrv)*rows->pdata, NULL, 10) : -1;

	if (!rows || (version >= 0 && version <= count_migrations(store)))
		return version;
	error_set(error, ERR_CONFLICT,
		  "%s has format %d, from a later Geselle (this one knows %d); upgrade, or set "
		  "another 'state_dir'",
		  store->path, version, count_migrations(store));
	return -1;
}

static bool migrate(Store *store, void *unused, GError **error)
{
	int version = read_version(store, error), latest = count_migrations(store);
	g_autofree char *stamp = g_strdup_printf("PRAGMA user_version = %d", latest);

	if (version < 0)
		return false;
	for (int step = version; step < latest; step++) {
		if (!run_script(store, store->database->migrations[step], error))
			return false;
	}
	return version == latest || run_script(store, stamp, error);
}

static Store *store_new(const char *path, const Database *database)
{
	Store *store = g_new0(Store, 1);

	g_rec_mutex_init(&store->lock);
	store->database = database;
	store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
	store->path = g_strdup(path);
	return store;
}

static bool connect_to_file(Store *store, GError **error)
{
	if (sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
		return fail(store, error);
	sqlite3_busy_timeout(store->db, 5000);
	return true;
}

/* SQLite gives the journal the database's mode, so the file is made private first. */
static bool write_first_page(const char *path, const Database *database, GError **error)
{
	g_autoptr(Store) store = store_new(path, database);
	auto_fd int fd = open(path, O_CREAT | O_TRUNC | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_set_errno(error, "cannot open %s", path);
	return connect_to_file(store, error) &&
	       run_script(store, "PRAGMA journal_mode = WAL", error);
}

/* A database gets its name only once it has a page, so that an empty one is known to be a loss. */
static bool create_if_absent(const char *path, const Database *database, GError **error)
{
	g_autofree char *draft = g_strconcat(path, ".new", NULL);
	g_autofree char *journal = g_strconcat(path, "-wal", NULL);
	auto_fd int folder = -1;
	struct stat status;

	if (lstat(path, &status) == 0)
		return true;
	if ((folder = textfile_lock(path, error)) < 0)
		return false;
	if (lstat(path, &status) == 0)
		return true;
	/* That of a database which was moved away would be played into the new one. */
	unlink(journal);
	return write_first_page(draft, database, error) &&
	       (rename(draft, path) == 0 || error_set_errno(error, "cannot create %s", path));
}

/* SQLite takes a file of no bytes, or of one, for a new database. */
static Store *open_existing(const char *path, const Database *database, GError **error)
{
	g_autoptr(Store) store = store_new(path, database);
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size <= 1) {
		report_damage(store, "the file is empty", error);
		return NULL;
	}
	return connect_to_file(store, error) ? g_steal_pointer(&store) : NULL;
}

Store *store_open(const char *state_dir, const Database *database, GError **error)
{
	g_autofree char *path = g_build_filename(state_dir, database->file, NULL);
	g_autoptr(Store) store = create_if_absent(path, database, error)
					 ? open_existing(path, database, error)
					 : NULL;

	if (!store || !set_lazy(store, database->lazy, error) ||
	    !run_script(store,
			"PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 1000000;"
			"PRAGMA foreign_keys = ON; PRAGMA cache_size = -512",
			error) ||
	    !store_transact(store, migrate, NULL, error))
		return NULL;
	return g_steal_pointer(&store);
}

bool store_check(const char *state_dir, const Database *database, GError **error)
{
	g_autofree char *path = g_build_filename(state_dir, database->file, NULL);
	g_autoptr(GPtrArray) rows = NULL;
	g_autoptr(Store) store = NULL;
	struct stat status;

	if (lstat(path, &status) < 0)
		return true;
	store = open_existing(path, database, error);
	if (!store || read_version(store, error) < 0 ||
	    !(rows = store_rows(store, error, "PRAGMA quick_check(1)", "")))
		return false;
	return g_str_equal(*(GStrv)*rows->pdata, "ok") ||
	       report_damage(store, "some of its pages are damaged", error);
}

void store_free(Store *store)
{
	g_hash_table_unref(store->statements);
	sqlite3_close(store->db);
	g_rec_mutex_clear(&store->lock);
	g_free(store->path);
	g_free(store);
}
