#include "config/schema.h"

static const char *const apis[] = { "chat", "responses", NULL };
static const char *const levels[] = { "off", "low", "medium", "high", "default", NULL };

/* clang-format off */
static const Record backend = RECORD(BackendConfig,
	FIELD(BackendConfig, url, STRING, .required = true),
	FIELD(BackendConfig, api, STRING, .choices = apis, .fallback = TEXT("chat")),
	FIELD(BackendConfig, api_key_secret, STRING),
	COUNT(BackendConfig, slots, 1, 64, 1),
	COUNT(BackendConfig, context_tokens, 0, 1e8, 0));

static const Record slave = RECORD(SlaveConfig,
	FIELD(SlaveConfig, backend, STRING),
	FIELD(SlaveConfig, backends, STRINGS),
	FIELD(SlaveConfig, model, STRING),
	FIELD(SlaveConfig, tools, STRINGS, .fallback = TEXT(["ls", "cat", "grep"])),
	COUNT(SlaveConfig, max_calls, 1, 1e5, 40),
	COUNT(SlaveConfig, max_calls_per_tool, 1, 1e5, 12),
	FIELD(SlaveConfig, system_prompt, STRING),
	FIELD(SlaveConfig, reasoning, STRING, .choices = levels, .fallback = TEXT("low")),
	FIELD(SlaveConfig, temperature, DOUBLE, .min = -1, .max = 2, .fallback = "-1"),
	FIELD(SlaveConfig, top_p, DOUBLE, .min = -1, .max = 1, .fallback = "-1"),
	FIELD(SlaveConfig, extra, JSON),
	FIELD(SlaveConfig, api_key_secret, STRING));

static const Record endpoint = RECORD(EndpointConfig,
	FIELD(EndpointConfig, tools, STRINGS, .required = true),
	FIELD(EndpointConfig, slaves, STRINGS),
	FIELD(EndpointConfig, roots, STRINGS, .path = true),
	FIELD(EndpointConfig, read_roots, STRINGS, .path = true),
	FIELD(EndpointConfig, secrets, STRINGS),
	FIELD(EndpointConfig, network, BOOL),
	FIELD(EndpointConfig, host, BOOL),
	FIELD(EndpointConfig, ssh_hosts, STRINGS),
	FIELD(EndpointConfig, approve, BOOL),
	FIELD(EndpointConfig, terminal, BOOL));

static const Record client = RECORD(ClientConfig,
	COUNT(ClientConfig, wait_seconds, 0, DAY, 45),
	COUNT(ClientConfig, progress_wait_seconds, 0, DAY, 0));

static const Record limits = RECORD(Limits,
	COUNT(Limits, job_timeout_seconds, 1, 7 * DAY, 3600),
	COUNT(Limits, max_tokens, 1, 1e6, 8192),
	COUNT(Limits, max_reasoning_tokens, 16, 1e6, 2048),
	COUNT(Limits, max_rounds, 1, 1e4, 100),
	COUNT(Limits, max_repeats, 2, 1000, 4),
	COUNT(Limits, max_bare_rounds, 2, 1000, 12),
	COUNT(Limits, max_reasoning_rounds, 1, 1000, 6),
	COUNT(Limits, max_bad_rounds, 1, 1000, 3),
	COUNT(Limits, max_repairs, 0, 100, 3),
	COUNT(Limits, max_queued_jobs, 1, 1000, 64),
	COUNT(Limits, retention_days, 1, 36500, 30),
	COUNT(Limits, silence_seconds, 1, DAY, 900),
	COUNT(Limits, outage_seconds, 1, 7 * DAY, 1800),
	COUNT(Limits, retry_milliseconds, 1, 60000, 500),
	COUNT(Limits, wait_seconds, 0, DAY, 45),
	COUNT(Limits, idle_exit_seconds, 1, DAY, 10),
	COUNT(Limits, output_bytes, 1000, 1e8, 10000),
	COUNT(Limits, file_bytes, 1000, GIB, 67108864),
	COUNT(Limits, request_bytes, 1000, GIB, 16777216));

static const Record files = RECORD(FilesConfig,
	FIELD(FilesConfig, readable, STRINGS),
	FIELD(FilesConfig, protected, STRINGS));

static const Record sandbox = RECORD(SandboxConfig,
	FIELD(SandboxConfig, read_paths, STRINGS, .path = true),
	FIELD(SandboxConfig, env, STRINGS),
	COUNT(SandboxConfig, timeout_seconds, 1, DAY, 600),
	COUNT(SandboxConfig, output_bytes, 1000, GIB, 16777216),
	COUNT(SandboxConfig, processes, 8, 1e6, 1024),
	COUNT(SandboxConfig, stash_bytes, 0, GIB, 268435456));

static const Record preset = RECORD(PresetConfig,
	FIELD(PresetConfig, slave, STRING, .fallback = TEXT("general")),
	FIELD(PresetConfig, reasoning, STRING, .choices = levels, .fallback = TEXT("low")),
	COUNT(PresetConfig, source_tokens, 100, 1e7, 8000),
	COUNT(PresetConfig, context_tokens, 500, 1e7, 16000),
	COUNT(PresetConfig, time_seconds, 1, DAY, 20));

static const Record locate = RECORD(LocateConfig,
	FIELD(LocateConfig, preset, STRING, .fallback = TEXT("fast")),
	FIELD(LocateConfig, presets, MAP, .record = &preset));

static const Record wiki = RECORD(WikiConfig,
	FIELD(WikiConfig, dirs, STRINGS, .path = true),
	FIELD(WikiConfig, platform_article, STRING));

static const Record web = RECORD(WebConfig,
	FIELD(WebConfig, searxng_url, STRING),
	FIELD(WebConfig, brave_url, STRING,
	      .fallback = TEXT("https://api.search.brave.com/res/v1/web/search")),
	FIELD(WebConfig, brave_key_secret, STRING),
	FIELD(WebConfig, allow_hosts, STRINGS),
	COUNT(WebConfig, max_bytes, 1000, GIB, 5242880),
	COUNT(WebConfig, timeout_seconds, 1, 600, 20),
	COUNT(WebConfig, max_redirects, 0, 30, 5));

const Record config_record = RECORD(Config,
	FIELD(Config, listen, STRING, .fallback = TEXT("127.0.0.1:3000")),
	FIELD(Config, allowed_hosts, STRINGS),
	FIELD(Config, allowed_origins, STRINGS),
	FIELD(Config, state_dir, STRING, .path = true),
	FIELD(Config, roots, STRINGS, .path = true),
	FIELD(Config, read_roots, STRINGS, .path = true),
	FIELD(Config, backends, MAP, .record = &backend),
	FIELD(Config, slaves, MAP, .record = &slave),
	FIELD(Config, endpoints, MAP, .record = &endpoint),
	FIELD(Config, clients, MAP, .record = &client),
	FIELD(Config, limits, RECORD, .record = &limits),
	FIELD(Config, files, RECORD, .record = &files),
	FIELD(Config, sandbox, RECORD, .record = &sandbox),
	FIELD(Config, locate, RECORD, .record = &locate),
	FIELD(Config, wiki, RECORD, .record = &wiki),
	FIELD(Config, web, RECORD, .record = &web),
	FIELD(Config, upstreams, MAP, .record = &upstream_record),
	FIELD(Config, shell, RECORD, .record = &shell_record),
	FIELD(Config, listeners, MAP, .record = &listener_record),
	FIELD(Config, access, RECORD, .record = &access_record),
	FIELD(Config, storage, RECORD, .record = &storage_record),
	FIELD(Config, team, RECORD, .record = &team_record),
	FIELD(Config, telegram, RECORD, .record = &telegram_record),
	FIELD(Config, local_only, BOOL));
/* clang-format on */
