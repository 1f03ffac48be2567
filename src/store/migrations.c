#include "store/migrations.h"

const char *const migrations[] = {
	/* The job's thread writes `state`, `terms` and `work`; those who steer it, the flags. */
	"CREATE TABLE configs (hash TEXT PRIMARY KEY, source TEXT NOT NULL);"
	"CREATE TABLE jobs ("
	" id TEXT PRIMARY KEY, created INTEGER NOT NULL, updated INTEGER NOT NULL,"
	" state TEXT NOT NULL, fingerprint TEXT NOT NULL,"
	" config TEXT NOT NULL REFERENCES configs, caller TEXT NOT NULL,"
	" terms TEXT NOT NULL, work TEXT NOT NULL,"
	" priority INTEGER NOT NULL DEFAULT 0, paused INTEGER NOT NULL DEFAULT 0,"
	" delivered INTEGER NOT NULL DEFAULT 0);"
	"CREATE INDEX jobs_by_fingerprint ON jobs (fingerprint);"
	"CREATE INDEX jobs_by_state ON jobs (state);"
	"CREATE TABLE messages (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,"
	" position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (job, position));"
	"CREATE TABLE amendments (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,"
	" text TEXT NOT NULL);"
	"CREATE INDEX amendments_by_job ON amendments (job);"
	"CREATE TABLE log (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, text TEXT NOT "
	"NULL);"
	"CREATE INDEX log_by_job ON log (job);"
	"CREATE TABLE profiles (url TEXT NOT NULL, model TEXT NOT NULL, used INTEGER NOT NULL,"
	" body TEXT NOT NULL, PRIMARY KEY (url, model));"
	"CREATE TABLE sweeps (time INTEGER NOT NULL);",
};

const int migration_count = G_N_ELEMENTS(migrations);
