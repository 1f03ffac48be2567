#include "model/recover.h"

#include "model/channels.h"
#include "model/formats.h"
#include "json/loose.h"

#define MAX_TRIES 256 /* a try may read all the text, so their number bounds the time */
#define CUE_BYTES 240
#define MAX_SPAN 4096

/* What the words around a call say of it. CITES yields to ANNOUNCES: "let me see what it says". */
#define SHOWS                                                                                      \
	"\\bfor (example|instance|reference)\\b(?![./_-]\\w)|\\be\\.g\\.|"                         \
	"\\b(example|sample|illustration)s?( of\\b| call| request|[\\s*:.]*$)|"                    \
	"\\b(would|you can|you could) (send|call|use|run|write|emit|look)\\b|"                     \
	"\\b(show you how|demonstrate|illustrate)\\b|"                                             \
	"\\b(do not|don't|never|won't|will not|not going to) (run|call|execute|send)\\b"
#define CITES                                                                                      \
	"\\b(like( this| so)?|says|said|reads|contains|would be|syntax|format|usage)( "            \
	"is)?[\\s*:]*$"
#define WEIGHS "\\b(maybe|perhaps|could|might|option|alternatively|what if|should i)\\b[^.]*$"
#define RETRACTS                                                                                   \
	"\\b(no|not|never|nothing|nobody|but|however|instead|wait|actually|only|example|"          \
	"second thought)\\b|n't\\b"
#define ANNOUNCES "\\b(i will|i'll|i need to|i am going to|i'm going to|let me|let's)\\b"

/* How a call without markers begins, in JSON or in Python. The group is the tool's name. */
#define BARE_START                                                                                 \
	"(?x) ^\\[? \\s* (?| \\{ [^}]*? \\bname['\"]? \\s*:\\s* ['\"] ([\\w.-]+) ['\"] \\s*,\\s*"  \
	"['\"]? (?:arguments|parameters) | ([\\w.]+) \\( \\w+ \\s*=\\s* ['\"] )"

/* Calls with nothing but white space between them. */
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

static bool ends_line(const char *at)
{
	return strchr("\r\n", at[strspn(at, " \t")]) != NULL;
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

/* A cheap first look, so that ordinary lines cost no try. */
static bool may_be_bare(Search *search, const char *at)
{
	gsize word = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z "_.");

	return (*at == '{' || *at == '[' || (word && at[word] == '(')) &&
	       search->bare_tries++ < MAX_TRIES;
}

static bool begins_bare_call(const Search *search, const char *at)
{
	g_autofree char *start = g_strndup(at, CUE_BYTES), *name = NULL;
	g_autoptr(GRegex) pattern = g_regex_new(BARE_START, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!g_regex_match(pattern, start, 0, &match))
		return false;
	name = g_match_info_fetch(match, 1);
	return is_tool(search->question, name);
}

/* Text without markers is a call only if it names tools. */
static Block read_bare(Search *search, const char **at)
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

static Block read_marked(Search *search, const char **at)
{
	Block block = search->tries < MAX_TRIES ? formats_read(at, search->found) : BLOCK_BROKEN;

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
	Block block = read_bare(search, &at);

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
		search->result.found = FOUND_BROKEN;
	search->result.in_code = !end;
	search->at = end ? end : strchr(line_end, '\0');
}

/* Deals with what only the start of a line can begin. Returns false for an ordinary line. */
static bool pass_line(Search *search)
{
	const char *at = search->at, *end = at;
	guint first = search->found->calls->len;
	gsize ticks = strspn(at, "`");
	Block block = read_bare(search, &end);

	if (block == BLOCK_WHOLE)
		add_run(search, end, first, false);
	else if (block == BLOCK_BROKEN)
		search->result.found = FOUND_BROKEN;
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
	Block block = read_marked(search, &end);

	if (block == BLOCK_WHOLE)
		add_run(search, end, first, true);
	else if ((block == BLOCK_BROKEN && !is_quoted(search)) ||
		 (block == BLOCK_NAMED && is_all_markup(search)))
		search->result.found = FOUND_BROKEN;
	else
		search->at++;
}

static void find_runs(Search *search)
{
	bool fresh = true; /* at the start of a line, or of the reply proper */

	while (*search->at && search->result.found != FOUND_BROKEN) {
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

static bool says(const char *words, const char *pattern)
{
	return g_regex_match_simple(pattern, words, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The sentence that ends at `end`, or the last part of a long one. */
static char *last_sentence(const char *start, const char *end)
{
	const char *at;

	while (end > start && g_ascii_isspace(end[-1]))
		end--;
	for (at = end; at > start && end - at < CUE_BYTES && at[-1] != '\n'; at--) {
		if (at - start > 2 && at[-1] == ' ' && strchr(".!?", at[-2]) &&
		    g_ascii_isupper(*at))
			break;
	}
	return g_strndup(at, end - at);
}

static bool is_indented(const char *from, const char *at)
{
	return at - from > 4 && (strncmp(at - 4, "    ", 4) == 0 || at[-1] == '\t');
}

/* Judges a run by the prose from `from` up to it, and from it up to `to`. */
static Found judge_run(const Run *run, const char *from, const char *to)
{
	g_autofree char *before = last_sentence(from, run->start);
	g_autofree char *after = g_strndup(run->end, MIN(to - run->end, CUE_BYTES));
	bool ends = text_is_blank(after), unannounced = *before && !says(before, ANNOUNCES);

	if (!ends && !ends_line(run->end) && *before)
		return FOUND_NOTHING;
	if (says(before, SHOWS) || (unannounced && says(before, CITES)))
		return run->marked && g_str_has_suffix(before, ".") ? FOUND_DOUBTFUL
								    : FOUND_NOTHING;
	if (!run->marked)
		return ends && !unannounced ? FOUND_CALLS : FOUND_NOTHING;
	if (unannounced && (is_indented(from, run->start) || says(after, RETRACTS)))
		return FOUND_NOTHING;
	if (says(after, RETRACTS) || (unannounced && (says(before, WEIGHS) || (!ends && !*to))))
		return FOUND_DOUBTFUL;
	return FOUND_CALLS;
}

static void copy_calls(const Message *from, guint first, guint count, Message *into)
{
	for (guint i = first; i < first + count; i++) {
		const ToolCall *call = from->calls->pdata[i];

		message_add_call(into, NULL, call->name, call->arguments);
	}
}

static Found take_runs(const Search *search, bool is_reasoning, GString *prose, Message *into)
{
	const char *from = search->text + search->result.thought_length, *copied = from;
	const char *end = strchr(from, '\0');
	Found found = FOUND_NOTHING;

	for (guint i = 0; i < search->runs->len; i++) {
		const Run *run = &g_array_index(search->runs, Run, i);
		const char *to = i + 1 < search->runs->len ? run[1].start : end;
		Found judged = is_reasoning && !text_is_blank(run->end) ? FOUND_NOTHING
									: judge_run(run, from, to);

		if (judged == FOUND_CALLS) {
			g_string_append_len(prose, copied, run->start - copied);
			copied = run->end;
			copy_calls(search->found, run->first, run->count, into);
		}
		found = MAX(found, judged);
		from = run->end;
	}
	g_string_append(prose, copied);
	return found;
}

Recovery recover_calls(const Question *question, const char *text, bool is_reasoning,
		       GString *prose, Message *into)
{
	g_autoptr(Message) found = message_new("assistant", NULL);
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(Run));
	Search search = { question, text, text, found, runs };

	find_runs(&search);
	if (search.result.found == FOUND_BROKEN)
		copy_calls(found, 0, found->calls->len, into);
	else
		search.result.found = take_runs(&search, is_reasoning, prose, into);
	return search.result;
}
