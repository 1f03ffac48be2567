/*
 * The configuration as an immutable, reference-counted snapshot, safe to share between threads.
 * Members are named as their keys, which docs/reference/settings.md describes. Paths are absolute.
 */
#pragma once

#include "base/mask.h"
#include "config/access.h"
#include "config/shell.h"
#include "config/sites.h"
#include "config/storage.h"
#include "config/team.h"
#include "config/upstreams.h"
#include "json/record.h"

typedef struct {
	char *name;
	char *url;
	char *api; /* "chat" or "responses" */
	char *api_key_secret;
	char *location; /* "auto", "local" or "remote" */
	int slots;
	int context_tokens; /* 0: ask the server */
	bool is_agent;	    /* no key: it stands for the slots of an outside agent */
} BackendConfig;

typedef struct {
	char *name;
	char *backend;
	GStrv backends;
	char *model;
	GStrv tools;
	int max_calls, max_calls_per_tool;
	char *system_prompt;
	char *reasoning;	   /* "off", "low", "medium", "high" or "default" */
	double temperature, top_p; /* negative: what suits the model */
	char *extra;		   /* a JSON object, laid over each request */
	char *api_key_secret;
	char *agent;	/* in place of a backend */
	char *endpoint; /* makes it a master, with that endpoint's tools */
	char *escalate_to;
} SlaveConfig;

typedef struct {
	char *name;
	char *project;		 /* whose settings its callers get, wherever they start */
	GStrv tools;		 /* patterns of tool names, and "@module" */
	GStrv slaves;		 /* patterns of slave types */
	GStrv roots, read_roots; /* NULL: those of the top level */
	GStrv secrets;		 /* handed to commands, as variables */
	bool network;		 /* for commands */
	bool host;		 /* commands run on the host itself, outside the cage */
	GStrv ssh_hosts;	 /* patterns of the SSH systems that commands may run on */
	GStrv sites;		 /* patterns of the sites that it may use */
	GStrv live_sites;	 /* and of those whose published content its slaves may change */
	bool approve;		 /* the owner allows each command and write */
	bool apply;    /* the change of a job that ends well, unless the call says otherwise */
	bool terminal; /* served on the Unix socket alone; may steer every job */
} EndpointConfig;

/* How long a client, by a pattern of the name that it gives, waits for a call. */
typedef struct {
	char *name;
	int wait_seconds;
	int progress_wait_seconds; /* when it asks for progress; 0: the same */
} ClientConfig;

typedef struct {
	int job_timeout_seconds, max_tokens, max_reasoning_tokens;
	int max_rounds, max_repeats, max_bare_rounds, max_reasoning_rounds, max_bad_rounds;
	int max_attempts, max_repairs, reading_tokens, max_queued_jobs, retention_days;
	int silence_seconds, outage_seconds, retry_milliseconds;
	int wait_seconds, idle_exit_seconds;
	int output_bytes, file_bytes, request_bytes;
	int search_workers, search_seconds;
	int escalations_per_day;
} Limits;

typedef struct {
	GStrv readable;	 /* name patterns exempt from the rule on key and .env files */
	GStrv protected; /* name patterns that are read-only, beside the built-in ones */
} FilesConfig;

typedef struct {
	GStrv read_paths; /* visible to commands, beside the system's and the toolchains' */
	GStrv env;	  /* name patterns of the caller's variables that commands get */
	char *workspace;  /* "auto", "overlay" or "copy" */
	int timeout_seconds, output_bytes, processes, stash_bytes;
	int memory_megabytes, tmp_megabytes; /* 0 for a share of the machine's memory */
	int write_megabytes;
} SandboxConfig;

typedef struct {
	char *name;
	char *slave, *reasoning;
	int source_tokens, context_tokens, time_seconds;
} PresetConfig;

typedef struct {
	char *preset;
	GPtrArray *presets; /* PresetConfig */
} LocateConfig;

typedef struct {
	GStrv dirs;
	char *platform_article; /* the owner's page on how to change this installation */
} WikiConfig;

typedef struct {
	char *searxng_url, *brave_url, *brave_key_secret;
	GStrv allow_hosts;
	int max_bytes, timeout_seconds, max_redirects;
} WebConfig;

typedef struct {
	int pages, page_seconds;
	int indexes, index_days;
} CacheConfig;

typedef struct {
	char *listen;
	GStrv allowed_hosts, allowed_origins;
	char *state_dir;
	GStrv roots, read_roots;
	GPtrArray *backends;  /* BackendConfig; empty: look on loopback */
	GPtrArray *agents;    /* AgentConfig */
	GPtrArray *slaves;    /* SlaveConfig */
	GPtrArray *endpoints; /* EndpointConfig */
	GPtrArray *clients;   /* ClientConfig */
	Limits limits;
	FilesConfig files;
	SandboxConfig sandbox;
	LocateConfig locate;
	WikiConfig wiki;
	WebConfig web;
	CacheConfig cache;
	GPtrArray *upstreams; /* UpstreamConfig */
	GPtrArray *sites;     /* SiteConfig */
	ShellConfig shell;
	GPtrArray *listeners; /* ListenerConfig */
	AccessConfig access;
	StorageConfig storage;
	TeamConfig team;
	TelegramConfig telegram;
	bool apply;	 /* as an endpoint's; a change is held if either says so */
	bool local_only; /* no remote backend, web tool, notification or command that goes online */
	GStrv root;	 /* the folders that make up the project */

	/* Not keys: */
	char *path;	      /* of the central file, which need not exist */
	const char *project;  /* the name of the project whose file lies on top; or NULL */
	const char *revision; /* names the content of the central file and of all projects' */
	char *source;	      /* from which config_parse() rebuilds this */
	GStrv closed;	      /* what no tool may reach: the gateway's own files, and `withheld` */
	GStrv withheld;	      /* the folders of local_only projects, for a job that is not */
	GHashTable *secrets;  /* name to value */
	Masker *masker;
	struct Family *family;
} Config;

/*
 * Reads the file at `path` (NULL: the default place), and projects/ and secrets.json beside it.
 * Returns the central configuration; an absent file means the defaults. A fault in any file fails,
 * and the error names file, line and key.
 */
Config *config_load(const char *path, GError **error);

/* The same without the projects, for a process that only looks for the gateway. */
Config *config_load_central(const char *path, GError **error);

/* Whether the central file and the projects' still hold what `config` was read from. */
bool config_is_current(const Config *config);

/* Whether there is a central file, with more than comments in it. */
bool config_has_file(const Config *config);

/*
 * Whether a running gateway may take up `next` in the place of `config`. A file that has gone takes
 * its rules and masks with it, which nobody is assumed to mean.
 */
bool config_may_follow(const Config *next, const Config *config, GError **error);

/*
 * Rebuilds a configuration from its `source`, or from a central file's text, with today's secrets.
 * It still masks all that it did.
 */
Config *config_parse(const char *path, const char *source, GError **error);

/*
 * Choosing a project. These return a reference to a configuration of the same load as `config`,
 * and read no file. Whoever is local_only stays so. `folder` may be NULL.
 */

/* That of the innermost project that holds `folder`, else `config`. */
Config *config_for_folder(const Config *config, const char *folder);

/* For a caller: that of the project which its endpoint names, else as config_for_folder(). */
Config *config_for_endpoint(const Config *config, const char *endpoint, const char *folder);

/*
 * For a new job: as config_for_folder(), and local_only if `local` says so. Unless it is, the
 * projects that are have their folders withheld, so build the job's cage from this.
 */
Config *config_for_job(const Config *config, const char *folder, bool local);

/*
 * Today's for a job that was stored with `source`, whoever asks: of the same project, no less
 * local, and with the masks that the job had.
 */
Config *config_for_sequel(const Config *config, const char *folder, const char *source);

/* By name, just as its files have it. NULL names the central configuration. */
Config *config_for_project(const Config *config, const char *name, GError **error);

/* The names of all projects, sorted, as a new list. */
GStrv config_projects(const Config *config);

/* Puts before `error` the file and line from which the dotted `key` comes. Returns false. */
bool config_blame(const Config *config, const char *key, GError **error);

/* Whether one of its files sets the dotted `key`. */
bool config_is_set(const Config *config, const char *key);

/* Whether what is sent to this backend stays with its owner. */
bool config_backend_is_local(const BackendConfig *backend);

/* `path`, or the default place, made absolute. */
char *config_locate(const char *path);

Config *config_ref(const Config *config);
void config_unref(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

/* Whether a key of any of the files, or a default, names this secret. */
bool config_names_secret(const Config *config, const char *name);

/* The value of a secret. NULL, with an error that says how to set it, when there is none. */
const char *config_secret(const Config *config, const char *name, GError **error);
