#include "web/markdown.h"

#include <stdlib.h>

#include "base/error.h"
#include "web/charset.h"
#include "web/content.h"
#include "web/url.h"
#include "web/writer.h"

#define MAX_COLUMNS 64
#define MAX_CELL_BYTES 2000 /* a cell with more is a column of the page's layout */

typedef struct {
	Writer writer;
	GUri *base;
	const char *fragment; /* unescaped; NULL when there is none, and once it is found */
	gsize anchor;
	guint32 open; /* 1 << kind, for each kind of span that is open */
	int lists;    /* how many lie around */
	bool titled;  /* an <h1> was written */
} Page;

static const char *const permalink_signs[] = { "#", "¶", "§", "🔗", "\u200b", NULL };

static const char *const span_marks[][2] = {
	[PART_STRONG] = { "**", "**" },	 [PART_EMPHASIS] = { "*", "*" },
	[PART_DELETED] = { "~~", "~~" }, [PART_RAISED] = { "^", "" },
	[PART_LOWERED] = { "_", "" },
};

static void render(Page *page, const WebPart *part);

static void render_children(Page *page, const WebPart *part)
{
	for (const WebPart *child = part->first; child; child = child->next)
		render(page, child);
}

static void render_flat(Page *page, const WebPart *part)
{
	page->writer.flat++;
	render_children(page, part);
	page->writer.flat--;
}

static void render_block(Page *page, const WebPart *part, int line_ends)
{
	writer_break(&page->writer, line_ends);
	render_children(page, part);
	writer_break(&page->writer, line_ends);
}

/* Two <code> side by side in a <pre> are lines, or variants of which a script shows one. */
static bool ends_line(const WebPart *part)
{
	return part->kind >= PART_DIVISION ||
	       (part->kind == PART_CODE && part->next && part->next->kind == PART_CODE &&
		part->node->parent->v.element.tag == GUMBO_TAG_PRE);
}

static void gather_text(const WebPart *part, GString *text)
{
	for (const WebPart *child = part->first; child; child = child->next) {
		if (child->kind == PART_TEXT)
			g_string_append(text, child->text);
		else if (child->node->v.element.tag != GUMBO_TAG_BUTTON)
			gather_text(child, text);
		if (child->kind == PART_BREAK ||
		    (ends_line(child) && text->len && text->str[text->len - 1] != '\n'))
			g_string_append_c(text, '\n');
	}
}

/* The text within `part` as it stands in the page. */
static char *text_of(const WebPart *part)
{
	GString *text = g_string_new(NULL);

	gather_text(part, text);
	return g_string_free(text, FALSE);
}

static bool parentheses_match(const char *text)
{
	int depth = 0;

	for (; *text && depth >= 0; text++)
		depth += (*text == '(') - (*text == ')');
	return depth == 0;
}

/* "](ADDRESS)", or NULL for a reference that a reader could not follow. */
static char *link_ending(const Page *page, const char *reference)
{
	g_autofree char *trimmed =
		g_strstrip(g_strndup(reference ? reference : "", URL_MAX_BYTES + 1));
	g_autofree char *absolute = NULL, *masked = NULL, *escaped = NULL;
	g_autoptr(GUri) url = NULL;

	if (!*trimmed || *trimmed == '#' || strlen(trimmed) > URL_MAX_BYTES)
		return NULL;
	url = g_uri_parse_relative(page->base, trimmed, g_uri_get_flags(page->base), NULL);
	if (!url || !strv_has(STRINGS("https", "http", "mailto", "ftp"), g_uri_get_scheme(url)))
		return NULL;
	absolute = g_uri_to_string(url);
	masked = mask_text(page->writer.masker, absolute);
	escaped = g_uri_escape_string(
		masked, parentheses_match(masked) ? "!$&'*+,;=:@/?%#[]()" : "!$&'*+,;=:@/?%#[]",
		TRUE);
	return g_strconcat("](", escaped, ")", NULL);
}

static bool is_permalink(const WebPart *link)
{
	bool may_be = link->bytes <= 4 && strchr(dom_attribute(link->node, "href"), '#');
	g_autofree char *text = may_be ? text_of(link) : NULL;

	return text && strv_has(permalink_signs, g_strstrip(text));
}

static void render_link(Page *page, const WebPart *part)
{
	Writer *writer = &page->writer;
	g_autofree char *ending = NULL;
	gsize opened;

	if (is_permalink(part))
		return;
	ending = writer->in_link ? NULL : link_ending(page, dom_attribute(part->node, "href"));
	if (!ending) {
		render_children(page, part);
		return;
	}
	if (part->holds & HOLDS_BLOCKS)
		writer_break(writer, 1);
	opened = writer_open(writer, "[");
	writer->in_link++;
	render_flat(page, part);
	writer->in_link--;
	writer_close(writer, opened, ending);
	if (part->holds & HOLDS_BLOCKS)
		writer_break(writer, 1);
}

/* An image without a description is decoration; one within a link lends the link its text. */
static void render_image(Page *page, const WebPart *part)
{
	Writer *writer = &page->writer;
	const char *description = dom_attribute(part->node, "alt");
	g_autofree char *ending = NULL;
	gsize opened;

	if (text_is_blank(description))
		return;
	ending = writer->in_link ? NULL : link_ending(page, dom_attribute(part->node, "src"));
	opened = writer_open(writer, ending ? "![" : "");
	writer->in_link++;
	writer_text(writer, description);
	writer->in_link--;
	writer_close(writer, opened, ending ? ending : "");
}

static void render_frame(Page *page, const WebPart *part)
{
	g_autofree char *ending = link_ending(page, dom_attribute(part->node, "src"));

	if (!ending)
		return;
	writer_break(&page->writer, 1);
	writer_markup(&page->writer, "[frame");
	writer_markup(&page->writer, ending);
}

/* Marks cannot span blocks, and mean nothing more when doubled. */
static void render_span(Page *page, const WebPart *part)
{
	guint32 bit = 1U << part->kind;
	gsize opened;

	if (page->open & bit || part->holds & HOLDS_BLOCKS) {
		render_children(page, part);
		return;
	}
	opened = writer_open(&page->writer, span_marks[part->kind][0]);
	page->open |= bit;
	render_children(page, part);
	page->open &= ~bit;
	writer_close(&page->writer, opened, span_marks[part->kind][1]);
}

static void render_code(Page *page, const WebPart *part)
{
	g_autofree char *text = NULL;

	/* Backticks around a link would show its source, and around a block would flatten it. */
	if (part->holds & HOLDS_BLOCKS || (part->bytes && part->link_bytes == part->bytes)) {
		render_children(page, part);
		return;
	}
	text = text_of(part);
	writer_code(&page->writer, text);
}

static char *language_of(const GumboNode *node)
{
	const char *classes = node ? dom_attribute(node, "class") : NULL;

	strv_foreach(prefix, STRINGS("language-", "lang-")) {
		const char *name = classes ? strstr(classes, *prefix) : NULL;

		if (name) {
			name += strlen(*prefix);
			return g_strndup(name, strspn(name, G_CSET_a_2_z G_CSET_DIGITS "+#-"));
		}
	}
	return NULL;
}

static void render_preformatted(Page *page, const WebPart *part)
{
	g_autofree char *inner = language_of(dom_child(part->node, GUMBO_TAG_CODE));
	g_autofree char *outer = language_of(part->node);
	g_autofree char *text = text_of(part);

	if (page->writer.flat) {
		page->writer.space = true;
		writer_code(&page->writer, text);
	} else {
		writer_fence(&page->writer, text, inner ? inner : outer);
	}
}

static void render_heading(Page *page, const WebPart *part)
{
	Writer *writer = &page->writer;
	int level = part->node->v.element.tag - GUMBO_TAG_H1 + 1;
	gsize opened;

	writer_break(writer, 2);
	opened = writer_open(writer, writer->flat ? "" : &"###### "[6 - level]);
	render_flat(page, part);
	page->titled |= writer_close(writer, opened, "") && level == 1;
	writer_break(writer, 2);
}

static void render_indented(Page *page, const WebPart *part, const char *marker)
{
	gsize indented = writer_indent(&page->writer, marker);

	render_children(page, part);
	writer_outdent(&page->writer, indented);
}

static int number_in(const WebPart *part, const char *attribute, int fallback, int max)
{
	const char *text = dom_attribute(part->node, attribute);

	return text && g_ascii_isdigit(*text) ? MIN(strtol(text, NULL, 10), max) : fallback;
}

static void render_list(Page *page, const WebPart *list)
{
	bool ordered = list->node->v.element.tag == GUMBO_TAG_OL;
	int number = number_in(list, "start", 1, 100000000), line_ends = page->lists++ ? 1 : 2;
	char marker[16];

	writer_break(&page->writer, line_ends);
	for (const WebPart *child = list->first; child; child = child->next) {
		if (child->kind == PART_ITEM && ordered && !child->chrome) {
			number = number_in(child, "value", number, 100000000);
			g_snprintf(marker, sizeof marker, "%d. ", number++);
			render_indented(page, child, marker);
		} else {
			render(page, child);
		}
		/* The paragraphs of items would set them a blank line apart. */
		if (child->kind == PART_ITEM && child->bytes)
			page->writer.line_ends = MIN(page->writer.line_ends, 1);
	}
	page->lists--;
	writer_break(&page->writer, line_ends);
}

static void collect_rows(const WebPart *part, GPtrArray *rows)
{
	for (const WebPart *child = part->first; child; child = child->next) {
		if (child->kind == PART_ROW && !child->chrome && child->holds & 1U << PART_CELL)
			g_ptr_array_add(rows, (void *)child);
		else if (child->kind == PART_INLINE)
			collect_rows(child, rows);
	}
}

/* Many tables only lay a page out, and read better as a run of blocks. */
static bool holds_data(const WebPart *table, const GPtrArray *rows)
{
	int widest = 0;

	if (rows->len < 2 || table->holds & 1U << PART_TABLE ||
	    g_strcmp0(dom_attribute(table->node, "role"), "presentation") == 0)
		return false;
	for (guint i = 0; i < rows->len; i++) {
		int cells = 0;

		for (const WebPart *cell = ((WebPart *)rows->pdata[i])->first; cell;
		     cell = cell->next) {
			if (cell->holds & 1U << PART_PREFORMATTED ||
			    (cell->holds & HOLDS_BLOCKS && cell->bytes > MAX_CELL_BYTES))
				return false;
			cells += cell->kind == PART_CELL;
		}
		widest = MAX(widest, cells);
	}
	return widest > 1;
}

static void end_cell(Writer *writer)
{
	writer->space = true;
	writer_markup(writer, "|");
	writer->space = true;
}

/* `spans` counts, for each column, the rows that a cell above still covers. Returns the width. */
static int render_row(Page *page, const WebPart *row, int spans[MAX_COLUMNS])
{
	int column = 0;

	writer_break(&page->writer, 1);
	end_cell(&page->writer);
	for (const WebPart *cell = row->first; cell; cell = cell->next) {
		if (cell->kind != PART_CELL)
			continue;
		for (; column < MAX_COLUMNS && spans[column]; column++)
			end_cell(&page->writer);
		render_flat(page, cell);
		for (int more = number_in(cell, "colspan", 1, MAX_COLUMNS);; more--) {
			end_cell(&page->writer);
			if (column++ < MAX_COLUMNS)
				spans[column - 1] = number_in(cell, "rowspan", 1, G_MAXUINT16);
			if (more <= 1)
				break;
		}
	}
	for (int i = 0; i < MAX_COLUMNS; i++)
		spans[i] -= spans[i] > 0;
	return column;
}

/* Markdown drops the cells past those of the first row, so that row is widened afterwards. */
static void render_rows(Page *page, const GPtrArray *rows)
{
	g_autoptr(GString) rule = g_string_new(NULL);
	Writer *writer = &page->writer;
	int spans[MAX_COLUMNS] = { 0 };
	int first = render_row(page, rows->pdata[0], spans), widest = first;
	gsize first_end = writer->out->len;

	for (guint i = 1; i < rows->len; i++) {
		int width = render_row(page, rows->pdata[i], spans);

		widest = MAX(widest, width);
	}
	for (int i = first; i < widest; i++)
		g_string_append(rule, " |");
	g_string_append_printf(rule, "\n%s|", writer->margin->str);
	for (int i = 0; i < widest; i++)
		g_string_append(rule, "-|");
	if (!writer_is_full(writer))
		g_string_insert(writer->out, first_end, rule->str);
}

static void render_table(Page *page, const WebPart *table)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	collect_rows(table, rows);
	if (page->writer.flat || !table->bytes || !holds_data(table, rows)) {
		render_block(page, table, 2);
		return;
	}
	for (const WebPart *child = table->first; child; child = child->next) {
		if (child->kind == PART_PARAGRAPH)
			render(page, child);
	}
	writer_break(&page->writer, 2);
	page->writer.in_table++;
	render_rows(page, rows);
	page->writer.in_table--;
	writer_break(&page->writer, 2);
}

static void note_anchor(Page *page, const GumboNode *node)
{
	if (g_strcmp0(dom_attribute(node, "id"), page->fragment) == 0 ||
	    g_strcmp0(dom_attribute(node, "name"), page->fragment) == 0) {
		page->anchor = page->writer.out->len;
		page->fragment = NULL;
	}
}

static void render_break(Page *page, const WebPart *part)
{
	writer_break(&page->writer, page->writer.line_ends ? 2 : 1);
}

static void render_division(Page *page, const WebPart *part)
{
	if (part->node->v.element.tag == GUMBO_TAG_FRAME)
		render_frame(page, part);
	render_block(page, part, 1);
}

static void render_paragraph(Page *page, const WebPart *part)
{
	render_block(page, part, 2);
}

static void render_quote(Page *page, const WebPart *part)
{
	writer_break(&page->writer, 2);
	render_indented(page, part, "> ");
	writer_break(&page->writer, 2);
}

static void render_item(Page *page, const WebPart *part)
{
	render_indented(page, part, "- ");
}

/* Outside a table of data, short cells share their row's line. */
static void render_cell(Page *page, const WebPart *part)
{
	page->writer.space = true;
	render_children(page, part);
}

static void render_text(Page *page, const WebPart *part)
{
	writer_text(&page->writer, part->text);
}

static void (*const renderers[])(Page *page, const WebPart *part) = {
	[PART_INLINE] = render_children,     [PART_TEXT] = render_text,
	[PART_LINK] = render_link,	     [PART_IMAGE] = render_image,
	[PART_CODE] = render_code,	     [PART_STRONG] = render_span,
	[PART_EMPHASIS] = render_span,	     [PART_DELETED] = render_span,
	[PART_RAISED] = render_span,	     [PART_LOWERED] = render_span,
	[PART_BREAK] = render_break,	     [PART_DIVISION] = render_division,
	[PART_PARAGRAPH] = render_paragraph, [PART_HEADING] = render_heading,
	[PART_QUOTE] = render_quote,	     [PART_LIST] = render_list,
	[PART_ITEM] = render_item,	     [PART_PREFORMATTED] = render_preformatted,
	[PART_TABLE] = render_table,	     [PART_ROW] = render_division,
	[PART_CELL] = render_cell,
};

static void render(Page *page, const WebPart *part)
{
	if (part->chrome || writer_is_full(&page->writer))
		return;
	if (page->fragment && part->kind != PART_TEXT)
		note_anchor(page, part->node);
	renderers[part->kind](page, part);
}

static GUri *base_of(const GumboNode *head, GUri *url)
{
	const GumboNode *base = dom_child(head, GUMBO_TAG_BASE);
	const char *reference = base ? dom_attribute(base, "href") : NULL;
	GUri *named = reference && strlen(reference) < URL_MAX_BYTES
			      ? g_uri_parse_relative(url, reference, g_uri_get_flags(url), NULL)
			      : NULL;

	return named ? named : g_uri_ref(url);
}

/* Puts the page's <title> before content that has no first-level heading. */
static void add_title(Page *page, const GumboNode *head)
{
	const GumboNode *title = dom_child(head, GUMBO_TAG_TITLE);
	const GumboNode *text = title ? dom_nth(title, 0) : NULL;
	g_auto(Writer) line = { 0 };

	writer_init(&line, page->writer.masker);
	if (page->titled || !page->writer.out->len || !text || text->type != GUMBO_NODE_TEXT)
		return;
	writer_open(&line, "# ");
	writer_text(&line, text->v.text.text);
	writer_close(&line, 0, "\n\n");
	g_string_prepend(page->writer.out, line.out->str);
	page->anchor += page->anchor ? line.out->len : 0;
}

/* Cleans and masks `text`, and returns where the line at or just after `offset` starts then. */
static gsize finish(const Masker *masker, GString *text, gsize offset)
{
	gsize lines = 0, start = 0;

	offset += strspn(text->str + offset, "\n");
	for (gsize i = 0; i < offset; i++)
		lines += text->str[i] == '\n';
	charset_drop_controls(text);
	mask_apply(masker, text);
	while (lines-- && start < text->len)
		start += strcspn(text->str + start, "\n") + 1;
	return start < text->len ? start : 0;
}

GString *markdown_render(const Dom *dom, GUri *url, const Masker *masker, gsize *anchor,
			 GError **error)
{
	const GumboNode *head = dom_child(dom_root(dom), GUMBO_TAG_HEAD);
	g_autofree char *fragment = g_uri_unescape_string(g_uri_get_fragment(url), NULL);
	g_autoptr(GUri) base = base_of(head, url);
	Page page = { .base = base, .fragment = fragment };
	g_auto(WebContent) content = { 0 };
	GString *text = NULL;

	content_find(dom, &content);
	writer_init(&page.writer, masker);
	render_children(&page, content.main);
	add_title(&page, head);
	if (writer_is_full(&page.writer)) {
		error_set(error, ERR_LIMIT, "its text is longer than %d bytes", WRITER_MAX_BYTES);
	} else {
		text = g_steal_pointer(&page.writer.out);
		*anchor = finish(masker, text, MIN(page.anchor, text->len));
	}
	writer_clear(&page.writer);
	return text;
}
