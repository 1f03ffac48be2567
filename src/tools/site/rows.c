/* The rows of the site tools. */
#include "tools/catalog.h"
#include "tools/site/site.h"

static bool has_sites(const Config *config)
{
	return config->sites->len > 0;
}

/* clang-format off */
#define SITE_PARAM { .name = "site", .doc = "If there are several." }
#define ITEM_PARAM \
	{ .name = "item", .required = true, .aliases = "id path name", \
	  .doc = "Like page/13.", .brief = "Its name in site_list" }

#define READS (EFFECT_SITES | EFFECT_NETWORK | EFFECT_WAITS)
#define WRITES (READS | EFFECT_WRITES)

static const Param list_params[] = {
	{ .name = "type", .aliases = "post_type",
	  .doc = "page, post, media or a custom type. Default: some of each." },
	{ .name = "search", .max = 500, .aliases = "query q", .doc = "Words that it holds." },
	{ .name = "page", .type = PARAM_INT, .min = 1, .max = 100000, .doc = "Of a long list." },
	SITE_PARAM,
	{ 0 }
};

static const Param read_params[] = {
	ITEM_PARAM,
	{ .name = "offset", .type = PARAM_INT, .doc = "Byte to go on from.", .brief = "To read on" },
	SITE_PARAM,
	{ 0 }
};

static const Param edit_params[] = {
	ITEM_PARAM,
	{ .name = "old", .required = true, .aliases = "old_string old_text search find",
	  .doc = "Exact text that occurs once.", .brief = "Exact text that occurs once" },
	{ .name = "new", .required = true, .aliases = "new_string new_text replace replacement" },
	{ .name = "revision", .required = true, .masters_only = true,
	  .doc = "From site_read or the last change." },
	{ .name = "all", .type = PARAM_BOOL, .aliases = "replace_all", .doc = "Every match." },
	SITE_PARAM,
	{ 0 }
};

static const Param create_params[] = {
	{ .name = "type", .required = true, .aliases = "post_type",
	  .doc = "page, post or a custom type.", .brief = "Like page or post" },
	{ .name = "title", .required = true, .max = 1000 },
	{ .name = "content", .required = true, .aliases = "text body", .doc = "Blocks or HTML." },
	SITE_PARAM,
	{ 0 }
};

static const Param publish_params[] = {
	ITEM_PARAM,
	{ .name = "status", .choices = "publish draft pending private", .doc = "Default: publish." },
	{ .name = "revision", .doc = "Refuse if it has changed since." },
	SITE_PARAM,
	{ 0 }
};

static const Param upload_params[] = {
	{ .name = "path", .required = true, .aliases = "file" },
	{ .name = "alt", .max = 1000, .aliases = "alt_text",
	  .doc = "What an image shows.", .brief = "What it shows" },
	SITE_PARAM,
	{ 0 }
};

static const Tool tools[] = {
	{ .name = "site_list", .params = list_params, .run = site_tool_list,
	  .effects = READS, .available = has_sites,
	  .doc = "List a WordPress site's items, newest first: name, status, title.",
	  .brief = "List the website's pages, posts and media" },
	{ .name = "site_read", .params = read_params, .run = site_tool_read,
	  .effects = READS, .available = has_sites,
	  .doc = "Read an item's title and raw blocks, with its revision.",
	  .brief = "Read a page or post" },
	{ .name = "site_edit", .params = edit_params, .run = site_tool_edit,
	  .effects = WRITES | EFFECT_DESTROYS, .available = has_sites,
	  .doc = "Replace text in an item's content or title. A job, which can be undone.",
	  .brief = "Replace text in a page or post" },
	{ .name = "site_create", .params = create_params, .run = site_tool_create,
	  .effects = WRITES, .available = has_sites,
	  .doc = "Create a draft.",
	  .brief = "Create a new draft" },
	{ .name = "site_publish", .params = publish_params, .run = site_tool_publish,
	  .effects = WRITES | EFFECT_DESTROYS | EFFECT_RELEASES, .available = has_sites,
	  .doc = "Publish an item, or withdraw it." },
	{ .name = "site_upload", .params = upload_params, .run = site_tool_upload,
	  .effects = WRITES, .available = has_sites,
	  .doc = "Put a project file into the media library, where it is public.",
	  .brief = "Upload a file as a medium" },
	{ 0 }
};
/* clang-format on */

const Module site_module = { "sites", tools };
