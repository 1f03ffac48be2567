#include "upstream/rows.h"

#include "jobs/direct/act.h"
#include "mcp/content.h"
#include "toolbox/schema.h"
#include "upstream/of_session.h"

/* A slave's context is small, and some servers describe a tool in pages. */
#define BRIEF_BYTES 400

const UpstreamItem *rows_item(const Tool *tool)
{
	return tool->listing ? tool->data : NULL;
}

bool rows_need_approval(const Caller *caller, const Tool *tool)
{
	return caller->approve && (tool->effects & EFFECT_WRITES);
}

bool rows_approve(const Call *call, const char *arguments, GError **error)
{
	g_autofree char *question = NULL;

	if (!(call->tool->effects & EFFECT_WRITES))
		return true;
	question = g_strdup_printf("call %s?", call->tool->name);
	return act_approve(call, question, arguments, error);
}

bool rows_call(const Call *call, const char *session, const UpstreamItem *item,
	       const char *arguments, GString *out, GError **error)
{
	Upstreams *pool = call->services->upstreams;
	g_autoptr(GString) params = g_string_new("\"name\":");
	/* Nobody is shown the progress, but it keeps a long call from timing out. */
	UpstreamRequest request = { .method = "tools/call",
				    .progress = true,
				    .local_only = call->config->local_only };
	g_autoptr(UpstreamCall) sent = NULL;
	Raw result;

	json_quote(params, item->own_name, -1);
	g_string_append_printf(params, ",\"arguments\":%s", arguments);
	request.params = params->str;
	sent = session ? of_session_send(pool, session, item->upstream, &request)
		       : upstreams_send(pool, item->upstream, &request);
	result = upstream_call_finish(sent, call->cancel, error);
	return result.text &&
	       (content_to_text(result, out) || error_set(error, ERR_FAILED, "%s", out->str));
}

static bool run(const Call *call, json_object *args, GString *out, GError **error)
{
	return rows_approve(call, json_text(args), error) &&
	       rows_call(call, NULL, rows_item(call->tool), json_text(args), out, error);
}

static Effect effects_of(const UpstreamItem *item)
{
	return EFFECT_WAITS | (item->read_only ? 0 : EFFECT_WRITES) |
	       (!item->read_only && item->destructive ? EFFECT_DESTROYS : 0) |
	       (item->open_world || item->remote ? EFFECT_NETWORK : 0);
}

/* What the rows point into. */
typedef struct {
	UpstreamCatalog *catalog;
	GPtrArray *texts;
} Backing;

static void backing_free(void *data)
{
	Backing *backing = data;

	upstream_catalog_unref(backing->catalog);
	g_ptr_array_unref(backing->texts);
	g_free(backing);
}

Addon *rows_of_upstream(const UpstreamCatalog *catalog, const char *upstream)
{
	Backing *backing = g_new(Backing, 1);
	Addon *addon = addon_new(FAMILY_UPSTREAMS, upstream, backing, backing_free);

	*backing =
		(Backing){ upstream_catalog_ref(catalog), g_ptr_array_new_with_free_func(g_free) };
	for (guint i = 0; i < catalog->items[ITEM_TOOL]->len; i++) {
		const UpstreamItem *item = catalog->items[ITEM_TOOL]->pdata[i];
		Tool tool = {
			.name = item->name,
			.doc = item->description,
			.effects = effects_of(item),
			.run = run,
			.available = item->remote ? addon_may_go_online : NULL,
			.data = item,
			.schema = item->schema,
			.listing = item->json,
		};

		if (!g_str_equal(item->upstream, upstream))
			continue;
		tool.brief = text_excerpt(item->description, BRIEF_BYTES);
		tool.simple_schema = schema_simplify(item->schema);
		g_ptr_array_add(backing->texts, (char *)tool.brief);
		g_ptr_array_add(backing->texts, (char *)tool.simple_schema);
		g_array_append_val(addon->tools, tool);
	}
	return addon;
}
