#include "web/content.h"

#include "base/text.h"

/* With less text than this left, the search for chrome has probably taken the content too. */
#define LITTLE_BYTES 200

#define TAG(name, kind) [GUMBO_TAG_##name] = PART_##kind

/* clang-format off */
static const guint8 kinds[GUMBO_TAG_LAST + 1] = {
	TAG(A, LINK), TAG(IMG, IMAGE), TAG(BR, BREAK), TAG(SUP, RAISED), TAG(SUB, LOWERED),
	TAG(CODE, CODE), TAG(KBD, CODE), TAG(SAMP, CODE), TAG(TT, CODE),
	TAG(B, STRONG), TAG(STRONG, STRONG), TAG(I, EMPHASIS), TAG(EM, EMPHASIS),
	TAG(DEL, DELETED), TAG(S, DELETED), TAG(STRIKE, DELETED),

	TAG(DIV, DIVISION), TAG(CENTER, DIVISION), TAG(FORM, DIVISION), TAG(FIELDSET, DIVISION),
	TAG(LEGEND, DIVISION), TAG(SUMMARY, DIVISION), TAG(FIGCAPTION, DIVISION),
	TAG(HGROUP, DIVISION), TAG(DT, DIVISION), TAG(NOSCRIPT, DIVISION), TAG(FRAME, DIVISION),
	TAG(P, PARAGRAPH), TAG(MAIN, PARAGRAPH), TAG(ARTICLE, PARAGRAPH), TAG(SECTION, PARAGRAPH),
	TAG(HEADER, PARAGRAPH), TAG(FOOTER, PARAGRAPH), TAG(NAV, PARAGRAPH), TAG(ASIDE, PARAGRAPH),
	TAG(ADDRESS, PARAGRAPH), TAG(FIGURE, PARAGRAPH), TAG(DETAILS, PARAGRAPH),
	TAG(DL, PARAGRAPH), TAG(DD, PARAGRAPH), TAG(CAPTION, PARAGRAPH), TAG(HR, PARAGRAPH),
	TAG(H1, HEADING), TAG(H2, HEADING), TAG(H3, HEADING),
	TAG(H4, HEADING), TAG(H5, HEADING), TAG(H6, HEADING),
	TAG(UL, LIST), TAG(OL, LIST), TAG(MENU, LIST), TAG(DIR, LIST), TAG(LI, ITEM),
	TAG(PRE, PREFORMATTED), TAG(LISTING, PREFORMATTED), TAG(XMP, PREFORMATTED),
	TAG(PLAINTEXT, PREFORMATTED), TAG(BLOCKQUOTE, QUOTE),
	TAG(TABLE, TABLE), TAG(TR, ROW), TAG(TD, CELL), TAG(TH, CELL),

	TAG(HEAD, HIDDEN), TAG(TITLE, HIDDEN), TAG(SCRIPT, HIDDEN), TAG(STYLE, HIDDEN),
	TAG(SVG, HIDDEN), TAG(CANVAS, HIDDEN), TAG(IFRAME, HIDDEN), TAG(NOEMBED, HIDDEN),
	TAG(NOFRAMES, HIDDEN), TAG(VIDEO, HIDDEN), TAG(AUDIO, HIDDEN), TAG(SELECT, HIDDEN),
	TAG(DATALIST, HIDDEN), TAG(TEXTAREA, HIDDEN), TAG(RP, HIDDEN),
};

static const char *const chrome_roles[] = {
	"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar",
	NULL
};

/* Words in a class or id that mark chrome, if the element is mostly links. */
static const char *const chrome_words[] = {
	"nav", "navbar", "navigation", "navbox", "menu", "sidebar",
	"breadcrumb", "breadcrumbs", "header", "footer", "masthead", "toc", "share", "sharing",
	"social", "related", "skip", "editsection", "ad", "ads", "advert", "promo", NULL
};

/* Parts of a class or id that mark chrome, whatever the element holds. */
static const char *const chrome_names[] = {
	"cookie-banner", "cookiebanner", "cookie-consent", "cookieconsent", "cookie-notice",
	"consent-banner", "navheader", "navfooter", NULL
};
/* clang-format on */

typedef struct {
	WebContent *content;
	WebPart *main, *article; /* the largest of each */
	gsize all_bytes;	 /* chrome included */
} Survey;

/* What lies around an element. */
typedef struct {
	bool content, heading, chrome;
} Within;

static bool has_value(const GumboNode *node, const char *attribute, const char *value)
{
	return g_strcmp0(dom_attribute(node, attribute), value) == 0;
}

static bool is_hidden(const GumboNode *node)
{
	const char *style = dom_attribute(node, "style"), *hidden = dom_attribute(node, "hidden");
	const char *id = dom_attribute(node, "id");

	/* A tab is a click away, and a hidden <body> waits for a script to show it. */
	if (node->v.element.tag == GUMBO_TAG_BODY || node->v.element.tag == GUMBO_TAG_HTML ||
	    has_value(node, "role", "tabpanel"))
		return false;
	/* React streams content in hidden elements "S:0", "S:1" and so on, which a script moves. */
	if (hidden && id && g_str_has_prefix(id, "S:"))
		return false;
	return (hidden && !g_str_equal(hidden, "until-found")) ||
	       has_value(node, "aria-hidden", "true") ||
	       (style && (strcasestr(style, "display:none") || strcasestr(style, "display: none")));
}

static bool is_main(const GumboNode *node)
{
	return node->v.element.tag == GUMBO_TAG_MAIN || has_value(node, "role", "main");
}

static bool names_chrome(const char *names, bool mostly_links)
{
	g_autofree char *lower = NULL;
	g_auto(GStrv) words = NULL;

	if (!names)
		return false;
	lower = g_ascii_strdown(names, 200);
	strv_foreach(name, chrome_names) {
		if (strstr(lower, *name))
			return true;
	}
	words = mostly_links ? g_strsplit_set(lower, " -_", -1) : NULL;
	strv_foreach(word, words) {
		if (strv_has(chrome_words, *word))
			return true;
	}
	return false;
}

static bool is_chrome_by_tag(const GumboNode *node, Within within)
{
	const char *role = dom_attribute(node, "role");

	switch (node->v.element.tag) {
	case GUMBO_TAG_NAV:
	case GUMBO_TAG_NOSCRIPT:
		return true;
	case GUMBO_TAG_BUTTON:
		return !within.heading && !dom_attribute(node, "aria-expanded");
	case GUMBO_TAG_FOOTER:
		return !within.content;
	default:
		return role && strv_has(chrome_roles, role);
	}
}

static bool is_chrome_by_text(const WebPart *part, Within within)
{
	GumboTag tag = part->node->v.element.tag;
	bool mostly_links = part->link_bytes * 2 > part->bytes;

	if (mostly_links &&
	    (tag == GUMBO_TAG_ASIDE || (tag == GUMBO_TAG_HEADER && !within.content)))
		return true;
	/* A linked heading, and a section whose id is made from its title, are content. */
	if (!part->bytes || within.heading || part->kind == PART_HEADING ||
	    part->kind == PART_LINK || tag == GUMBO_TAG_SECTION || tag == GUMBO_TAG_ARTICLE ||
	    tag == GUMBO_TAG_BODY || tag == GUMBO_TAG_HTML)
		return false;
	return names_chrome(dom_attribute(part->node, "class"), mostly_links) ||
	       (part->kind >= PART_DIVISION &&
		names_chrome(dom_attribute(part->node, "id"), mostly_links));
}

static WebPart *add_part(Survey *survey, const GumboNode *node, PartKind kind)
{
	WebPart *part = g_new(WebPart, 1);

	*part = (WebPart){ .kind = kind, .node = node };
	g_ptr_array_add(survey->content->parts, part);
	return part;
}

static WebPart *add_text(Survey *survey, const GumboNode *node, const char *text)
{
	WebPart *part = add_part(survey, node, PART_TEXT);

	part->text = text;
	for (; *text; text++)
		part->bytes += (guchar)*text > ' ';
	survey->all_bytes += part->bytes;
	return part;
}

/* MathML read as text runs its symbols together, but usually brings its TeX source along. */
static const char *formula_of(const GumboNode *math)
{
	const char *given = dom_attribute(math, "alttext");
	const GumboNode *semantics = dom_child(math, GUMBO_TAG_UNKNOWN);

	for (guint i = 0; !given && semantics && dom_nth(semantics, i); i++) {
		const GumboNode *note = dom_nth(semantics, i);

		if (note->type == GUMBO_NODE_ELEMENT && dom_nth(note, 0) &&
		    has_value(note, "encoding", "application/x-tex") &&
		    dom_nth(note, 0)->type == GUMBO_NODE_TEXT)
			given = dom_nth(note, 0)->v.text.text;
	}
	return given;
}

static WebPart *survey_node(Survey *survey, const GumboNode *node, Within within);

static void survey_children(Survey *survey, WebPart *part, Within within)
{
	WebPart **tail = &part->first;

	for (guint i = 0; dom_nth(part->node, i); i++) {
		WebPart *child = survey_node(survey, dom_nth(part->node, i), within);

		if (!child)
			continue;
		*tail = child;
		tail = &child->next;
		part->holds |= child->holds | 1U << child->kind;
		part->bytes += child->chrome ? 0 : child->bytes;
		part->link_bytes += child->chrome ? 0 : child->link_bytes;
	}
	if (part->kind == PART_LINK)
		part->link_bytes = part->bytes;
}

static void keep_larger(WebPart **largest, WebPart *part)
{
	if (!*largest || part->bytes > (*largest)->bytes)
		*largest = part;
}

static WebPart *survey_element(Survey *survey, const GumboNode *node, Within within)
{
	GumboTag tag = node->v.element.tag;
	const char *formula = tag == GUMBO_TAG_MATH ? formula_of(node) : NULL;
	WebPart *part =
		add_part(survey, node, formula ? PART_CODE : kinds[MIN(tag, GUMBO_TAG_LAST)]);
	const WebPart *earlier_main = survey->main;
	bool by_tag = is_chrome_by_tag(node, within);
	Within inner = {
		.content = within.content || is_main(node) || tag == GUMBO_TAG_ARTICLE ||
			   tag == GUMBO_TAG_BLOCKQUOTE,
		.heading = within.heading || part->kind == PART_HEADING,
		.chrome = within.chrome || by_tag,
	};

	if (formula) {
		part->first = add_text(survey, node, formula);
		part->bytes = part->first->bytes;
		return part;
	}
	if (part->kind == PART_LINK && !dom_attribute(node, "href"))
		part->kind = PART_INLINE;
	survey_children(survey, part, inner);
	if (is_main(node))
		keep_larger(&survey->main, part);
	if (tag == GUMBO_TAG_ARTICLE && !inner.chrome)
		keep_larger(&survey->article, part);
	/* Whatever it calls itself, an element around the main content is no chrome. */
	part->chrome = survey->main == earlier_main && (by_tag || is_chrome_by_text(part, within));
	return part;
}

static WebPart *survey_node(Survey *survey, const GumboNode *node, Within within)
{
	if (node->type == GUMBO_NODE_COMMENT || node->type == GUMBO_NODE_TEMPLATE)
		return NULL;
	if (node->type != GUMBO_NODE_ELEMENT)
		return add_text(survey, node, node->v.text.text);
	if (kinds[MIN(node->v.element.tag, GUMBO_TAG_LAST)] == PART_HIDDEN)
		return NULL;
	/* Formulas are often hidden, in favour of a picture of them. */
	if (is_hidden(node) && !dom_child(node, GUMBO_TAG_MATH))
		return NULL;
	return survey_element(survey, node, within);
}

static gsize prose_of(const WebPart *part)
{
	return part->bytes - part->link_bytes;
}

/* Whether `part` has at least this many tenths of the text outside links that `whole` has. */
static bool carries(const WebPart *part, const WebPart *whole, gsize tenths)
{
	return part && part->bytes && prose_of(part) * 10 >= prose_of(whole) * tenths;
}

void content_find(const Dom *dom, WebContent *content)
{
	Survey survey = { .content = content };
	const WebPart *page;

	content->parts = g_ptr_array_new_with_free_func(g_free);
	content->main = page = survey_element(&survey, dom_root(dom), (Within){ 0 });
	if (carries(survey.main, page, 3)) {
		content->main = survey.main;
	} else if (carries(survey.article, page, 9) && prose_of(survey.article) > LITTLE_BYTES) {
		content->main = survey.article;
	} else if (page->bytes < LITTLE_BYTES && page->bytes * 10 < survey.all_bytes) {
		for (guint i = 0; i < content->parts->len; i++)
			((WebPart *)content->parts->pdata[i])->chrome = false;
	}
}

void content_clear(WebContent *content)
{
	g_clear_pointer(&content->parts, g_ptr_array_unref);
}
