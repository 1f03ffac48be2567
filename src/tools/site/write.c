/* The site tools that change something. */
#include "files/edit.h"
#include "sites/api.h"
#include "sites/blocks.h"
#include "sites/loss.h"
#include "store/blobs.h"
#include "tools/site/site.h"

#define HINT_BYTES 600

/* What an error says around an item that it shows. */
#define FRAME_BYTES 200

static bool check_revision(const Call *call, const SitePlace *place, const SiteItem *item,
			   const char *revision, GError **error)
{
	g_autoptr(GBytes) text = item_print(item);
	g_autofree char *hash = blobs_hash(text);
	bool is_stale = call->job_context ? seen_state(call->job_context->seen, place->address,
						       text) == SEEN_STALE
					  : revision && (strlen(revision) != REVISION_LENGTH ||
							 !g_str_has_prefix(hash, revision));

	return !is_stale ||
	       error_set(error, ERR_CONFLICT,
			 "%s has changed since it was read; site_read it again", place->name);
}

/* Blocks that were broken before are no reason to refuse an edit, which may be their repair. */
static bool check_blocks(const SiteItem *before, const SiteItem *after, GError **error)
{
	g_autoptr(GError) fault = NULL;

	return blocks_check(after->content->str, &fault) ||
	       (before && !blocks_check(before->content->str, NULL)) ||
	       error_set(error, ERR_INVALID,
			 "the blocks would be unbalanced: %s; keep each <!-- wp:NAME --> with its "
			 "<!-- /wp:NAME -->",
			 fault->message);
}

static bool check_no_secret(const Call *call, const char *text, gsize length, GError **error)
{
	return (!mask_would_hide(call->config->masker, text, length) &&
		!memmem(text, length, MASK_PREFIX, strlen(MASK_PREFIX))) ||
	       error_set(
		       error, ERR_DENIED,
		       "this holds a secret or its mask, which is not sent to a site; take it out");
}

static bool check_new_item(const Call *call, const SiteItem *item, GError **error)
{
	g_autoptr(GBytes) text = item_print(item);

	return check_no_secret(call, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error);
}

static void note_for_slave(const Call *call, const SitePlace *place, const SiteItem *after,
			   const char *verb, GString *out)
{
	g_autoptr(GBytes) text = item_print(after);

	seen_change(call->job_context->seen, place->address, text, SEEN_PART);
	g_string_append_printf(out, "done: %s %s", verb, place->name);
}

static bool write_item(const Call *call, const SitePlace *place, const char *verb,
		       const SiteItem *before, const SiteItem *after, GString *out, GError **error)
{
	g_autofree char *hash = NULL;

	if (item_equal(before, after))
		return g_string_append(g_string_append(out, place->name), " is like that already");
	if (after->content->len > (gsize)call->config->limits.file_bytes)
		return error_set(error, ERR_LIMIT,
				 "the content would grow past 'limits.file_bytes'; write less");
	/* Applying checks this too, but a slave is to hear a no now. */
	if ((call->job_context && !loss_check(place, before, after, error)) ||
	    !job_sites_write(call, place, verb, before, after, out, error))
		return false;
	if (call->job_context)
		note_for_slave(call, place, after, verb, out);
	else if ((hash = job_sites_find_outcome(call)))
		g_string_append_printf(out, "\nrevision: %.*s", REVISION_LENGTH, hash);
	return true;
}

/* ---- site_edit ---- */

/* edit_apply() speaks of files, and quotes the text only after its first line. */
static void reword(GError *error)
{
	gsize length = strcspn(error->message, "\n");
	g_autoptr(GString) text = g_string_new_len(error->message, (gssize)length);

	g_string_replace(text, "cat the file", "site_read the item", 0);
	g_string_replace(text, "the file", "the item", 0);
	text_take(&error->message, g_strconcat(text->str, error->message + length, NULL));
}

static GBytes *replace_text(const Call *call, GBytes *text, const Edit *edit, GError **error)
{
	g_auto(Document) document = { 0 };
	g_autoptr(GError) cause = NULL;
	EditReport report = { 0 };
	GBytes *edited;

	if (!*edit->old || !document_open(&document, text)) {
		error_set(error, ERR_INVALID,
			  "there is nothing to replace; to add text, put what stands next to the "
			  "place in both 'old' and 'new'");
		return NULL;
	}
	document_mask(&document, call->config->masker);
	edited = edit_apply(&document, call->config->masker, edit, &report, &cause);
	if (!edited) {
		reword(cause);
		g_propagate_error(error, g_steal_pointer(&cause));
	}
	return edited;
}

static SiteItem *edit_item(const Call *call, const SiteItem *before, const Edit *edit,
			   GError **error)
{
	g_autoptr(GBytes) text = item_print(before), edited = NULL;
	g_autoptr(SiteItem) after = NULL;

	if (!*edit->old && before->content->len == 0) {
		after = item_parse(text);
		g_string_assign(after->content, edit->new);
		return g_steal_pointer(&after);
	}
	edited = replace_text(call, text, edit, error);
	after = item_parse(edited);
	if (after && g_str_equal(after->status, before->status) && !after->alt == !before->alt &&
	    g_strcmp0(after->file, before->file) == 0)
		return g_steal_pointer(&after);
	if (edited)
		error_set(error, ERR_INVALID,
			  "that would change the status, or the form of the lines before the "
			  "content; replace only words of the title or the content");
	return NULL;
}

/* A slave that has not read the item made `old` up, so a hint that builds on that misleads it. */
static void show_unread(const Call *call, const SitePlace *place, const SiteItem *item,
			GError *error)
{
	g_autoptr(GBytes) text = item_print(item);
	g_autoptr(GString) shown = g_string_new(NULL);
	Call shorter = *call;

	shorter.output_limit -= MIN(FRAME_BYTES, call->output_limit / 2);
	if (call->job_context &&
	    (error_is(error, ERR_NOT_FOUND) || error_is(error, ERR_CONFLICT)) &&
	    seen_state(call->job_context->seen, place->address, text) == SEEN_NOTHING &&
	    site_tool_show(&shorter, place, item, 0, shown, NULL))
		text_take(
			&error->message,
			g_strdup_printf("'old' is not in %s; call again with 'old' copied from its "
					"text, which is:\n%s",
					place->name, shown->str));
}

bool site_tool_edit(const Call *call, json_object *args, GString *out, GError **error)
{
	const Edit edit = { json_get_string(args, "old"), json_get_string(args, "new"),
			    json_get_bool(args, "all"), call->config->limits.file_bytes,
			    HINT_BYTES };
	g_auto(SitePlace) place = { 0 };
	g_autoptr(SiteItem) before = site_tool_find(call, args, &place, error);
	g_autoptr(SiteItem) after = NULL;
	g_autoptr(GError) cause = NULL;

	if (!before ||
	    !check_revision(call, &place, before, json_get_string(args, "revision"), error) ||
	    !check_no_secret(call, edit.new, strlen(edit.new), error))
		return false;
	after = edit_item(call, before, &edit, &cause);
	if (!after) {
		show_unread(call, &place, before, cause);
		g_propagate_error(error, g_steal_pointer(&cause));
		return false;
	}
	return check_blocks(before, after, error) &&
	       write_item(call, &place, "edit", before, after, out, error);
}

/* ---- site_publish ---- */

bool site_tool_publish(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *revision = json_get_string(args, "revision");
	g_auto(SitePlace) place = { 0 };
	g_autoptr(SiteItem) before = site_tool_find(call, args, &place, error);
	g_autoptr(GBytes) text = item_print(before);
	g_autoptr(SiteItem) after = item_parse(text);

	if (!before ||
	    !check_revision(call, &place, before, text_is_blank(revision) ? NULL : revision, error))
		return false;
	if (before->alt)
		return error_set(error, ERR_INVALID,
				 "%s is public since its upload; publish the page that shows it",
				 place.name);
	text_set(&after->status, json_get_string(args, "status") ?: "publish");
	return write_item(call, &place, item_is_live(after) ? "publish" : "withdraw", before, after,
			  out, error);
}

/* ---- site_create and site_upload ---- */

static bool open_new_place(const Call *call, json_object *args, const char *type, SitePlace *place,
			   GError **error)
{
	place->site = site_open_for(call->config, call->caller, site_tool_name(call, args),
				    call->cancel, error);
	place->type = place->site ? types_find(place->site, type, error) : NULL;
	if (place->type)
		site_place_set_id(place, NULL);
	return place->type;
}

/* WordPress lists a type's sources only for who may create them. A slave is to hear a no now. */
static bool check_may_create(const SitePlace *place, GError **error)
{
	g_autoptr(GPtrArray) entries = content_new_list();

	if (types_is_media(place->type))
		return error_set(error, ERR_INVALID, "a medium needs a file; use site_upload");
	return content_list(place->site, &(SiteListing){ place->type, .page = 1, .size = 1 },
			    entries, NULL, error);
}

bool site_tool_create(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(SitePlace) place = { 0 };
	g_autoptr(SiteItem) item = item_new(json_get_string(args, "title"), "draft", NULL, NULL);

	g_string_assign(item->content, json_get_string(args, "content"));
	if (!*item->title)
		return error_set(error, ERR_INVALID, "'title' is empty; give one");
	return check_new_item(call, item, error) && check_blocks(NULL, item, error) &&
	       open_new_place(call, args, json_get_string(args, "type"), &place, error) &&
	       check_may_create(&place, error) &&
	       write_item(call, &place, "create", NULL, item, out, error);
}

static SiteItem *wrap_file(const CageFile *file, const char *alt)
{
	g_autofree char *name = g_filename_display_basename(file->path);
	const char *dot = strrchr(name, '.');
	g_autofree char *title =
		g_strndup(name, dot && dot > name ? (gsize)(dot - name) : strlen(name));
	SiteItem *item = item_new(title, "inherit", alt ?: "", name);

	g_string_append_len(item->content, g_bytes_get_data(file->bytes, NULL),
			    (gssize)g_bytes_get_size(file->bytes));
	return item;
}

bool site_tool_upload(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(SitePlace) place = { 0 };
	g_auto(CageFile) file = { 0 };
	g_autoptr(SiteItem) item = NULL;

	if (!open_new_place(call, args, MEDIA_TYPE, &place, error) ||
	    !cage_read(call->cage, json_get_string(args, "path"), &file, error))
		return false;
	item = wrap_file(&file, json_get_string(args, "alt"));
	if (item->content->len == 0)
		return error_set(error, ERR_INVALID, "'%s' is empty; choose another file",
				 item->file);
	return check_new_item(call, item, error) &&
	       site_require(place.site, "upload_files", "upload files", error) &&
	       write_item(call, &place, "upload", NULL, item, out, error);
}
