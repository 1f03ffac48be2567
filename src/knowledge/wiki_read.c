#include "files/pager.h"
#include "knowledge/article.h"
#include "knowledge/wiki_views.h"
#include "search/words.h"

#define SUGGESTIONS 5
#define MASTER_BACKLINKS 500
#define SLAVE_BACKLINKS 10

/* A stretch of an article, in bytes. */
typedef struct {
	gsize start, end;
} LineRange;

typedef struct {
	Wiki *wiki;
	const GPtrArray *articles;
	const IndexedFile *entry;
	GString *text;
	Article article;
	gsize limit; /* of the whole output */
} Reader;

static void reader_clear(Reader *reader)
{
	article_clear(&reader->article);
	if (reader->text)
		g_string_free(reader->text, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static void append_paths(const Wiki *wiki, const GPtrArray *entries, guint limit, GString *out)
{
	for (guint i = 0; i < MIN(entries->len, limit); i++)
		g_string_append_printf(out, "%s%s", i ? ", " : "",
				       wiki_path(wiki, entries->pdata[i]));
	if (entries->len > limit)
		g_string_append_printf(out, " and %u more", entries->len - limit);
}

/* Suggests articles with a similar name or, failing that, with those words in them. */
static void refuse_unknown(Reader *reader, const char *name, GError **error)
{
	Wiki *wiki = reader->wiki;
	g_autoptr(GArray) near = wiki_find_near(reader->articles, name, SUGGESTIONS);
	g_autoptr(GString) list = g_string_new(NULL);
	g_autofree char *shown = text_excerpt(name, 80);
	g_auto(Query) query = { 0 };

	if (!near->len) {
		g_array_unref(near);
		near = index_search(wiki->locked.index, &wiki->scope, name, &query, error);
		if (!near)
			return;
		rank_keep_best(near, SUGGESTIONS);
	}
	for (guint i = 0; i < near->len; i++)
		wiki_append_name(wiki, g_array_index(near, Hit, i).entry,
				 g_string_append(list, i ? ", " : "did you mean: "));
	error_set(error, ERR_NOT_FOUND, "no article '%s'; %s", shown,
		  list->len ? list->str : "search with wiki_suche");
}

/* Takes "[[Name#Heading|label]]" apart. Returns the name, and the heading if there is one. */
static char *unwrap_link(const char *link, char **heading)
{
	char *name = g_strdup(link + strspn(link, "![ "));
	char *mark;

	name[strcspn(name, "|]")] = '\0';
	mark = strrchr(name, '#');
	*heading = mark && mark[1] ? g_strdup(mark + 1) : NULL;
	name[strcspn(name, "#")] = '\0';
	return name;
}

/* Finds the article and appends its head. `heading` gets the one that the name has in it. */
static const IndexedFile *choose(Reader *reader, const char *name, char **heading, GString *out,
				 GError **error)
{
	Wiki *wiki = reader->wiki;
	g_autofree char *bare = NULL;
	const IndexedFile *entry;
	guint tied;
	g_autoptr(GPtrArray) found = wiki_find(wiki, reader->articles, name, &tied);

	if (!found->len) {
		bare = unwrap_link(name, heading);
		g_ptr_array_unref(found);
		found = wiki_find(wiki, reader->articles, bare, &tied);
	}
	if (!found->len) {
		refuse_unknown(reader, bare, error);
		return NULL;
	}
	if (tied > 1) {
		append_paths(wiki, found, 20, out);
		error_set(error, ERR_INVALID,
			  "several articles are called '%s'; ask for one of: %s", name, out->str);
		return NULL;
	}
	entry = g_ptr_array_remove_index(found, 0);
	wiki_append_name(wiki, entry, g_string_append(out, "article: "));
	if (found->len)
		append_paths(wiki, found, SUGGESTIONS, g_string_append(out, "\nalso so called: "));
	return entry;
}

static bool load(Reader *reader, GError **error)
{
	bool binary;

	reader->text = scope_read(&reader->wiki->scope, reader->entry->path, &binary, error);
	if (!reader->text)
		return false;
	article_parse(&reader->article, reader->text->str);
	return !binary ||
	       error_set(error, ERR_INVALID, "'%s' is binary (it has NUL bytes); work without it",
			 wiki_path(reader->wiki, reader->entry));
}

/* Where a heading's name does not lead to it, the outline gives its bytes as "@START-END". */
static void append_outline(const Reader *reader, LineRange span, int depth, GString *out)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const GArray *headings = reader->article.headings;
	bool first = true;

	for (guint i = 0; i < headings->len; i++) {
		const Heading *heading = &g_array_index(headings, Heading, i);
		bool unique = g_hash_table_add(seen, words_key(heading->text));

		if (heading->start <= span.start || heading->start >= span.end)
			continue;
		if (first)
			g_string_append_printf(out, "\nthe beginning: section \"@%zu-%zu\"",
					       span.start, heading->start);
		first = false;
		if (heading->level > depth)
			continue;
		g_string_append_printf(out, "\n%.*s %s (%zu bytes", heading->level, "######",
				       heading->text, heading->end - heading->start);
		if (!unique)
			g_string_append_printf(out, ", section \"@%zu-%zu\"", heading->start,
					       heading->end);
		g_string_append_c(out, ')');
	}
}

/* Appends as many levels of the outline as fit. Returns false if that is none. */
static bool try_outline(const Reader *reader, LineRange span, GString *out)
{
	gsize before = out->len;

	for (int depth = 6; depth > 0; depth--) {
		g_string_append_printf(out,
				       "\n%zu bytes are more than you have room for; call again "
				       "with a heading as 'section':",
				       span.end - span.start);
		append_outline(reader, span, depth, out);
		if (out->len <= reader->limit && strstr(out->str + before, "\n#"))
			return true;
		g_string_truncate(out, before);
	}
	return false;
}

/* Appends what fits, leaving the reader half of its room to work with. */
static void append_page(const Reader *reader, LineRange span, GString *out)
{
	Span text = { reader->text->str + span.start, reader->text->str + span.end };
	gsize room = MAX((reader->limit - MIN(out->len, reader->limit)) / 2, 100);
	Span page = pager_cut(text, 0, room, room - room / 2);

	span_append(g_string_append(out, "\n\n"), page);
	if (page.end < text.end)
		g_string_append_printf(out, "\n[goes on in section \"@%zu-%zu\"]",
				       span.start + span_length(page), span.end);
}

static void append_span(const Reader *reader, LineRange span, bool paging, GString *out)
{
	gsize length = span.end - span.start;

	if (out->len + 2 + length <= reader->limit)
		g_string_append_len(g_string_append(out, "\n\n"), reader->text->str + span.start,
				    length);
	else if (paging || !try_outline(reader, span, out))
		append_page(reader, span, out);
}

static bool parse_range(const Reader *reader, const char *section, LineRange *span)
{
	const GString *text = reader->text;
	char *rest;

	if (section[0] != '@' || !g_ascii_isdigit(section[1]))
		return false;
	span->start = g_ascii_strtoull(section + 1, &rest, 10);
	span->end = *rest == '-' ? g_ascii_strtoull(rest + 1, NULL, 10) : text->len;
	span->start = text_fit(text->str, text->len, span->start);
	span->end = text_fit(text->str, text->len, span->end);
	return span->start < span->end;
}

/* The first heading of that name or, failing that, the only one that has the name in it. */
static const Heading *find_heading(const GArray *headings, const char *name)
{
	g_autofree char *key = words_key(name + strspn(name, "# "));
	const Heading *partial = NULL;
	guint partials = 0;

	for (guint i = 0; i < headings->len; i++) {
		const Heading *heading = &g_array_index(headings, Heading, i);
		g_autofree char *own = words_key(heading->text);

		if (g_str_equal(own, key))
			return heading;
		if (strstr(own, key) && partials++ == 0)
			partial = heading;
	}
	return partials == 1 ? partial : NULL;
}

static bool append_section(const Reader *reader, const char *section, GString *out, GError **error)
{
	const GArray *headings = reader->article.headings;
	const Heading *heading = find_heading(headings, section);
	g_auto(GStrv) choices = NULL;
	LineRange span;

	if (heading) {
		append_span(reader, (LineRange){ heading->start, heading->end }, false, out);
		return true;
	}
	if (parse_range(reader, section, &span)) {
		append_span(reader, span, true, out);
		return true;
	}
	for (guint i = 0; i < MIN(headings->len, 60); i++)
		strv_add(&choices, g_array_index(headings, Heading, i).text);
	return error_set_unknown(error, "section", section, (Strings)choices);
}

static void append_whole(const Reader *reader, GString *out)
{
	g_autoptr(GPtrArray) sources = wiki_backlinks(reader->articles, reader->entry);
	bool slave = reader->wiki->scope.call->job_context;

	g_string_append(out, sources->len ? "\nbacklinks: " : "\nbacklinks: none");
	append_paths(reader->wiki, sources, slave ? SLAVE_BACKLINKS : MASTER_BACKLINKS, out);
	append_span(reader, (LineRange){ 0, reader->text->len }, false, out);
}

bool wiki_read(Wiki *wiki, const char *name, const char *section, GString *out, GError **error)
{
	const Call *call = wiki->scope.call;
	g_auto(Reader) reader = { wiki,
				  .limit = call->job_context ? call->output_limit : G_MAXSIZE };
	g_autoptr(GString) page = g_string_new(NULL);
	g_autofree char *linked = NULL;

	reader.articles = index_refresh(wiki->locked.index, &wiki->scope, error);
	reader.entry = reader.articles ? choose(&reader, name, &linked, page, error) : NULL;
	if (!reader.entry || !load(&reader, error))
		return false;
	/* A link may also point at a block, or at a heading that is gone. */
	if (!section && linked && find_heading(reader.article.headings, linked))
		section = linked;
	if (!section)
		append_whole(&reader, page);
	else if (!append_section(&reader, section, page, error))
		return false;
	g_string_append_len(out, page->str, page->len);
	return true;
}
