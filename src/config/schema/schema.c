#include "config/schema/schema.h"

#include "config/schema/rows.h"

static const char *const levels[] = { "off", "low", "medium", "high", "default", NULL };

/* clang-format off */
static const Record slave = RECORD(SlaveConfig,
	FIELD(SlaveConfig, backend, STRING, .doc = "Its backend; without one, the first."),
	FIELD(SlaveConfig, backends, STRINGS,
	      .doc = "Several backends instead, over which its jobs spread."),
	FIELD(SlaveConfig, model, STRING, .tunable = true,
	      .doc = "Its model; without one, the loaded one."),
	FIELD(SlaveConfig, tools, STRINGS, .fallback = TEXT(["ls", "cat", "grep"]),
	      .doc = "Its tools: names, wildcards or `@module`."),
	COUNT(SlaveConfig, max_calls, 1, 1e5, 40, .doc = "Tool calls in one job."),
	COUNT(SlaveConfig, max_calls_per_tool, 1, 1e5, 12, .doc = "Calls of one tool in one job."),
	FIELD(SlaveConfig, system_prompt, STRING, .doc = "Replaces the built-in system prompt."),
	FIELD(SlaveConfig, reasoning, STRING, .choices = levels, .fallback = TEXT("low"),
	      .tunable = true, .doc = "How much the model thinks; `default` leaves it to the model."),
	FIELD(SlaveConfig, temperature, DOUBLE, .min = -1, .max = 2, .fallback = "-1",
	      .tunable = true, .doc = "Sampling temperature; below 0, what suits the model."),
	FIELD(SlaveConfig, top_p, DOUBLE, .min = -1, .max = 1, .fallback = "-1", .tunable = true,
	      .doc = "Nucleus sampling; below 0, what suits the model."),
	FIELD(SlaveConfig, extra, JSON, .doc = "An object that is laid over each request."),
	FIELD(SlaveConfig, api_key_secret, STRING, .secret_name = true,
	      .doc = "The secret that holds its key, in place of the backend's."),
	FIELD(SlaveConfig, agent, STRING,
	      .doc = "The [outside agent](agents.md) that works in place of a backend's model."),
	FIELD(SlaveConfig, endpoint, STRING,
	      .doc = "Makes its agent a project's master, with the tools of this endpoint."),
	FIELD(SlaveConfig, escalate_to, STRING,
	      .doc = "The slave type that takes over a job whose attempts have all failed."));

static const Record endpoint = RECORD(EndpointConfig,
	FIELD(EndpointConfig, tools, STRINGS, .required = true,
	      .doc = "Its tools: names, wildcards or `@module`."),
	FIELD(EndpointConfig, slaves, STRINGS,
	      .doc = "Patterns of the slave types that it may start; else all but `operator` and masters."),
	FIELD(EndpointConfig, project, STRING,
	      .doc = "The project whose settings its callers get, wherever they start."),
	FIELD(EndpointConfig, roots, STRINGS, .path = true,
	      .doc = "Takes the place of the top level's `roots`."),
	FIELD(EndpointConfig, read_roots, STRINGS, .path = true,
	      .doc = "Takes the place of the top level's `read_roots`."),
	FIELD(EndpointConfig, secrets, STRINGS, .secret_name = true,
	      .doc = "The secrets that its commands may get, as variables."),
	FIELD(EndpointConfig, network, BOOL, .doc = "Whether its commands reach the network."),
	FIELD(EndpointConfig, host, BOOL,
	      .doc = "Whether its commands run on the host itself, outside the cage."),
	FIELD(EndpointConfig, ssh_hosts, STRINGS,
	      .doc = "Patterns of the SSH systems that its commands may run on."),
	FIELD(EndpointConfig, sites, STRINGS,
	      .doc = "Patterns of the [sites](sites.md) that it and its slaves may use."),
	FIELD(EndpointConfig, live_sites, STRINGS,
	      .doc = "Patterns of the sites whose published content its slaves may change unasked."),
	FIELD(EndpointConfig, approve, BOOL,
	      .doc = "Whether the owner must allow each command and write."),
	FIELD(EndpointConfig, apply, BOOL, .fallback = "true",
	      .doc = "Whether the change of a job that ends well is applied; `false` holds it for review."),
	FIELD(EndpointConfig, terminal, BOOL,
	      .doc = "Whether it is served on the Unix socket alone, and may steer every job."));

static const Record client = RECORD(ClientConfig,
	COUNT(ClientConfig, wait_seconds, 0, DAY, 45, .tunable = true,
	      .doc = "How long a call is held for it."),
	COUNT(ClientConfig, progress_wait_seconds, 0, DAY, 0, .tunable = true,
	      .doc = "The same when it asks for progress; 0 for no longer."));

static const Record limits = RECORD(Limits,
	COUNT(Limits, job_timeout_seconds, 1, 7 * DAY, 3600, .tunable = true,
	      .doc = "A job's working time, unless its call names another."),
	COUNT(Limits, max_tokens, 1, 1e6, 8192, .tunable = true,
	      .doc = "Tokens that a model may write in one round, unless the call names others."),
	COUNT(Limits, max_reasoning_tokens, 16, 1e6, 2048, .tunable = true,
	      .doc = "Tokens of reasoning in one round."),
	COUNT(Limits, max_rounds, 1, 1e4, 100, .doc = "Rounds in one job."),
	COUNT(Limits, max_repeats, 2, 1000, 4,
	      .doc = "Repeats of the same call after which a job has stalled."),
	COUNT(Limits, max_bare_rounds, 2, 1000, 12,
	      .doc = "Rounds in a row of tool calls that bring nothing new."),
	COUNT(Limits, max_reasoning_rounds, 1, 1000, 6,
	      .doc = "Rounds in a row with nothing but reasoning."),
	COUNT(Limits, max_bad_rounds, 1, 1000, 3,
	      .doc = "Empty, cut-off or malformed replies in a row."),
	COUNT(Limits, max_attempts, 1, 100, 10,
	      .doc = "Attempts of a job that has a check, unless the call gives `attempts`."),
	COUNT(Limits, escalations_per_day, 0, 1e6, 20, .central = true,
	      .doc = "Jobs and items that may go to an `escalate_to` in one calendar day."),
	COUNT(Limits, reading_tokens, 500, 1e7, 24000,
	      .doc = "The most that a model reads to answer one question about a whole text."),
	COUNT(Limits, max_repairs, 0, 100, 3,
	      .doc = "Times that the tool loop is told of a failing check, in one attempt."),
	COUNT(Limits, max_queued_jobs, 1, 1000, 64, .central = true,
	      .doc = "Jobs that may be waiting or paused."),
	COUNT(Limits, retention_days, 1, 36500, 30, .central = true,
	      .doc = "How long ended jobs and their undo data stay."),
	COUNT(Limits, silence_seconds, 1, DAY, 900, .tunable = true,
	      .doc = "How long a server may show no sign of work before it counts as hung."),
	COUNT(Limits, outage_seconds, 1, 7 * DAY, 1800, .tunable = true,
	      .doc = "How long a job waits for a server that is down."),
	COUNT(Limits, retry_milliseconds, 1, 60000, 500,
	      .doc = "The first pause before a failed request is sent again."),
	COUNT(Limits, wait_seconds, 0, DAY, 45, .tunable = true, .central = true,
	      .doc = "How long a call is held for a client that `clients` does not name."),
	COUNT(Limits, idle_exit_seconds, 1, DAY, 10, .central = true,
	      .doc = "How long a gateway that a subcommand started outlives its work."),
	COUNT(Limits, output_bytes, 1000, 1e8, 10000, .doc = "Size of a tool's result."),
	COUNT(Limits, file_bytes, 1000, GIB, 67108864,
	      .doc = "The largest file that is read whole or changed."),
	COUNT(Limits, request_bytes, 1000, GIB, 16777216, .central = true,
	      .doc = "The largest message that a client may send."),
	COUNT(Limits, search_workers, 1, 256, 8,
	      .doc = "Threads of one `grep`, and no more than there are cores."),
	COUNT(Limits, search_seconds, 1, 3600, 30, .tunable = true,
	      .doc = "How long one `grep` may take."));

static const Record files = RECORD(FilesConfig,
	FIELD(FilesConfig, readable, STRINGS,
	      .doc = "Patterns of names that are exempt from the rule on key and `.env` files."),
	FIELD(FilesConfig, protected, STRINGS,
	      .doc = "Patterns of names that are read-only, beside the built-in ones."));

static const char *const workspace_kinds[] = { "auto", "overlay", "copy", NULL };

static const Record sandbox = RECORD(SandboxConfig,
	FIELD(SandboxConfig, read_paths, STRINGS, .path = true,
	      .doc = "What commands may read, beside the system and the toolchains."),
	FIELD(SandboxConfig, env, STRINGS,
	      .doc = "Patterns of further variables that commands get from their caller."),
	FIELD(SandboxConfig, workspace, STRING, .choices = workspace_kinds, .fallback = TEXT("auto"),
	      .doc = "How a job's commands get their private files. `auto` takes an overlay where "
		     "one can be had, and else a copy."),
	COUNT(SandboxConfig, timeout_seconds, 1, DAY, 600, .tunable = true,
	      .doc = "How long one command may run."),
	COUNT(SandboxConfig, output_bytes, 1000, GIB, 16777216,
	      .doc = "How much one command may print."),
	COUNT(SandboxConfig, processes, 8, 1e6, 1024, .doc = "Processes that one command may have."),
	COUNT(SandboxConfig, memory_megabytes, 0, 1e8, 0,
	      .doc = "Memory that one command may use; 0 for three quarters of the machine's."),
	COUNT(SandboxConfig, tmp_megabytes, 0, 1e8, 0,
	      .doc = "What one command may keep in /tmp; 0 for an eighth of the machine's memory."),
	COUNT(SandboxConfig, write_megabytes, 1, 1e8, 50000,
	      .doc = "How much one command may write to the disk."),
	COUNT(SandboxConfig, stash_bytes, 0, GIB, 268435456,
	      .doc = "How much of what one command of a job changes can be kept; 0 for any amount."));

static const Record preset = RECORD(PresetConfig,
	FIELD(PresetConfig, slave, STRING, .fallback = TEXT("general"),
	      .doc = "The slave type that researches."),
	FIELD(PresetConfig, reasoning, STRING, .choices = levels, .fallback = TEXT("low"),
	      .tunable = true, .doc = "How much its model thinks."),
	COUNT(PresetConfig, source_tokens, 100, 1e7, 8000, .tunable = true,
	      .doc = "Tokens of excerpts that the model gets."),
	COUNT(PresetConfig, context_tokens, 500, 1e7, 16000, .tunable = true,
	      .doc = "The most of the model's window that is used."),
	COUNT(PresetConfig, time_seconds, 1, DAY, 20, .tunable = true,
	      .doc = "Its time; a slow model gets more."));

static const Record locate = RECORD(LocateConfig,
	FIELD(LocateConfig, preset, STRING, .fallback = TEXT("fast"), .tunable = true,
	      .doc = "The preset of a call that names none."),
	FIELD(LocateConfig, presets, MAP, .record = &preset,
	      .doc = "Budgets for research by a model."));

static const Record wiki = RECORD(WikiConfig,
	FIELD(WikiConfig, dirs, STRINGS, .path = true, .doc = "Folders of Markdown articles."),
	FIELD(WikiConfig, platform_article, STRING,
	      .doc = "The article on how to change this installation, which `platform_info` names."));

static const Record web = RECORD(WebConfig,
	FIELD(WebConfig, searxng_url, STRING, .vet = schema_vet_url,
	      .doc = "The address of a SearXNG instance."),
	FIELD(WebConfig, brave_url, STRING, .vet = schema_vet_url,
	      .fallback = TEXT("https://api.search.brave.com/res/v1/web/search"),
	      .doc = "The address of Brave's search API."),
	FIELD(WebConfig, brave_key_secret, STRING, .secret_name = true,
	      .doc = "The secret that holds the key for Brave's search API."),
	FIELD(WebConfig, allow_hosts, STRINGS,
	      .doc = "Hosts that may be fetched although their address is private."),
	COUNT(WebConfig, max_bytes, 1000, GIB, 5242880, .doc = "How much of a page is loaded."),
	COUNT(WebConfig, timeout_seconds, 1, 600, 20, .tunable = true,
	      .doc = "How long a search or a fetch may take."),
	COUNT(WebConfig, max_redirects, 0, 30, 5, .doc = "Redirects that are followed."));

static const Record cache = RECORD(CacheConfig,
	COUNT(CacheConfig, pages, 1, 1000, 32, .doc = "Long web pages that are kept for reading on."),
	COUNT(CacheConfig, page_seconds, 0, 30 * DAY, 86400, .doc = "How long such a page is kept."),
	COUNT(CacheConfig, indexes, 1, 1000, 4,
	      .doc = "Indexes of wikis and source trees that stay in memory."),
	COUNT(CacheConfig, index_days, 1, 36500, 30,
	      .doc = "How long an index that nobody uses stays on the disk."));

const Record config_record = RECORD(Config,
	FIELD(Config, listen, STRING, .fallback = TEXT("127.0.0.1:3000"), .central = true,
	      .restart = true, .vet = schema_vet_listen, .doc = "The address of `geselle serve`."),
	FIELD(Config, allowed_hosts, STRINGS, .central = true,
	      .doc = "Further values of the Host header that are let in."),
	FIELD(Config, allowed_origins, STRINGS, .central = true,
	      .doc = "Further values of the Origin header that are let in."),
	FIELD(Config, state_dir, STRING, .path = true, .central = true, .restart = true,
	      .doc = "Where all that the gateway keeps lies; else `$XDG_STATE_HOME/geselle`."),
	FIELD(Config, root, STRINGS, .path = true,
	      .doc = "In a project's file: the folders for which it holds; else its own `roots`."),
	FIELD(Config, roots, STRINGS, .path = true, .doc = "Folders that tools may change."),
	FIELD(Config, read_roots, STRINGS, .path = true, .doc = "Folders that tools may only read."),
	FIELD(Config, local_only, BOOL,
	      .doc = "Whether work does without remote backends, web tools, notifications and commands that go online."),
	FIELD(Config, backends, MAP, .record = &backend_record,
	      .doc = "[Model servers](models.md). With none, the gateway looks on loopback."),
	FIELD(Config, agents, MAP, .record = &agent_record, .central = true,
	      .doc = "[Outside agents](agents.md), such as Codex, that slave types may name."),
	FIELD(Config, slaves, MAP, .record = &slave,
	      .doc = "[Slave types](jobs.md): a model, its tools and its budgets."),
	FIELD(Config, endpoints, MAP, .record = &endpoint, .central = true,
	      .doc = "Sets of tools and rights, served at `/mcp/NAME`, `/sse/NAME` and by "
		     "`geselle stdio --endpoint NAME`."),
	FIELD(Config, clients, MAP, .record = &client, .central = true,
	      .doc = "How long [clients](clients.md) wait, by a pattern of the name that they give."),
	FIELD(Config, apply, BOOL, .fallback = "true",
	      .doc = "Whether the change of a job that ends well is applied; `false` holds it for review."),
	FIELD(Config, limits, RECORD, .record = &limits,
	      .doc = "Budgets, timeouts and the [guards](loop.md) of a job."),
	FIELD(Config, files, RECORD, .record = &files,
	      .doc = "Exceptions to the [rules on files](files.md)."),
	FIELD(Config, sandbox, RECORD, .record = &sandbox,
	      .doc = "The [cage of commands](sandbox.md)."),
	FIELD(Config, shell, RECORD, .record = &shell_record, .doc = "The `shell` tool."),
	FIELD(Config, locate, RECORD, .record = &locate,
	      .doc = "The [`locate` tool](knowledge.md)."),
	FIELD(Config, wiki, RECORD, .record = &wiki, .doc = "The [wiki](knowledge.md)."),
	FIELD(Config, web, RECORD, .record = &web, .doc = "[Searching and fetching](web.md)."),
	FIELD(Config, cache, RECORD, .record = &cache, .central = true,
	      .doc = "What is kept only to save time."),
	FIELD(Config, upstreams, MAP, .record = &upstream_record, .central = true,
	      .doc = "Other MCP servers, whose tools the gateway offers."),
	FIELD(Config, sites, MAP, .record = &site_record, .central = true,
	      .doc = "[WordPress sites](sites.md), each as one of its users."),
	FIELD(Config, listeners, MAP, .record = &listener_record, .central = true,
	      .doc = "Further addresses, for [remote access](access.md)."),
	FIELD(Config, access, RECORD, .record = &access_record, .central = true,
	      .doc = "[Who may come in](access.md)."),
	FIELD(Config, storage, RECORD, .record = &storage_record, .central = true,
	      .doc = "How much the gateway keeps, and for how long."),
	FIELD(Config, team, RECORD, .record = &team_record, .central = true,
	      .doc = "Work sessions and their messages."),
	FIELD(Config, telegram, RECORD, .record = &telegram_record, .central = true,
	      .doc = "The owner's notifications and replies by Telegram."));
/* clang-format on */

GStrv schema_secret_names(const Field *field, const void *member)
{
	g_autoptr(json_object) pairs = NULL;
	GStrv names = NULL;

	if (!field->secret_name || !*(char *const *)member)
		return NULL;
	if (field->type == FIELD_STRINGS)
		return g_strdupv(*(const GStrv *)member);
	if (field->type == FIELD_STRING)
		return g_strdupv((GStrv)STRINGS(*(char *const *)member));
	pairs = json_parse(*(char *const *)member, -1, NULL);
	if (!pairs)
		return NULL;
	json_object_object_foreach(pairs, key, value) {
		(void)key;
		if (json_object_is_type(value, json_type_string))
			strv_add(&names, json_object_get_string(value));
	}
	return names;
}
