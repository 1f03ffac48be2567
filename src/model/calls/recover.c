#include "model/calls/recover.h"

#include "model/calls/channels.h"
#include "model/calls/formats.h"
#include "json/loose.h"

#define MAX_TRIES 256 /* a try may read all the text, so their number bounds the time */
#define MAX_START 240 /* of a call without markers, up to its arguments */
#define MAX_SPAN 4096

/* What ends a sentence, in the Latin, CJK, Arabic, Indic, Armenian and Ethiopic scripts. */
#define FULL_STOPS ".!?。．！？؟۔।։።"

/* How a call without markers begins, in JSON or in Python. The group is the tool's name. */
#define BARE_START                                                                                 \
	"(?x) ^\\[? \\s* (?| \\{ [^}]*? \\bname['\"]? \\s*:\\s* ['\"] ([\\w.-]+) ['\"] \\s*,\\s*"  \
	"['\"]? (?:arguments|parameters) | ([\\w.]+) \\( \\w+ \\s*=\\s* ['\"] )"

/* Calls with nothing but white space between them, malformed ones included. */
typedef struct {
	const char *start, *end;
	guint first, count; /* among the calls found */
	bool marked;	    /* by the model's own tokens, outside a code fence */
} Run;

typedef struct {
	const Question *question;
	const char *text, *at;
	Message *found;
	GArray *runs; /* Run */
	int tries, bare_tries;
	Recovery result;
} Search;

static bool is_tool(const Question *question, const char *name)
{
	if (question->is_tool)
		return question->is_tool(question->data, name);
	for (guint i = 0; i < question->tool_count; i++) {
		if (g_ascii_strcasecmp(question->tools[i].name, name) == 0)
			return true;
	}
	return false;
}

static bool begins_line(const char *text, const char *at)
{
	while (at > text && (at[-1] == ' ' || at[-1] == '\t'))
		at--;
	return at == text || at[-1] == '\n';
}

static void add_run(Search *search, const char *end, guint first, bool marked)
{
	GArray *runs = search->runs;
	Run *last = runs->len ? &g_array_index(runs, Run, runs->len - 1) : NULL;
	Run run = { search->at, end, first, search->found->calls->len - first, marked };

	if (last && last->marked == marked && loose_skip(last->end) == loose_skip(run.start)) {
		last->end = end;
		last->count += run.count;
	} else {
		g_array_append_val(runs, run);
	}
	search->at = end;
}

/* `end` is NULL when the call's end cannot be told, and then all the rest is part of it. */
static void add_broken(Search *search, const char *end, bool marked)
{
	guint count = search->found->calls->len;

	fault_add_block(&search->result.fault, count, search->at);
	search->result.in_call = !end;
	add_run(search, end ? end : strchr(search->at, '\0'), count, marked);
}

/* A cheap first look, so that ordinary lines cost no try. */
static bool may_be_bare(Search *search, const char *at)
{
	gsize word = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z "_.");

	return (*at == '{' || *at == '[' || (word && at[word] == '(')) &&
	       search->bare_tries++ < MAX_TRIES;
}

static bool begins_bare_call(const Search *search, const char *at)
{
	g_autofree char *start = g_strndup(at, MAX_START), *name = NULL;
	g_autoptr(GRegex) pattern = g_regex_new(BARE_START, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(pattern, start, 0, &match))
		return false;
	name = g_match_info_fetch(match, 1);
	return is_tool(search->question, name);
}

/* Text without markers is a call only if it names tools. */
static CallBlock read_bare(Search *search, const char **at)
{
	GPtrArray *calls = search->found->calls;
	const char *end = *at;
	guint first = calls->len;

	if (!may_be_bare(search, *at))
		return BLOCK_NONE;
	if (!formats_read_bare(&end, search->found))
		return begins_bare_call(search, *at) ? BLOCK_BROKEN : BLOCK_NONE;
	for (guint i = first; i < calls->len; i++) {
		if (!is_tool(search->question, ((ToolCall *)calls->pdata[i])->name)) {
			formats_drop_calls(search->found, first);
			return BLOCK_NONE;
		}
	}
	*at = end;
	return BLOCK_WHOLE;
}

static CallBlock read_marked(Search *search, const char **at)
{
	CallBlock block =
		search->tries < MAX_TRIES ? formats_read(at, search->found) : BLOCK_BROKEN;

	search->tries += block != BLOCK_NONE;
	return block;
}

/* Past the line that closes a fence of `length` times `mark`; NULL when there is none. */
static const char *past_fence(const char *at, const char *mark, gsize length)
{
	while ((at = strchr(at, '\n'))) {
		gsize count;

		at += 1 + strspn(at + 1, " \t");
		count = strspn(at, mark);
		if (count >= length && ends_line(at + count))
			return at + count;
	}
	return NULL;
}

/* Calls are read before the fence's end is looked for, as their values may hold fences. */
static void pass_fence(Search *search, const char *mark)
{
	gsize length = strspn(search->at, mark);
	const char *line_end = strchrnul(search->at, '\n'), *at = loose_skip(line_end), *end;
	guint first = search->found->calls->len;
	CallBlock block = read_bare(search, &at);

	while (block != BLOCK_BROKEN && *(at = loose_skip(at)) && strchr(FORMAT_STARTS, *at) &&
	       (block = read_marked(search, &at)) == BLOCK_WHOLE)
		;
	if (block == BLOCK_WHOLE && (!*at || strspn(at, mark) >= length)) {
		add_run(search, at + strspn(at, mark), first, false);
		return;
	}
	formats_drop_calls(search->found, first);
	end = past_fence(line_end, mark, length);
	if (block == BLOCK_BROKEN &&
	    (!end || (search->at == loose_skip(search->text) && text_is_blank(end))))
		add_broken(search, NULL, false);
	else
		search->at = end ? end : strchr(line_end, '\0');
	search->result.in_code = !end;
}

/* Small models mix up the two tags, or write only the second. One at the very end begins nothing.
 */
static const char *past_stray_tag(const char *at)
{
	strv_foreach(tag, STRINGS("</tool_call>", "<tool_call>")) {
		const char *start = loose_skip(at);

		if (g_str_has_prefix(start, *tag) && text_is_blank(start + strlen(*tag)))
			return start + strlen(*tag);
	}
	return at;
}

/* Deals with what only the start of a line can begin. Returns false for an ordinary line. */
static bool pass_line(Search *search)
{
	const char *at = search->at, *end = at;
	guint first = search->found->calls->len;
	gsize ticks = strspn(at, "`");
	CallBlock block = read_bare(search, &end);

	if (block == BLOCK_WHOLE)
		add_run(search, past_stray_tag(end), first, false);
	else if (block == BLOCK_BROKEN)
		add_broken(search, NULL, false);
	else if (*at == '>')
		search->at = strchrnul(at, '\n');
	else if (ticks >= 3 && at[ticks + strcspn(at + ticks, "`\n")] != '`')
		pass_fence(search, "`");
	else if (strspn(at, "~") >= 3)
		pass_fence(search, "~");
	else
		return false;
	return true;
}

/* A code span ends on its line; a lone backtick is just a character. */
static void pass_span(Search *search)
{
	gsize length = strspn(search->at, "`");
	const char *start = search->at += length;

	for (const char *at = start; *at && *at != '\n' && at - start < MAX_SPAN;) {
		gsize count = strspn(at, "`");

		at += MAX(count, 1);
		if (count == length) {
			search->at = at;
			return;
		}
	}
}

static bool is_quoted(const Search *search)
{
	return search->at > search->text && strchr("\"'`", search->at[-1]);
}

/* All that came before the end of a thought was reasoning, the calls in it too. */
static bool pass_thought(Search *search)
{
	const char *end = channels_past_thought(search->at);

	if (!end || is_quoted(search) ||
	    (*end && strchr(" .,;:)", *end) && !begins_line(search->text, search->at)))
		return false;
	search->result.thought_length = end - search->text;
	search->result.fault = (Fault){ 0 };
	g_array_set_size(search->runs, 0);
	search->at = end;
	return true;
}

/* Whether the reply begins with the marker at hand, and ends with a tag too. */
static bool is_all_markup(const Search *search)
{
	const char *end;

	if (search->at != loose_skip(search->text + search->result.thought_length))
		return false;
	for (end = strchr(search->at, '\0'); g_ascii_isspace(end[-1]);)
		end--;
	return end[-1] == '>' || end[-1] == ']';
}

static void pass_marker(Search *search)
{
	const char *end = search->at;
	guint first = search->found->calls->len;
	CallBlock block = read_marked(search, &end);

	if (block == BLOCK_WHOLE)
		add_run(search, past_stray_tag(end), first, true);
	else if ((block == BLOCK_BROKEN && !is_quoted(search)) ||
		 (block == BLOCK_NAMED && is_all_markup(search)))
		add_broken(search, search->tries < MAX_TRIES ? formats_past_broken(end) : NULL,
			   true);
	else
		search->at++;
}

static void find_runs(Search *search)
{
	bool fresh = true; /* at the start of a line, or of the reply proper */

	while (*search->at) {
		if (fresh) {
			search->at = loose_skip(search->at);
			fresh = false;
			if (pass_line(search))
				continue;
		}
		search->at += strcspn(search->at, "\n`" FORMAT_STARTS);
		if (*search->at == '`')
			pass_span(search);
		else if (!*search->at || *search->at == '\n' || pass_thought(search))
			fresh = true;
		else
			pass_marker(search);
	}
}

/* The last character from `from` up to `at` that is none of `blanks`; NULL when there is none. */
static const char *last_before(const char *from, const char *at, const char *blanks)
{
	while (at > from && strchr(blanks, at[-1]))
		at--;
	return at > from ? g_utf8_find_prev_char(from, at) : NULL;
}

/* A stream may end, for now, in the middle of a character. */
static bool is_full_stop(const char *at)
{
	gunichar character = g_utf8_get_char_validated(at, -1);

	return g_unichar_validate(character) && g_utf8_strchr(FULL_STOPS, -1, character);
}

/* Words lead up to it on its line, and the line goes on after it. */
static bool is_in_sentence(const char *start, const Run *run)
{
	const char *last = last_before(start, run->start, " \t");

	return last && *last != '\n' && !is_full_stop(last) && !ends_line(run->end);
}

/* Nothing leads up to it: not a colon or an open sentence, nor the indentation of a code block. */
static bool stands_alone(const char *start, const Run *run)
{
	const char *at = run->start, *last = last_before(start, at, " \t\r\n");

	if (!last)
		return true;
	if (!run->marked || at[-1] == '\t' || (at - start > 4 && strncmp(at - 4, "    ", 4) == 0))
		return false;
	return is_full_stop(last) || (last - start >= 2 && strncmp(last - 2, "```", 3) == 0);
}

/* Keeps the runs that may be meant. Beside the model's own markers, a fence only shows a call. */
static void sift_runs(GArray *runs, const char *start, bool is_reasoning)
{
	bool any_marked = false;

	for (guint i = runs->len; i-- > 0;) {
		const Run *run = &g_array_index(runs, Run, i);

		if (is_in_sentence(start, run) || (is_reasoning && !text_is_blank(run->end)) ||
		    (!run->marked && !ends_line(run->end)))
			g_array_remove_index(runs, i);
		else
			any_marked |= run->marked;
	}
	for (guint i = runs->len; any_marked && i-- > 0;) {
		if (!g_array_index(runs, Run, i).marked)
			g_array_remove_index(runs, i);
	}
}

/* A model that makes a call stops there, so words after one may take it back. */
static Found judge_runs(const GArray *runs, const char *start)
{
	const Run *first, *last;
	bool ends;

	if (runs->len == 0)
		return FOUND_NOTHING;
	first = &g_array_index(runs, Run, 0);
	last = first + runs->len - 1;
	ends = text_is_blank(last->end);
	if (ends && first == last && stands_alone(start, first))
		return FOUND_CALLS;
	return ends || first->marked || stands_alone(start, first) ? FOUND_DOUBTFUL : FOUND_NOTHING;
}

/* Also makes the fault's position one among the calls that are taken. */
static void take_runs(Search *search, const char *start, GString *prose, Message *into)
{
	Fault *fault = &search->result.fault;
	guint before_fault = 0;

	for (guint i = 0; i < search->runs->len; i++) {
		const Run *run = &g_array_index(search->runs, Run, i);

		g_string_append_len(prose, start, run->start - start);
		start = run->end;
		for (guint j = run->first; j < run->first + run->count; j++) {
			const ToolCall *call = search->found->calls->pdata[j];

			message_add_call(into, NULL, call->name, call->arguments);
			before_fault += j < fault->position;
		}
	}
	g_string_append(prose, start);
	fault->position = before_fault;
}

Recovery recover_calls(const Question *question, const char *text, bool is_reasoning,
		       GString *prose, Message *into)
{
	g_autoptr(Message) found = message_new("assistant", NULL);
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
	Search search = { question, text, text, found, runs };
	guint earlier = into->calls->len;
	const char *start;

	find_runs(&search);
	start = text + search.result.thought_length;
	sift_runs(runs, start, is_reasoning);
	search.result.found = judge_runs(runs, start);
	if (!search.result.found)
		g_array_set_size(runs, 0);
	take_runs(&search, start, prose, into);
	if (search.result.fault.count > 0 && into->calls->len == earlier)
		search.result.found = FOUND_BROKEN;
	return search.result;
}
