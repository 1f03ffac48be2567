/* libyaml says where the nodes on a path are; the change is then made in the text. */
#include <yaml.h>

#include "base/error.h"
#include "setup/markup.h"

#define INDENT 2

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

/* A node on the path. Positions count characters, as libyaml does. */
typedef struct {
	enum {
		SHAPE_NOTHING, /* null, or {} */
		SHAPE_BLOCK,   /* a mapping by indentation */
		SHAPE_BRACES,
		SHAPE_OTHER,
		SHAPE_SHARED, /* has an anchor or a tag, or is an alias */
	} shape;
	yaml_mark_t key, key_end, start, end;
	gsize indent; /* of a mapping's keys */
	bool open;    /* being read */
} Node;

typedef struct {
	yaml_parser_t parser;
	Strings path;
	Node nodes[MARKUP_MAX_DEPTH]; /* the root, then one for each word of the path */
	guint found;		      /* of the words */
	GString *scalars;	      /* all that the path's last node holds */
} Reader;

static void reader_clear(Reader *reader)
{
	yaml_parser_delete(&reader->parser);
	g_string_free(reader->scalars, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static const char *scalar_of(const yaml_event_t *event)
{
	return event->type == YAML_SCALAR_EVENT ? (char *)event->data.scalar.value : NULL;
}

static int shape_of(const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		if (event->data.scalar.anchor)
			return SHAPE_SHARED;
		return event->data.scalar.plain_implicit &&
				       strv_has(STRINGS("", "~", "null", "Null", "NULL"),
						scalar_of(event))
			       ? SHAPE_NOTHING
			       : SHAPE_OTHER;
	case YAML_MAPPING_START_EVENT:
		if (event->data.mapping_start.anchor || event->data.mapping_start.tag)
			return SHAPE_SHARED;
		return event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE ? SHAPE_BRACES
										  : SHAPE_BLOCK;
	case YAML_SEQUENCE_START_EVENT:
		return event->data.sequence_start.anchor ? SHAPE_SHARED : SHAPE_OTHER;
	default:
		return SHAPE_SHARED;
	}
}

static bool read_node(Reader *reader, const yaml_event_t *first, guint depth, Node *node);

/* Of a mapping or a sequence, up to its end. */
static bool read_children(Reader *reader, bool mapping, guint depth, Node *node)
{
	bool on_path = mapping && node == &reader->nodes[depth] && reader->path[depth];
	bool wanted = false;
	Node aside = { 0 };

	for (guint count = 0;; count++) {
		g_auto(yaml_event_t) event = { 0 };
		Node *child = wanted ? &reader->nodes[depth + 1] : &aside;

		if (!yaml_parser_parse(&reader->parser, &event))
			return false;
		if (event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT) {
			/* A block's end event lies past the comments that follow it. */
			if (event.end_mark.index > event.start_mark.index)
				node->end = event.end_mark;
			if (count == 0 && node->shape == SHAPE_BRACES &&
			    node->start.line == node->end.line)
				node->shape = SHAPE_NOTHING;
			return true;
		}
		if (wanted) {
			*child = (Node){ .key = aside.start, .key_end = aside.end };
			reader->found = depth + 1;
			g_string_truncate(reader->scalars, 0);
		}
		if (!read_node(reader, &event, depth + 1, child))
			return false;
		if (count == 0)
			node->indent = event.start_mark.column;
		node->end = child->end;
		wanted = on_path && count % 2 == 0 &&
			 g_strcmp0(scalar_of(&event), reader->path[depth]) == 0;
	}
}

static bool read_node(Reader *reader, const yaml_event_t *first, guint depth, Node *node)
{
	const Node *last = &reader->nodes[reader->found];
	bool mapping = first->type == YAML_MAPPING_START_EVENT;

	node->shape = shape_of(first);
	node->start = first->start_mark;
	node->end = first->end_mark;
	node->open = true;
	if (scalar_of(first) && !reader->path[reader->found] && last->open)
		g_string_append_printf(reader->scalars, "%s\n", scalar_of(first));
	if ((mapping || first->type == YAML_SEQUENCE_START_EVENT) &&
	    (depth + 1 == MARKUP_MAX_DEPTH || !read_children(reader, mapping, depth, node)))
		return false;
	node->open = false;
	return true;
}

static bool read_stream(Reader *reader, const char *text, Strings path, GError **error)
{
	guint documents = 0;

	*reader = (Reader){ .path = path, .scalars = g_string_new(NULL) };
	yaml_parser_initialize(&reader->parser);
	yaml_parser_set_input_string(&reader->parser, (const guchar *)text, strlen(text));
	for (bool root = false;;) {
		g_auto(yaml_event_t) event = { 0 };

		if (!yaml_parser_parse(&reader->parser, &event) ||
		    (root && !read_node(reader, &event, 0, reader->nodes)))
			break;
		if (event.type == YAML_STREAM_END_EVENT)
			return true;
		root = event.type == YAML_DOCUMENT_START_EVENT;
		if (root && documents++)
			return error_set(error, ERR_INVALID, "a second document begins in line %zu",
					 event.start_mark.line + 1);
	}
	if (reader->parser.error == YAML_READER_ERROR)
		return error_set(error, ERR_INVALID, "invalid YAML at byte %zu: %s",
				 reader->parser.problem_offset, reader->parser.problem);
	if (!reader->parser.problem)
		return error_set(error, ERR_LIMIT, "nested more than %d deep", MARKUP_MAX_DEPTH);
	return error_set(error, ERR_INVALID, "invalid YAML in line %zu: %s",
			 reader->parser.problem_mark.line + 1, reader->parser.problem);
}

static gsize offset_of(const GString *text, yaml_mark_t mark)
{
	return g_utf8_offset_to_pointer(text->str, (glong)mark.index) - text->str;
}

/* A block scalar's span holds its last line end, which what follows still needs. */
static gsize end_of(const GString *text, const Node *node)
{
	gsize end = offset_of(text, node->end);

	while (end > 0 && strchr("\r\n", text->str[end - 1]))
		end--;
	return end;
}

/* Hermes writes its file anew in another style, so equal values must be told by their content. */
static void replace(GString *text, const Reader *reader, const char *value)
{
	const Node *node = &reader->nodes[reader->found];
	g_autofree char *pair = g_strconcat(": ", value, NULL);
	g_auto(Reader) wanted;

	read_stream(&wanted, value, (Strings)(const char *[]){ NULL }, NULL);
	if (!g_string_equal(reader->scalars, wanted.scalars))
		markup_replace(text, offset_of(text, node->key_end), end_of(text, node), pair);
}

static char *spell_member(Strings keys, const char *value)
{
	g_autofree char *inner = keys[1] ? spell_member(keys + 1, value) : NULL;

	return inner ? g_strdup_printf("%s: { %s }", *keys, inner)
		     : g_strdup_printf("%s: %s", *keys, value);
}

static char *spell_block(Strings keys, const char *value, int indent)
{
	g_autofree char *inner = keys[1] ? spell_block(keys + 1, value, indent + INDENT) : NULL;

	return inner ? g_strdup_printf("%*s%s:\n%s", indent, "", *keys, inner)
		     : g_strdup_printf("%*s%s: %s\n", indent, "", *keys, value);
}

static void fill_nothing(GString *text, const Reader *reader, const char *value)
{
	const Node *node = &reader->nodes[reader->found];
	Strings keys = reader->path + reader->found;
	gsize start = offset_of(text, node->start), end = offset_of(text, node->end);
	g_autofree char *block = NULL, *member = NULL, *braced = NULL;

	if (reader->found && node[-1].shape == SHAPE_BRACES) {
		member = spell_member(keys, value);
		braced = g_strdup_printf(": { %s }", member);
		markup_replace(text, offset_of(text, node->key_end), end, braced);
		return;
	}
	while (start < end && start > 0 && text->str[start - 1] == ' ')
		start--;
	g_string_erase(text, start, end - start);
	block = spell_block(keys, value, reader->found ? node->key.column + INDENT : 0);
	markup_add_lines(text, reader->found ? start : text->len, block);
}

static void insert(GString *text, const Reader *reader, const char *value)
{
	const Node *node = &reader->nodes[reader->found];
	Strings keys = reader->path + reader->found;
	g_autofree char *spelled = NULL;

	if (node->shape == SHAPE_NOTHING) {
		fill_nothing(text, reader, value);
	} else if (node->shape == SHAPE_BRACES) {
		spelled = spell_member(keys, value);
		markup_add_member(text, offset_of(text, node->start), false, spelled);
	} else {
		spelled = spell_block(keys, value, node->indent);
		markup_add_lines(text, offset_of(text, node->end), spelled);
	}
}

static bool check_shapes(const Reader *reader, GError **error)
{
	for (guint i = 0; i <= reader->found; i++) {
		const Node *node = &reader->nodes[i];

		if (node->shape == SHAPE_SHARED || (node->shape == SHAPE_OTHER && reader->path[i]))
			return error_set(error, ERR_INVALID, "'%s' in line %zu %s",
					 i ? reader->path[i - 1] : "the top", node->start.line + 1,
					 node->shape == SHAPE_SHARED
						 ? "is an alias, or has an anchor or a tag"
						 : "is not a mapping");
	}
	return true;
}

bool yaml_set(GString *text, Strings path, const char *value, GError **error)
{
	g_auto(Reader) reader;
	const Node *node;

	if (!read_stream(&reader, text->str, path, error) || !check_shapes(&reader, error))
		return false;
	node = &reader.nodes[reader.found];
	if (path[reader.found] && value)
		insert(text, &reader, value);
	else if (value)
		replace(text, &reader, value);
	else if (!path[reader.found])
		markup_remove(text, offset_of(text, node->key), end_of(text, node),
			      node[-1].shape == SHAPE_BRACES);
	return true;
}
