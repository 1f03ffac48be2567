#include "store/migrations.h"

static const char *const migrations[] = {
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

	/* Sessions, messages between them, and each job's journal. Times are in milliseconds. */
	"CREATE TABLE journal (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,"
	" time INTEGER NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);"
	"CREATE INDEX journal_by_job ON journal (job);"
	"CREATE TABLE sessions (id TEXT PRIMARY KEY, user TEXT NOT NULL, client TEXT,"
	" project TEXT, role TEXT, created INTEGER NOT NULL, seen INTEGER NOT NULL,"
	" local_only INTEGER NOT NULL DEFAULT 0);"
	"CREATE UNIQUE INDEX masters ON sessions (project) WHERE role = 'master';"
	"CREATE TABLE handovers (project TEXT NOT NULL, user TEXT NOT NULL, sender TEXT NOT NULL,"
	" note TEXT NOT NULL, PRIMARY KEY (project, user));"
	/* `amendment` counts a job's amendments up to this one; `origin` recognises a repeat. */
	"CREATE TABLE mail (id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL,"
	" sender TEXT NOT NULL, recipient TEXT NOT NULL, job TEXT, text TEXT NOT NULL,"
	" received INTEGER NOT NULL, delivered INTEGER, done INTEGER, amendment INTEGER,"
	" origin TEXT UNIQUE);"
	"CREATE INDEX open_mail ON mail (recipient) WHERE done IS NULL;"
	"CREATE INDEX mail_by_job ON mail (job);"
	"CREATE INDEX mail_by_sender ON mail (sender);"
	/* What the owner is told elsewhere. `sent_as` names it there, and is NULL until then. */
	"CREATE TABLE notices (id INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT, mail INTEGER,"
	" text TEXT NOT NULL, sent_as TEXT);"
	"CREATE INDEX notices_by_name ON notices (sent_as);"
	"CREATE INDEX jobs_by_user ON jobs (coalesce(json_extract(caller, '$.user'), 'owner'), "
	"state);"
	/* Jobs of format 1 were promised to stay whole for `limits.retention_days`. */
	"ALTER TABLE jobs ADD COLUMN inherited INTEGER NOT NULL DEFAULT 0;"
	"UPDATE jobs SET inherited = 1;"
	"DROP TABLE sweeps;",

	/* What all attempts share is kept apart from the state of the tool loop. */
	"UPDATE jobs SET work = json_patch(work, json_object('progress', json_object("
	" 'task', json_extract(work, '$.agent.task'),"
	" 'rounds', json_extract(work, '$.agent.rounds'),"
	" 'calls', json_extract(work, '$.agent.calls'),"
	" 'tokens', json_extract(work, '$.agent.tokens'),"
	" 'seconds', json_extract(work, '$.agent.seconds'),"
	" 'answer', json_extract(work, '$.agent.answer'),"
	" 'first_round', json_extract(work, '$.agent.tally.first_round'),"
	" 'first_second', json_extract(work, '$.agent.tally.first_second'))));"
	"UPDATE jobs SET work = json_remove(work, '$.agent.task', '$.agent.rounds',"
	" '$.agent.calls', '$.agent.tokens', '$.agent.seconds', '$.agent.answer',"
	" '$.agent.tally.first_round', '$.agent.tally.first_second');"
	/* What was guessed from the wording of tasks and answers. */
	"UPDATE jobs SET work = json_remove(work, '$.agent.lapsed', '$.agent.made_to_answer',"
	" '$.agent.false_claim', '$.agent.corrected_at', '$.agent.tally.pushed_back',"
	" '$.agent.tally.failures', '$.agent.round.failed');"
	"UPDATE profiles SET body = json_remove(body, '$.lapses');",
	NULL
};

const Database jobs_database = { "jobs.db", "jobs", migrations };
