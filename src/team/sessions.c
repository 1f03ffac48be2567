/* A session is a name for a piece of work. It belongs to the user who opened it. */
#include <stdlib.h>

#include "jobs/record/table.h"
#include "team/inside.h"

#define MASTER "master"
#define NAME_BYTES 40
#define SLUG_BYTES 16
#define PROJECT_BYTES 1000
#define NOTE_BYTES 2000
#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS

/* Using a session is a write, so it is noted only this often. */
#define SEEN_MILLISECONDS 60000

typedef struct {
	const Call *call;
	char *id, *project, *role;
	char *note;
	bool local_only;
	char *replaced; /* the user whose session lost the role to this one */
	GString *news;
} Draft;

static void draft_clear(Draft *draft)
{
	g_free(draft->id);
	g_free(draft->project);
	g_free(draft->role);
	g_free(draft->note);
	g_free(draft->replaced);
	g_string_free(draft->news, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static bool check_word(const char *key, const char *word, GError **error)
{
	gsize length = word ? strlen(word) : 0;

	return !word ||
	       (length <= NAME_BYTES && g_ascii_isalnum(*word) &&
		strspn(word, NAME_LETTERS "._-") == length) ||
	       error_set(
		       error, ERR_INVALID,
		       "'%s' must be up to %d letters, digits, '.', '_' and '-', and start with a "
		       "letter or digit; choose another, or leave it out",
		       key, NAME_BYTES);
}

static bool check_length(const char *key, const char *text, gsize limit, GError **error)
{
	return !text || strlen(text) <= limit ||
	       error_set(error, ERR_LIMIT, "'%s' is longer than %zu bytes; shorten it", key, limit);
}

static const char *given(const char *text)
{
	return text_is_blank(text) ? NULL : text;
}

/* One project has one spelling: its configured name, its canonical folder, or lower case. */
static void name_project(Draft *draft, const char *project)
{
	const Call *call = draft->call;
	bool is_path = project && (strchr(project, '/') || strchr("~.", *project));
	g_autofree char *plain = project ? text_excerpt(project, PROJECT_BYTES) : NULL;
	g_autofree char *lower = plain && !is_path ? g_utf8_strdown(plain, -1) : NULL;
	g_autofree char *folder = is_path ? cage_resolve(call->cage, project, NULL, NULL)
					  : g_strdup(project ? NULL : cage_start(call->cage, NULL));
	g_autoptr(Config) named = lower ? config_for_project(call->config, plain, NULL) : NULL;
	g_autoptr(Config) config =
		named ? config_ref(named)
		      : config_for_folder(call->config, is_path && !folder ? project : folder);

	draft->local_only = config->local_only || call->config->local_only;
	if (lower)
		draft->project = g_steal_pointer(&lower);
	else if (config->project)
		draft->project = g_utf8_strdown(config->project, -1);
	else
		draft->project = g_strdup(folder ? folder : plain);
}

static char *invent_id(Store *store, const char *project)
{
	g_autofree char *base = g_path_get_basename(project ? project : "work");
	g_autofree char *ascii = g_str_to_ascii(base, "C");
	g_autoptr(GString) slug = g_string_new("ws-");

	for (const char *at = ascii; *at && slug->len < strlen("ws-") + SLUG_BYTES; at++) {
		if (g_ascii_isalnum(*at))
			g_string_append_c(slug, g_ascii_tolower(*at));
	}
	if (slug->len == strlen("ws-"))
		g_string_append(slug, "work");
	for (;;) {
		g_autofree char *random = text_random(4);
		g_autofree char *id = g_strconcat(slug->str, "-", random, NULL);
		g_autofree char *taken =
			store_value(store, "SELECT 1 FROM sessions WHERE id = ?", "s", id);

		if (!taken)
			return g_steal_pointer(&id);
	}
}

static bool insert(Store *store, Draft *draft, GError **error)
{
	const Call *call = draft->call;
	int bound = call->config->team.max_sessions;
	g_autofree char *full =
		store_value(store, "SELECT 1 FROM sessions WHERE user = ? LIMIT 1 OFFSET ?", "si",
			    call->caller->user, bound - 1);

	if (full)
		return error_set(error, ERR_LIMIT,
				 "you have %d session%s, which is the limit; open one of "
				 "session_list again by its name",
				 bound, text_plural(bound));
	if (!draft->id)
		draft->id = invent_id(store, draft->project);
	return store_run(store, error,
			 "INSERT INTO sessions (id, user, created, seen) VALUES (?1, ?2, ?3, ?3)",
			 "sst", draft->id, call->caller->user, store_now());
}

static bool refuse_name(const char *name, GError **error)
{
	return error_set(error, ERR_CONFLICT,
			 "the name '%s' is taken; propose another, or leave 'name' out", name);
}

/* A session that is opened again keeps what it is not given anew; a role ends with its project. */
static bool find_or_insert(Store *store, Draft *draft, bool project_given, GError **error)
{
	g_autoptr(GPtrArray) rows = store_rows(
		store, error, "SELECT user, project, role, local_only FROM sessions WHERE id = ?",
		"s", draft->id);
	GStrv row = rows && rows->len ? rows->pdata[0] : NULL;

	if (!rows)
		return false;
	if (table_has(store, draft->id) || (row && !g_str_equal(row[0], draft->call->caller->user)))
		return refuse_name(draft->id, error);
	if (!row)
		return insert(store, draft, error);
	if (!project_given && *row[1]) {
		text_set(&draft->project, row[1]);
		draft->local_only = *row[3] == '1';
	}
	if (!draft->role && (!*row[1] || g_strcmp0(draft->project, row[1]) == 0))
		draft->role = g_strdup(given(row[2]));
	return true;
}

static bool give_up_role(Store *store, Draft *draft, GError **error)
{
	g_clear_pointer(&draft->role, g_free);
	g_string_append(draft->news,
			"\nthe role of master is free; the next to take it gets your note");
	return store_run(store, error, "INSERT OR REPLACE INTO handovers VALUES (?, ?, ?, ?)",
			 "ssss", draft->project, draft->call->caller->user, draft->id, draft->note);
}

static bool take_free_role(Store *store, Draft *draft, GError **error)
{
	g_autoptr(GPtrArray) notes = store_rows(
		store, error,
		"SELECT sender, note FROM handovers WHERE project = ? AND user = ? AND sender != ?",
		"sss", draft->project, draft->call->caller->user, draft->id);

	/* The note stays until the next handover, so that a dropped reply does not lose it. */
	if (notes && notes->len > 0)
		g_string_append_printf(draft->news, "\nhandover from %s: %s",
				       ((GStrv)notes->pdata[0])[0], ((GStrv)notes->pdata[0])[1]);
	return notes;
}

static bool replace_master(Store *store, Draft *draft, GStrv master, GError **error)
{
	bool own = g_str_equal(master[1], draft->call->caller->user) || team_is_owner(draft->call);
	g_autofree char *age = mail_age(strtoll(master[2], NULL, 10));

	if (table_has(store, master[0]))
		return error_set(error, ERR_CONFLICT,
				 "job %s is master of '%s'; send it a message, or cancel it first",
				 master[0], draft->project);
	if (!draft->note || !own)
		return error_set(error, ERR_CONFLICT,
				 "session %s is master of '%s', last seen %s ago; %s", master[0],
				 draft->project, age,
				 own ? "ask it with message_send, or take the role over by giving "
				       "'handover' a short note"
				     : "it is another user's, so ask the owner");
	draft->replaced = g_strdup(master[1]);
	g_string_append_printf(draft->news, "\ntook the role over from %s: %s", master[0],
			       draft->note);
	return store_run(store, error, "UPDATE sessions SET role = NULL WHERE id = ?", "s",
			 master[0]) &&
	       store_run(store, error, "DELETE FROM handovers WHERE project = ?", "s",
			 draft->project) &&
	       store_run(store, error,
			 "INSERT INTO mail (user, sender, recipient, text, received) VALUES (?1, "
			 "?2, ?3,"
			 " printf('I have taken over as master of %s: %s', ?4, ?5), ?6)",
			 "ssssst", master[1], draft->id, master[0], draft->project, draft->note,
			 store_now());
}

static bool settle_role(Store *store, Draft *draft, GError **error)
{
	bool wanted = g_strcmp0(draft->role, MASTER) == 0;
	g_autoptr(GPtrArray) masters = NULL;
	GStrv master;

	if (!wanted && !draft->note)
		return true;
	if (!draft->project)
		return error_set(error, ERR_INVALID,
				 "the role of master is for one project; name it in 'project'");
	masters = store_rows(
		store, error,
		"SELECT id, user, seen FROM sessions WHERE project = ? AND role = '" MASTER "'",
		"s", draft->project);
	if (!masters)
		return false;
	master = masters->len ? masters->pdata[0] : NULL;
	if (master && g_str_equal(master[0], draft->id))
		return draft->note ? give_up_role(store, draft, error)
				   : take_free_role(store, draft, error);
	if (!wanted)
		return error_set(error, ERR_INVALID,
				 "this session is not master of '%s'; to take the role over, also "
				 "pass role: \"" MASTER "\"",
				 draft->project);
	return master ? replace_master(store, draft, master, error)
		      : take_free_role(store, draft, error);
}

typedef struct {
	Draft *draft;
	bool project_given;
} Entering;

static bool enter(Store *store, void *data, GError **error)
{
	const Entering *entering = data;
	Draft *draft = entering->draft;

	return find_or_insert(store, draft, entering->project_given, error) &&
	       settle_role(store, draft, error) &&
	       store_run(store, error,
			 "UPDATE sessions SET project = ?, role = ?, client = coalesce(?, client),"
			 " local_only = ?, seen = ? WHERE id = ?",
			 "sssits", draft->project, draft->role, draft->call->client->name,
			 draft->local_only, store_now(), draft->id);
}

static void append_standing(Store *store, const Draft *draft, GString *out)
{
	g_autofree char *open =
		store_value(store, "SELECT count(*) FROM mail WHERE recipient = ? AND done IS NULL",
			    "s", draft->id);

	g_string_append_printf(out, "session %s", draft->id);
	if (draft->project)
		g_string_append_printf(out, "\nproject: %s", draft->project);
	if (draft->role)
		g_string_append_printf(out, "\nrole: %s", draft->role);
	g_string_append(out, draft->news->str);
	if (open && *open != '0')
		g_string_append_printf(out, "\nopen messages: %s; read them with message_inbox",
				       open);
}

static bool check_opening(const Opening *opening, GError **error)
{
	const char *name = given(opening->name);

	return check_word("name", name, error) && check_word("role", given(opening->role), error) &&
	       check_length("project", opening->project, PROJECT_BYTES, error) &&
	       check_length("handover", opening->handover, NOTE_BYTES, error) &&
	       (!name || g_ascii_strcasecmp(name, OWNER) != 0 || refuse_name(name, error));
}

bool team_open_session(const Call *call, const Opening *opening, GString *out, GError **error)
{
	Team *team = call->services->team;
	const char *role = given(opening->role), *project = given(opening->project);
	g_auto(Draft) draft = { call, .id = g_strdup(given(opening->name)),
				.role = role ? g_ascii_strdown(role, -1) : NULL,
				.note = mask_text(call->config->masker, given(opening->handover)),
				.news = g_string_new(NULL) };

	if (!check_opening(opening, error))
		return false;
	name_project(&draft, project);
	if (!store_transact(team->store, enter, &(Entering){ &draft, project }, error))
		return false;
	g_strlcpy(call->client->session, draft.id, sizeof call->client->session);
	events_publish(
		call->services->events,
		&(Event){ .kind = EVENT_SESSION, .subject = draft.id, .user = call->caller->user });
	if (draft.replaced)
		events_publish(call->services->events,
			       &(Event){ .kind = EVENT_MESSAGE, .user = draft.replaced });
	append_standing(team->store, &draft, out);
	return true;
}

bool team_use_session(const Call *call, const char *session, GError **error)
{
	Store *store = call->services->team->store;
	g_autofree char *seen =
		store_value(store, "SELECT seen FROM sessions WHERE id = ? AND user = ?", "ss",
			    session, call->caller->user);

	if (!seen)
		return error_set(error, ERR_NOT_FOUND,
				 "you have no session '%.*s'; session_list shows yours, and "
				 "session_open opens one",
				 (int)text_fit(session, strlen(session), NAME_BYTES), session);
	if (store_now() - strtoll(seen, NULL, 10) > SEEN_MILLISECONDS)
		store_run(store, NULL, "UPDATE sessions SET seen = ? WHERE id = ?", "ts",
			  store_now(), session);
	g_strlcpy(call->client->session, session, sizeof call->client->session);
	return true;
}

static char *find_reachable_root(const Call *call, const char *project)
{
	g_auto(GStrv) names = config_projects(call->config);

	strv_foreach(name, names) {
		g_autofree char *lower = g_utf8_strdown(*name, -1);
		g_autoptr(Config) config = g_strcmp0(lower, project) == 0
						   ? config_for_project(call->config, *name, NULL)
						   : NULL;

		strv_foreach(root, config ? config->root : NULL) {
			char *reached = cage_resolve(call->cage, *root, NULL, NULL);

			if (reached)
				return reached;
		}
	}
	return NULL;
}

Config *team_configure_jobs(const Call *call, const char *session)
{
	Store *store = call->services->team->store;
	g_autofree char *project =
		store_value(store, "SELECT project FROM sessions WHERE id = ?", "s", session);
	g_autofree char *root = find_reachable_root(call, project);

	return config_for_job(call->config, root, team_is_local_only(store, session));
}

bool team_is_local_only(Store *store, const char *session)
{
	g_autofree char *found = store_value(
		store, "SELECT 1 FROM sessions WHERE id = ? AND local_only", "s", session);

	return found;
}

json_object *team_list_sessions(const Call *call, int limit, GError **error)
{
	return team_collect(store_rows(
		call->services->team->store, error,
		"SELECT json_object('id', id, 'user', user, 'client', client, 'project', project,"
		" 'role', role, 'created', created, 'seen', seen, 'open', (SELECT count(*) FROM "
		"mail"
		" WHERE recipient = sessions.id AND done IS NULL)) FROM sessions"
		" WHERE user = coalesce(?, user) ORDER BY seen DESC, rowid DESC LIMIT ?",
		"si", team_viewer(call), limit));
}
