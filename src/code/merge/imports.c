/* The imports that come along with a reply's code. */
#include "code/merge/merge.h"
#include "code/source/literals.h"
#include "code/source/rows.h"

/* One of the things that an import lists. */
typedef struct {
	Span text;
	Span name; /* by which code uses it; empty where that cannot be known */
	Span key;  /* what must not be imported twice */
} Entry;

static Span tokens_text(const Scan *source, int first, int last)
{
	return (Span){ source->tokens[first].text.start, source->tokens[last].text.end };
}

static Span go_package(Span path)
{
	const char *slash = memrchr(path.start, '/', span_length(path));
	Span name = { slash ? slash + 1 : path.start + 1, MAX(path.end - 1, path.start + 1) };

	for (const char *at = name.start; at < name.end; at++) {
		if (!g_ascii_isalpha(*at) && !(g_ascii_isdigit(*at) && *name.start != 'v'))
			return (Span){ at, at };
	}
	return name;
}

static void read_go(const Scan *source, const Statement *import, GArray *entries)
{
	for (int i = import->first + 1; i <= import->last; i++) {
		bool has_alias = i > import->first + 1 && !source_begins_line(source, i) &&
				 !source_is(source, i - 1, "( ;");
		Entry entry = { tokens_text(source, i - has_alias, i),
				.key = source->tokens[i].text };

		if (source->tokens[i].kind != TOKEN_STRING)
			continue;
		entry.name = has_alias ? source->tokens[i - 1].text : go_package(entry.key);
		if (has_alias && source_is(source, i - 1, "_ ."))
			entry.name.end = entry.name.start;
		g_array_append_val(entries, entry);
	}
}

static void read_names(const Scan *source, const Statement *import, GArray *entries)
{
	Syntax syntax = source->language->syntax;
	int start = source_find(source, import->core, import->last, "import use const let var") + 1;

	for (int i = start; start > 0 && i <= import->last; i++) {
		Entry entry = { tokens_text(source, MIN(start, i), i), source->tokens[i].text,
				source->tokens[i].text };

		if (source_is(source, i, "= from"))
			break;
		if (source_is(source, i, ", { ("))
			start = i + 1;
		if (source->tokens[i].kind != TOKEN_WORD ||
		    (i < import->last && !source_is(source, i + 1, ", } ) ; = from")))
			continue;
		if (syntax == SYNTAX_PYTHON && source_is(source, i - 1, ".")) {
			entry.key = entry.text;
			entry.name = source->tokens[start].text;
		}
		/* A trait is used without being named, and so is a future. */
		if (syntax == SYNTAX_RUST || source_is(source, import->core + 1, "__future__"))
			entry.name.end = entry.name.start;
		g_array_append_val(entries, entry);
	}
}

/* An import that binds no name is its own one entry. */
static GArray *read_entries(const Scan *source, const Statement *import)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
	Span text = tokens_text(source, import->core, import->last);
	const char *end = memchr(text.start, '>', span_length(text));

	if (source->language->syntax == SYNTAX_GO)
		read_go(source, import, entries);
	else
		read_names(source, import, entries);
	if (entries->len == 0) {
		Entry entry = { text,
				{ text.start, text.start },
				{ text.start, end ? end + 1 : text.end } };

		g_array_append_val(entries, entry);
	}
	return entries;
}

static bool defines(const Tree *tree, Span name)
{
	statements_foreach(statement, tree->all) {
		if (statement->name && !statement_owner(statement) &&
		    span_equal(span_of(statement->name), name))
			return true;
	}
	return false;
}

bool imports_bind(const Tree *tree, Span key)
{
	statements_foreach(statement, tree->all) {
		g_autoptr(GArray) entries = NULL;

		if (statement->kind != STATEMENT_IMPORT || statement_is_local(statement))
			continue;
		entries = read_entries(&tree->source, statement);
		for (guint i = 0; i < entries->len; i++) {
			if (span_equal(g_array_index(entries, Entry, i).key, key))
				return true;
		}
	}
	return false;
}

/* What must stay ahead of the imports. */
static bool is_preamble(const Scan *source, const Statement *statement)
{
	Span text = span_trim(statement->text);

	return source->tokens[statement->last].kind == TOKEN_STRING
		       ? statement->last - statement->first <= 1 && !statement->name
		       : source->tokens[statement->first].kind == TOKEN_STRING ||
				 source_is(source, statement->first, "package declare set") ||
				 (source_is(source, statement->first, "namespace") &&
				  statement->opener < 0) ||
				 literal_begins(text, "<?") || literal_begins(text, "#![") ||
				 literal_begins(text, "#pragma") ||
				 literal_begins(text, "#ifndef") ||
				 literal_begins(text, "#define _");
}

/* The last import before any definition that is under no condition, else the preamble's end. */
static const Statement *find_anchor(const Tree *file)
{
	const Statement *anchor = NULL;
	bool in_preamble = true, after_guard = false;
	int depth = 0, least = G_MAXINT;

	statements_foreach(old, file->root->children) {
		Span text = old->text;

		if (statement_defines(old) && least != G_MAXINT)
			break;
		depth += literal_begins(text, "#if") - literal_begins(text, "#endif");
		in_preamble = in_preamble && (is_preamble(&file->source, old) || after_guard);
		after_guard = literal_begins(text, "#ifndef");
		if (old->kind == STATEMENT_IMPORT && depth <= least)
			least = depth;
		if (in_preamble || (old->kind == STATEMENT_IMPORT && depth == least))
			anchor = old;
	}
	return anchor;
}

typedef struct {
	Merge *merge;
	const Statement *anchor;
	GString *lines; /* that go after it */
} Adder;

/* Into the file's bracketed group, in order, if it has one. */
static void add_go(Adder *adder, const Entry *entry)
{
	const Scan *file = &adder->merge->file.source;
	const Statement *group = adder->anchor;
	g_autofree char *line = NULL;
	int at;

	if (!group || group->kind != STATEMENT_IMPORT || !source_begins_line(file, group->last)) {
		g_string_append_printf(adder->lines, "import %.*s\n", (int)span_length(entry->text),
				       entry->text.start);
		return;
	}
	for (at = group->first + 2; at < group->last; at++) {
		Span path = file->tokens[at].text;

		if (file->tokens[at].kind == TOKEN_STRING &&
		    memcmp(path.start, entry->key.start,
			   MIN(span_length(path), span_length(entry->key))) > 0)
			break;
	}
	line = g_strdup_printf("\t%.*s\n", (int)span_length(entry->text), entry->text.start);
	draft_insert(adder->merge->draft,
		     file->lines[file->tokens[MIN(at, group->last)].line].text.start,
		     span_of(line));
}

/* The import with only the `wanted` ones of its entries. A script's may have one before a brace. */
static void append_import(GString *out, Span text, const GArray *entries, const GArray *wanted)
{
	const Entry *first = (Entry *)entries->data, *last = first + entries->len - 1;
	Span list = { first->text.start, last->text.end };
	const char *brace = memchr(list.start, '{', span_length(list));

	if (wanted->len == entries->len || (brace && span_find(text, span_of("::")))) {
		g_string_append_c(span_append(out, text), '\n');
		return;
	}
	span_append(out, (Span){ text.start, list.start });
	for (guint i = 0; i < wanted->len; i++) {
		Span entry = g_array_index(wanted, Entry, i).text;

		g_string_append(out, i ? ", " : "");
		if (brace && entry.start > brace) {
			g_string_append(out, "{ ");
			brace = NULL;
		}
		span_append(out, entry);
	}
	g_string_append(out, brace ? ", {" : "");
	g_string_append_c(span_append(out, (Span){ list.end, text.end }), '\n');
}

static void add_import(Adder *adder, const Statement *import, bool all)
{
	Merge *merge = adder->merge;
	const Scan *reply = &merge->reply.source;
	g_autoptr(GArray) entries = read_entries(reply, import);
	g_autoptr(GArray) wanted = g_array_new(FALSE, FALSE, sizeof(Entry));
	const GPtrArray *olds = merge->file.root->children;

	for (guint i = 0; i < entries->len; i++) {
		const Entry *entry = &g_array_index(entries, Entry, i);

		if (!imports_bind(&merge->file, entry->key) && !defines(&merge->file, entry->key) &&
		    (all || span_length(entry->name) == 0 ||
		     rows_has_word(span_of_string(merge->placed), entry->name)))
			g_array_append_val(wanted, *entry);
	}
	for (guint i = 0; i < wanted->len && reply->language->syntax == SYNTAX_GO; i++)
		add_go(adder, &g_array_index(wanted, Entry, i));
	if (wanted->len == 0 || reply->language->syntax == SYNTAX_GO)
		return;
	for (guint i = 0; source_is(reply, import->core + 1, "__future__") && i < olds->len; i++) {
		const Statement *old = olds->pdata[i];

		if (old->kind == STATEMENT_IMPORT) {
			draft_insert(merge->draft, old->text.start, import->text);
			return;
		}
	}
	append_import(adder->lines, span_trim(import->text), entries, wanted);
}

/* In a file without imports: after the comments at its top, but not one that tells of a definition.
 */
static const char *find_top(const Tree *file)
{
	const Statement *first = file->root->children->len ? file->root->children->pdata[0] : NULL;

	if (!first)
		return file->source.text.end;
	return statement_defines(first) ? first->lead.start : first->text.start;
}

int imports_add(Merge *merge, bool all)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	Adder adder = { merge, find_anchor(&merge->file), lines };
	const char *at = adder.anchor ? adder.anchor->text.end : find_top(&merge->file);
	Span after = { at, merge->draft->text.end };
	int count = 0;

	statements_foreach(new, merge->reply.root->children) {
		if (new->kind == STATEMENT_IMPORT && !new->unfinished) {
			add_import(&adder, new, all);
			count++;
		}
	}
	if (lines->len == 0)
		return count;
	if (adder.anchor && adder.anchor->kind != STATEMENT_IMPORT)
		g_string_prepend_c(lines, '\n');
	if ((!adder.anchor || adder.anchor->kind != STATEMENT_IMPORT) &&
	    !line_is_blank(span_take_line(&after)))
		g_string_append(lines,
				merge->draft->language->syntax == SYNTAX_PYTHON ? "\n\n" : "\n");
	draft_insert_first(merge->draft, at, span_of_string(lines));
	return count;
}

/* Whether code names it, be that within a formatted string. */
static bool is_used(const Tree *tree, Span name)
{
	const Scan *source = &tree->source;

	statements_foreach(statement, tree->root->children) {
		for (int i = statement->first;
		     statement->kind != STATEMENT_IMPORT && i <= statement->last; i++) {
			const SourceToken *token = &source->tokens[i];
			bool is_formatted =
				*token->text.start == '`' || source_is(source, i - 1, "f F rf fr");

			if (token->kind == TOKEN_STRING
				    ? is_formatted && rows_has_word(token->text, name)
				    : span_equal(token->text, name) &&
					      !source_is(source, i - 1, "."))
				return true;
		}
	}
	return false;
}

bool imports_keeps_one(const Merge *merge)
{
	statements_foreach(new, merge->reply.root->children) {
		g_autoptr(GArray) entries = new->kind == STATEMENT_IMPORT
						    ? read_entries(&merge->reply.source, new)
						    : NULL;

		for (guint i = 0; entries && i < entries->len; i++) {
			if (imports_bind(&merge->file, g_array_index(entries, Entry, i).key))
				return true;
		}
	}
	return false;
}

bool imports_may_drop(const Merge *merge, const Statement *import, const Tree *user)
{
	g_autoptr(GArray) entries = read_entries(&merge->file.source, import);

	for (guint i = 0; i < entries->len; i++) {
		const Entry *entry = &g_array_index(entries, Entry, i);

		if (imports_bind(&merge->reply, entry->key) || defines(&merge->reply, entry->key))
			continue;
		if (span_length(entry->name) > 0
			    ? is_used(user, entry->name)
			    : merge->reply.all->len > 0 && !imports_keeps_one(merge))
			return false;
	}
	return true;
}
