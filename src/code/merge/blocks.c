#include "code/merge/blocks.h"

#include "code/source/literals.h"
#include "code/source/scanner.h"

#define MIN_MARKS 3
#define MAX_LABEL 300
#define MAX_INNER_FENCES 100

typedef struct {
	Span rest, label;
	const char *path;
	GArray *blocks;
	bool in_wrapper; /* a fence around replacements is open */
} Reader;

typedef struct {
	gsize length; /* 0 for a line that is no fence */
	char mark;
	Span indent, tag;
} Fence;

static gsize count_marks(Span text, char mark)
{
	gsize count = 0;

	while (count < span_length(text) && text.start[count] == mark)
		count++;
	return count;
}

static Fence read_fence(Span line)
{
	Span bare = span_trim(line);
	char mark = literal_begins(bare, "~") ? '~' : '`';
	gsize length = count_marks(bare, mark);
	Span tag = span_trim((Span){ bare.start + length, bare.end });

	if (length < MIN_MARKS || memchr(tag.start, mark, span_length(tag)))
		return (Fence){ 0 };
	return (Fence){ length, mark, line_indent(line), tag };
}

/* The count of marks in a line such as "<<<<<<< SEARCH"; 0 for other lines. */
static gsize read_marker(Span line, char mark, const char *word)
{
	Span bare = span_trim(line);
	gsize length = count_marks(bare, mark);

	bare = span_trim((Span){ bare.start + length, bare.end });
	while (bare.start < bare.end && literal_is_among(bare.end[-1], "<>: "))
		bare.end--;
	if (length < MIN_MARKS || span_length(bare) != strlen(word))
		return 0;
	return g_ascii_strncasecmp(bare.start, word, strlen(word)) == 0 ? length : 0;
}

static Span peek_line(Span text)
{
	return span_take_line(&text);
}

static bool is_path_character(char c)
{
	return literal_is_word(c) || literal_is_among(c, "./-+@~");
}

Span blocks_read_name(Span line)
{
	Span name = { 0 };
	int words = 0;

	for (const char *at = line.start; at < line.end && span_length(line) < MAX_LABEL; at++) {
		Span word = { at, at };
		bool has_letter = false;

		for (; word.end < line.end && is_path_character(*word.end); word.end++)
			has_letter = has_letter || g_ascii_isalpha(*word.end);
		if (has_letter) {
			name = word;
			words += word.end == line.end || *word.end != ':' ||
				 line_is_blank((Span){ word.end + 1, line.end });
		}
		at = word.end - (word.end == line.end);
	}
	return words == 1 ? name : (Span){ 0 };
}

bool blocks_nest_in(Span path)
{
	const char *dot = path.start ? memrchr(path.start, '.', span_length(path)) : NULL;

	return language_lists("md markdown mdx", (Span){ dot ? dot + 1 : path.start, path.end });
}

static GString *copy_lines(Span text)
{
	GString *copy = span_append(g_string_new(NULL), text);

	if (copy->len > 0 && copy->str[copy->len - 1] != '\n')
		g_string_append_c(copy, '\n');
	return copy;
}

static void add(Reader *reader, Block block)
{
	block.label = reader->label;
	g_array_append_val(reader->blocks, block);
}

/* A heading's underline looks like the divider, but stands in both halves or differs in length. */
static Span find_divider(Span text, gsize length)
{
	g_autoptr(GArray) any = g_array_new(FALSE, FALSE, sizeof(Span));
	g_autoptr(GArray) alike = g_array_new(FALSE, FALSE, sizeof(Span));
	const GArray *found;

	while (text.start < text.end) {
		Span line = span_take_line(&text);
		gsize count = read_marker(line, '=', "");

		if (count)
			g_array_append_val(any, line);
		if (count == length)
			g_array_append_val(alike, line);
	}
	found = alike->len ? alike : any;
	return found->len % 2 ? g_array_index(found, Span, found->len / 2) : (Span){ 0 };
}

static Span without_fences(Span text)
{
	Span bare = span_trim(text), first = peek_line(bare), last;

	if (first.end == bare.end)
		return text;
	last = span_line_at(bare, bare.end - 1);
	return read_fence(first).length && read_fence(last).length ? (Span){ first.end, last.start }
								   : text;
}

static void add_replacement(Reader *reader, Span text, gsize length, bool open)
{
	Span divider = find_divider(text, length), search, replace;

	if (!divider.start && text.start < text.end &&
	    read_marker(span_line_at(text, text.end - 1), '=', "")) {
		text.end = span_line_at(text, text.end - 1).start;
		divider = find_divider(text, length);
	}
	if (!divider.start) {
		add(reader, (Block){ BLOCK_MALFORMED, .text = copy_lines(text), .open = open });
		return;
	}
	search = (Span){ text.start, divider.start };
	replace = (Span){ divider.end, text.end };
	if (reader->path && language_of(reader->path, (Span){ 0 })) {
		search = without_fences(search);
		replace = without_fences(replace);
	}
	add(reader, (Block){ BLOCK_REPLACEMENT, .search = copy_lines(search),
			     .text = copy_lines(replace), .open = open });
}

/* Without its last marker, it ends at the next one or with the fence around it. */
static void read_replacement(Reader *reader, gsize length)
{
	const char *start = reader->rest.start, *fence = NULL;

	while (reader->rest.start < reader->rest.end &&
	       !read_marker(peek_line(reader->rest), '<', "SEARCH")) {
		Span line = span_take_line(&reader->rest);

		if (read_marker(line, '>', "REPLACE") || read_marker(line, '>', "") >= length) {
			add_replacement(reader, (Span){ start, line.start }, length, false);
			return;
		}
		if (!fence && reader->in_wrapper && read_fence(line).length)
			fence = line.start;
	}
	if (fence)
		reader->rest.start = fence;
	/* Outside a fence, nothing tells its end from the chatter after it. */
	if (!reader->in_wrapper && reader->rest.start == reader->rest.end)
		add(reader, (Block){ BLOCK_MALFORMED, .text = g_string_new(NULL), .open = true });
	else
		add_replacement(reader, (Span){ start, reader->rest.start }, length,
				reader->rest.start == reader->rest.end);
}

static bool is_diff(Span text, Span tag)
{
	Span first = peek_line(text), second = peek_line((Span){ first.end, text.end });

	return language_lists("diff patch udiff", tag) || literal_begins(first, "@@ ") ||
	       literal_begins(first, "diff --git ") ||
	       (literal_begins(first, "--- ") && literal_begins(second, "+++ "));
}

/* The numbers in a model's diff are seldom right, so each hunk is sought by its text. */
static void read_diff(Reader *reader, Span text, bool open)
{
	Block *hunk = NULL;

	while (text.start < text.end) {
		Span line = span_take_line(&text), content = line;

		if (literal_begins(line, "--- ") && literal_begins(text, "+++ ")) {
			reader->label = span_take_line(&text);
			reader->label.start += literal_begins(reader->label, "+++ b/") ? 6 : 4;
			hunk = NULL;
		} else if (literal_begins(line, "@@") || literal_begins(line, "diff --git ")) {
			hunk = NULL;
		} else if (*line.start != '\\' && (hunk || !literal_begins(line, "index "))) {
			if (!hunk)
				add(reader,
				    (Block){ BLOCK_REPLACEMENT, .search = g_string_new(NULL),
					     .text = g_string_new(NULL) });
			hunk = &g_array_index(reader->blocks, Block, reader->blocks->len - 1);
			content.start += literal_is_among(*line.start, "+- ");
			if (*line.start != '+')
				span_append(hunk->search, content);
			if (*line.start != '-')
				span_append(hunk->text, content);
		}
	}
	if (hunk)
		hunk->open = open;
}

/* A block within a list is indented with its fence. */
static GString *copy_outdented(Span text, Span indent)
{
	GString *lines = copy_lines(text), *copy = g_string_new(NULL);
	gsize width = span_length(indent);

	for (Span rest = span_of_string(lines); rest.start < rest.end;) {
		Span line = span_take_line(&rest);

		if (span_length(line) > width && memcmp(line.start, indent.start, width) == 0) {
			line.start += width;
		} else if (!line_is_blank(line)) {
			g_string_free(copy, TRUE);
			return lines;
		}
		span_append(copy, line);
	}
	g_string_free(lines, TRUE);
	return copy;
}

static void add_fenced(Reader *reader, Fence fence, Span text, bool open)
{
	bool wants_diff = reader->path && (g_str_has_suffix(reader->path, ".diff") ||
					   g_str_has_suffix(reader->path, ".patch"));

	if (!wants_diff && is_diff(text, fence.tag))
		read_diff(reader, text, open);
	else
		add(reader, (Block){ BLOCK_FENCED, .tag = fence.tag,
				     .text = copy_outdented(text, fence.indent), .open = open });
}

/* In Markdown, a bare fence opens a block if another follows that does not begin the next file. */
static bool opens_inner_block(Span rest)
{
	for (Span before = { 0 }; rest.start < rest.end;) {
		Span line = span_take_line(&rest), name = blocks_read_name(before);
		Fence fence = read_fence(line);

		if (fence.length)
			return span_length(fence.tag) == 0 &&
			       !(name.start && memchr(name.start, '.', span_length(name) - 1) &&
				 span_find(rest, span_of("```")) &&
				 !span_find(before, span_of("./")));
		before = line_is_blank(line) ? before : line;
	}
	return false;
}

static bool ends_in_literal(const Language *language, Span text)
{
	g_auto(Scan) source = { 0 };

	if (!language || language->syntax == SYNTAX_SCRIPT)
		return false;
	source_scan(&source, language, text);
	return source.ends_in_literal;
}

static bool holds_prose(const Reader *reader, Fence fence)
{
	Span name = blocks_read_name(reader->label);

	if (blocks_nest_in(fence.tag) || blocks_nest_in(name))
		return true;
	return reader->path && blocks_nest_in(span_of(reader->path)) && !language_named(fence.tag);
}

static void read_fenced(Reader *reader, Fence opener)
{
	const Language *language = language_named(opener.tag);
	bool is_prose = holds_prose(reader, opener), in_inner = false;
	Span text = { reader->rest.start, reader->rest.start };
	int in_literals = 0;

	for (; text.end < reader->rest.end; text.end = reader->rest.start) {
		Span line = span_take_line(&reader->rest);
		Fence fence = read_fence(line);

		if (read_marker(line, '<', "SEARCH")) {
			if (blocks_read_name(text).start)
				reader->label = text;
			reader->rest.start = line.start;
			reader->in_wrapper = true;
			return;
		}
		if (fence.length < opener.length || fence.mark != opener.mark ||
		    line_depth(line) > line_depth(opener.indent) + MIN_MARKS)
			continue;
		if (span_length(fence.tag) > 0 &&
		    (is_prose ? line_is_blank(text) && blocks_nest_in(fence.tag)
			      : !ends_in_literal(language, text))) {
			/* The model begins again, after the head that was written for it, or goes
			 * on. */
			if (!line_is_blank(text) &&
			    !literal_is_among(span_trim(text).end[-1], ":{"))
				add_fenced(reader, opener, text, false);
			reader->rest.start = line.start;
			return;
		}
		if (is_prose && opener.length == fence.length &&
		    (in_inner || span_length(fence.tag) > 0 || opens_inner_block(reader->rest))) {
			in_inner = !in_inner;
		} else if (!span_find(reader->rest, span_of("```")) ||
			   in_literals++ > MAX_INNER_FENCES || !ends_in_literal(language, text)) {
			add_fenced(reader, opener, text, false);
			reader->label = (Span){ 0 };
			return;
		}
	}
	if (!is_prose && span_length(span_trim(text)) > MIN_MARKS &&
	    memcmp(span_trim(text).end - MIN_MARKS, "```", MIN_MARKS) == 0)
		add_fenced(reader, opener, (Span){ text.start, span_trim(text).end - MIN_MARKS },
			   false);
	else
		add_fenced(reader, opener, text, true);
}

static void block_clear(void *data)
{
	Block *block = data;

	g_string_free(block->text, TRUE);
	if (block->search)
		g_string_free(block->search, TRUE);
}

GArray *blocks_find(Span reply, const char *path)
{
	Reader reader = { reply, .path = path, .blocks = g_array_new(FALSE, FALSE, sizeof(Block)) };

	g_array_set_clear_func(reader.blocks, block_clear);
	while (reader.rest.start < reader.rest.end) {
		Span line = span_take_line(&reader.rest);
		Fence fence = read_fence(line);
		gsize marks = read_marker(line, '<', "SEARCH");

		if (marks)
			read_replacement(&reader, marks);
		else if (fence.length && reader.in_wrapper && span_length(fence.tag) == 0)
			reader.in_wrapper = false;
		else if (fence.length)
			read_fenced(&reader, fence);
		else if (!line_is_blank(line))
			reader.label = line;
	}
	reader.label = (Span){ 0 };
	if (reader.blocks->len == 0 && is_diff(reply, reader.label))
		read_diff(&reader, reply, true);
	else if (reader.blocks->len == 0)
		add(&reader, (Block){ BLOCK_BARE, .text = copy_lines(reply), .open = true });
	return reader.blocks;
}
