/*
 * Every configuration key with its type, range and default. Members are named as their keys, which
 * docs/reference/settings.md describes. Paths are absolute.
 */
#pragma once

#include "base/mask.h"
#include "config/disk/layers.h"
#include "config/schema/access.h"
#include "config/schema/agents.h"
#include "config/schema/backends.h"
#include "config/schema/shell.h"
#include "config/schema/sites.h"
#include "config/schema/storage.h"
#include "config/schema/team.h"
#include "config/schema/upstreams.h"
#include "json/record.h"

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
	const GPtrArray *layers;  /* ConfigLayer: all the files that were read */
	const ConfigLayer *layer; /* that of `project`, or the central one */
	struct ConfigGroup *group;
} Config;

extern const Record config_record;

/* The names of secrets in the `member` of a struct, as a new list; NULL unless its row says so. */
GStrv schema_secret_names(const Field *field, const void *member);
