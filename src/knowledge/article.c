#include "knowledge/article.h"

#include <md4c.h>

#include "knowledge/front_matter.h"

#define MAX_TAGS 200
#define MAX_LINK_BYTES 500

typedef struct {
	Article *article;
	const char *text;
	gsize length;
	char *prose;	  /* the text with blanks in place of code */
	GString *heading; /* while in one */
	gssize start;	  /* of its line; -1 before its first text */
} Parse;

static int enter_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	Parse *parse = data;

	if (type == MD_BLOCK_H) {
		parse->heading = g_string_new(NULL);
		parse->start = -1;
	}
	return 0;
}

static int leave_block(MD_BLOCKTYPE type, void *detail, void *data)
{
	Parse *parse = data;
	Heading heading = { .start = parse->start, .end = parse->length };

	if (type != MD_BLOCK_H)
		return 0;
	heading.text = g_string_free(g_steal_pointer(&parse->heading), FALSE);
	heading.level = (int)((MD_BLOCK_H_DETAIL *)detail)->level;
	g_strdelimit(heading.text, "\t\r\n", ' ');
	if (parse->start < 0)
		g_free(heading.text);
	else
		g_array_append_val(parse->article->headings, heading);
	return 0;
}

static int enter_span(MD_SPANTYPE type, void *detail, void *data)
{
	const MD_ATTRIBUTE *address = NULL;
	g_autofree char *target = NULL;
	Parse *parse = data;
	char *plain;

	if (type == MD_SPAN_A)
		address = &((MD_SPAN_A_DETAIL *)detail)->href;
	else if (type == MD_SPAN_IMG)
		address = &((MD_SPAN_IMG_DETAIL *)detail)->src;
	if (!address || !address->size)
		return 0;
	target = g_strndup(address->text, address->size);
	target[strcspn(target, "#?")] = '\0';
	if (!*target || g_uri_peek_scheme(target) || g_str_has_prefix(target, "//"))
		return 0;
	plain = g_uri_unescape_string(target, NULL);
	g_ptr_array_add(parse->article->links, plain ? plain : g_steal_pointer(&target));
	return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail, void *data)
{
	return 0;
}

static int take_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *data)
{
	Parse *parse = data;
	/* Line ends and indentation come from md4c's own constants. */
	gsize offset = (guintptr)text - (guintptr)parse->text;
	bool ours = offset < parse->length;

	if (type == MD_TEXT_CODE && ours)
		memset(parse->prose + offset, ' ', size);
	if (!parse->heading)
		return 0;
	g_string_append_len(parse->heading, text, size);
	if (parse->start < 0 && ours) {
		const char *before = memrchr(parse->text, '\n', offset);

		parse->start = before ? before + 1 - parse->text : 0;
	}
	return 0;
}

static void end_sections(GArray *headings)
{
	Heading *open[7] = { 0 }; /* by level */

	for (guint i = 0; i < headings->len; i++) {
		Heading *heading = &g_array_index(headings, Heading, i);

		for (gsize level = heading->level; level < G_N_ELEMENTS(open); level++) {
			if (open[level])
				open[level]->end = heading->start;
			open[level] = NULL;
		}
		open[heading->level] = heading;
	}
}

/* md4c's own wiki links know neither embeds nor the "\|" that a table needs. */
static void add_wiki_links(GPtrArray *links, const char *prose)
{
	for (const char *at = strstr(prose, "[["); at; at = strstr(at + 1, "[[")) {
		const char *target = at + 2, *end = target + strcspn(target, "[]\n");
		gsize length = strcspn(target, "[]\n|#\\");

		if (g_str_has_prefix(end, "]]") && length && length <= MAX_LINK_BYTES &&
		    (at == prose || at[-1] != '\\'))
			g_ptr_array_add(links, g_strndup(target, length));
	}
}

static bool is_tag_letter(const char *at)
{
	return g_unichar_isalnum(g_utf8_get_char(at)) || g_unichar_ismark(g_utf8_get_char(at)) ||
	       (*at && strchr("_-/", *at));
}

static void add_inline_tags(GStrv *tags, const char *prose)
{
	guint count = 0;

	for (const char *at = strchr(prose, '#'); at && count < MAX_TAGS;
	     at = strchr(at + 1, '#')) {
		g_autofree char *tag = NULL;
		const char *end = at + 1;

		if (at > prose && !g_unichar_isspace(g_utf8_get_char(g_utf8_prev_char(at))))
			continue;
		while (is_tag_letter(end))
			end = g_utf8_next_char(end);
		tag = g_strndup(at + 1, end - at - 1);
		if (tag[strspn(tag, "0123456789")]) {
			strv_add(tags, tag);
			count++;
		}
	}
}

static void read_matter(Article *article, const char *text)
{
	g_auto(GStrv) titles = front_matter_values(text, STRINGS("title", "titel"), "");
	g_auto(GStrv) tags = front_matter_values(text, STRINGS("tags", "tag"), ", ");

	article->title = titles ? g_strdup(titles[0]) : NULL;
	article->aliases = front_matter_values(text, STRINGS("aliases", "alias"), ",");
	strv_foreach(tag, tags)
		strv_add(&article->tags, *tag + (**tag == '#'));
}

static void heading_clear(void *heading)
{
	g_free(((Heading *)heading)->text);
}

void article_parse(Article *article, const char *text)
{
	static const MD_PARSER parser = {
		.flags = MD_FLAG_TABLES,
		.enter_block = enter_block,
		.leave_block = leave_block,
		.enter_span = enter_span,
		.leave_span = leave_span,
		.text = take_text,
	};
	g_autofree char *prose = g_strdup(text);
	Parse parse = { article, text, strlen(text), prose };
	gsize matter = front_matter_length(text);
	const Heading *first;

	article->links = g_ptr_array_new_with_free_func(g_free);
	article->headings = g_array_new(FALSE, FALSE, sizeof(Heading));
	g_array_set_clear_func(article->headings, heading_clear);
	read_matter(article, text);
	md_parse(text + matter, parse.length - matter, &parser, &parse);
	end_sections(article->headings);
	add_wiki_links(article->links, prose);
	add_inline_tags(&article->tags, prose + matter);
	first = (const Heading *)article->headings->data;
	if (!article->title && article->headings->len && first->level == 1 &&
	    first->start <= matter + strspn(text + matter, " \t\n"))
		article->title = g_strdup(first->text);
}

void article_clear(Article *article)
{
	g_clear_pointer(&article->title, g_free);
	g_clear_pointer(&article->aliases, g_strfreev);
	g_clear_pointer(&article->tags, g_strfreev);
	g_clear_pointer(&article->links, g_ptr_array_unref);
	g_clear_pointer(&article->headings, g_array_unref);
}
