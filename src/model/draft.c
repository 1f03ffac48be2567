#include "model/draft.h"

#include "model/odds.h"
#include "json/loose.h"

static void free_call(void *data)
{
	DraftCall *call = data;

	g_free(call->id);
	g_string_free(call->name, TRUE);
	g_string_free(call->arguments, TRUE);
	g_free(call);
}

Draft *draft_new(void)
{
	Draft *draft = g_new0(Draft, 1);

	draft->content = g_string_new(NULL);
	draft->odds = odds_new();
	draft->reasoning = g_string_new(NULL);
	draft->calls = g_ptr_array_new_with_free_func(free_call);
	draft->prompt_percent = -1;
	return draft;
}

void draft_free(Draft *draft)
{
	g_string_free(draft->content, TRUE);
	g_string_free(draft->reasoning, TRUE);
	g_ptr_array_unref(draft->calls);
	g_array_unref(draft->odds);
	g_free(draft->failure);
	g_free(draft->model);
	g_free(draft);
}

static void append(Draft *draft, GString *text, const char *piece, gsize length)
{
	g_string_append_len(text, piece, length);
	draft->bytes += length;
	draft->pieces += length > 0;
	draft->reasoning_pieces += length > 0 && text == draft->reasoning;
}

void draft_append(Draft *draft, GString *text, json_object *piece)
{
	if (json_object_is_type(piece, json_type_string))
		append(draft, text, json_object_get_string(piece),
		       json_object_get_string_len(piece));
}

void draft_append_value(Draft *draft, DraftCall *call, const char *json)
{
	g_autofree char *value = loose_copy(json);
	const char *text = value ? value : "unreadable";

	append(draft, call->arguments, text, strlen(text));
}

/* The latest call at `index` that has this id, else the latest at `index` at all. */
static DraftCall *find_call(const Draft *draft, gint64 index, const char *id)
{
	DraftCall *latest = NULL;

	for (guint i = draft->calls->len; i-- > 0;) {
		DraftCall *call = draft->calls->pdata[i];

		if (index >= 0 && call->index >= 0 && call->index != index)
			continue;
		if (id && g_strcmp0(call->id, id) == 0)
			return call;
		latest = latest ? latest : call;
	}
	return latest;
}

/* Servers reuse indexes, renew ids in mid-call, and repeat names or send them in pieces. */
static bool begins_another(const DraftCall *call, const char *id, const char *name)
{
	const GString *arguments = call->arguments;
	bool new_id = id && call->id && !g_str_equal(id, call->id);
	g_autofree char *whole = NULL;

	if (!name || !call->name->len)
		return false;
	if (!g_str_equal(name, call->name->str))
		return new_id || arguments->len > 0;
	if (new_id && arguments->len && strchr("}\" \n", arguments->str[arguments->len - 1]))
		whole = loose_copy(arguments->str);
	return whole != NULL;
}

DraftCall *draft_call(Draft *draft, gint64 index, const char *id, const char *name)
{
	DraftCall *call;

	id = text_is_blank(id) ? NULL : id;
	name = text_is_blank(name) ? NULL : name;
	call = find_call(draft, index, id);
	if (!call || begins_another(call, id, name)) {
		call = g_new(DraftCall, 1);
		*call = (DraftCall){ index, NULL, g_string_new(NULL), g_string_new(NULL) };
		g_ptr_array_add(draft->calls, call);
	}
	if (!call->id)
		call->id = g_strdup(id);
	if (name && !g_str_equal(name, call->name->str)) {
		if (g_str_has_prefix(name, call->name->str))
			g_string_truncate(call->name, 0);
		append(draft, call->name, name, strlen(name));
	}
	return call;
}

int draft_count(json_object *object, const char *key, int fallback)
{
	gint64 count = json_get_int(object, key, 0);

	return count > 0 ? MIN(count, 100000000) : fallback;
}

int draft_tokens(const Draft *draft)
{
	return draft->tokens ? draft->tokens : MAX(draft->pieces, (int)(draft->bytes / 5));
}
