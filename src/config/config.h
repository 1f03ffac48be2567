/*
 * The configuration as an immutable, reference-counted snapshot, safe to share between threads.
 * Members are named as their keys, which docs/configuration.md describes. Paths are absolute.
 */
#pragma once

#include "base/mask.h"
#include "base/record.h"
#include "config/access.h"
#include "config/shell.h"
#include "config/storage.h"
#include "config/team.h"
#include "config/upstreams.h"

typedef struct {
	char *name;
	char *url;
	char *api; /* "chat" or "responses" */
	char *api_key_secret;
	int slots;
	int context_tokens; /* 0: ask the server */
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
} SlaveConfig;

typedef struct {
	char *name;
	GStrv tools;		 /* patterns of tool names, and "@module" */
	GStrv slaves;		 /* patterns of slave types */
	GStrv roots, read_roots; /* NULL: those of the top level */
	GStrv secrets;		 /* handed to commands, as variables */
	bool network;		 /* for commands */
	bool host;		 /* commands run on the host itself, outside the cage */
	GStrv ssh_hosts;	 /* patterns of the SSH systems that commands may run on */
	bool approve;		 /* the owner allows each command and write */
	bool terminal;		 /* served on the Unix socket alone; may steer every job */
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
	int max_repairs, max_queued_jobs, retention_days;
	int silence_seconds, outage_seconds, retry_milliseconds;
	int wait_seconds, idle_exit_seconds;
	int output_bytes, file_bytes, request_bytes;
} Limits;

typedef struct {
	GStrv readable;	 /* name patterns exempt from the rule on key and .env files */
	GStrv protected; /* name patterns that are read-only, beside the built-in ones */
} FilesConfig;

typedef struct {
	GStrv read_paths; /* visible to commands, beside the system's and the toolchains' */
	GStrv env;	  /* name patterns of the caller's variables that commands get */
	int timeout_seconds, output_bytes, processes, stash_bytes;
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
	char *listen;
	GStrv allowed_hosts, allowed_origins;
	char *state_dir;
	GStrv roots, read_roots;
	GPtrArray *backends;  /* BackendConfig; empty: look on loopback */
	GPtrArray *slaves;    /* SlaveConfig */
	GPtrArray *endpoints; /* EndpointConfig */
	GPtrArray *clients;   /* ClientConfig */
	Limits limits;
	FilesConfig files;
	SandboxConfig sandbox;
	LocateConfig locate;
	WikiConfig wiki;
	WebConfig web;
	GPtrArray *upstreams; /* UpstreamConfig */
	ShellConfig shell;
	GPtrArray *listeners; /* ListenerConfig */
	AccessConfig access;
	StorageConfig storage;
	TeamConfig team;
	TelegramConfig telegram;
	bool local_only; /* no remote backend, web tool or notification */

	/* Not keys: */
	char *path;	     /* of the file, which need not exist */
	char *source;	     /* the file's text, from which config_parse() rebuilds this */
	GStrv closed;	     /* the gateway's own files and folders, which no tool may reach */
	GHashTable *secrets; /* name to value */
	Masker *masker;
} Config;

/*
 * Reads the file at `path` (NULL: the default place) and secrets.json beside it. An absent file
 * means the defaults. Errors name the file and the key.
 */
Config *config_load(const char *path, GError **error);

/* The same with `source` in place of the file's content. */
Config *config_parse(const char *path, const char *source, GError **error);

/* A reference to the configuration for work in `folder` (may be NULL): its project's, or `config`.
 */
Config *config_for_folder(const Config *config, const char *folder);

/* `path`, or the default place, made absolute. */
char *config_locate(const char *path);

Config *config_ref(const Config *config);
void config_unref(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

/* The value of a secret. NULL, with an error that says how to set it, when there is none. */
const char *config_secret(const Config *config, const char *name, GError **error);
