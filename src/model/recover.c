#include "model/recover.h"

#include "base/loose.h"
#include "model/channels.h"
#include "model/formats.h"

#define MAX_TRIES 256 /* a try may read all the text, so their number bounds the time */
#define CUE_BYTES 240

/* What the words around a call say of it. */
#define SHOWS                                                                                      \
	"\\b(for|an?|this|the following) (example|instance|illustration|sample)(?![\\w./-]*\\w)|"  \
	"\\b(example|sample|syntax|format|usage)s?( call)?\\W*:\\W*$|\\be\\.g\\.|\\blooks? "       \
	"like\\b|"                                                                                 \
	"\\b(would|could|might) (be|look|send|call|use|run|write|emit)\\b|\\byou (can|could)\\b|"  \
	"\\b(show|demonstrate|illustrate) (you|how|what)\\b|\\b(says|said|reads|contains)\\W*$|"   \
	"\\b(do not|don't|never|won't|will not|not going to) (run|call|execute|send)\\b"
#define WEIGHS "\\b(maybe|perhaps|one option|alternatively|what if|should i)\\b"
#define RETRACTS                                                                                   \
	"\\b(no|not|never|nothing|nobody|but|however|instead|wait|actually|only|example|"          \
	"second thought)\\b|n't\\b"
#define ANNOUNCES "\\b(i will|i'll|i need to|i am going to|i'm going to|let me|let's)\\b"
#define BARE_START                                                                                 \
	"^\\[?\\s*\\{\\s*[\"']name[\"']\\s*:\\s*[\"']([\\w.-]+)[\"']\\s*,\\s*[\"'](arguments|"     \
	"parameters)"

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
	int tries;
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

/* Text without markers is a call only if it names tools. */
static bool read_bare(Search *search, const char **at)
{
	GPtrArray *calls = search->found->calls;
	guint first = calls->len;
	gsize word = strspn(*at, G_CSET_A_2_Z G_CSET_a_2_z "_.");
	bool likely = **at == '{' || **at == '[' || (word && (*at)[word] == '(');

	if (!likely || search->tries++ >= MAX_TRIES / 2 || !formats_read_bare(at, search->found))
		return false;
	for (guint i = first; i < calls->len; i++) {
		if (!is_tool(search->question, ((ToolCall *)calls->pdata[i])->name)) {
			formats_drop_calls(search->found, first);
			return false;
		}
	}
	return true;
}

static bool begins_bare_call(const Search *search, const char *at)
{
	g_autofree char *start = NULL, *name = NULL;
	g_autoptr(GRegex) pattern = NULL;
	g_autoptr(GMatchInfo) match = NULL;

	if ((*at != '{' && *at != '[') || search->tries > MAX_TRIES / 2)
		return false;
	start = g_strndup(at, CUE_BYTES);
	pattern = g_regex_new(BARE_START, G_REGEX_RAW, 0, NULL);
	if (!g_regex_match(pattern, start, 0, &match))
		return false;
	name = g_match_info_fetch(match, 1);
	return is_tool(search->question, name);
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

static void pass_fence(Search *search, const char *mark)
{
	gsize length = strspn(search->at, mark);
	const char *line_end = strchrnul(search->at, '\n'), *body = loose_skip(line_end),
		   *at = body;
	guint first = search->found->calls->len;
	bool calls = read_bare(search, &at);

	while (search->tries < MAX_TRIES && formats_read(&at, search->found) > BLOCK_NONE &&
	       search->tries++ >= 0 && at != body) {
		calls = true;
		body = at = loose_skip(at);
	}
	at = loose_skip(at);
	if (calls && (!*at || strspn(at, mark) >= length)) {
		add_run(search, at + strspn(at, mark), first, false);
		return;
	}
	formats_drop_calls(search->found, first);
	if (search->at == loose_skip(search->text) && !calls && begins_bare_call(search, body))
		search->result.found = FOUND_BROKEN;
	at = past_fence(line_end, mark, length);
	search->result.in_code = !at;
	search->at = at ? at : strchr(line_end, '\0');
}

/* Deals with what only the start of a line can begin. Returns false for an ordinary line. */
static bool pass_line(Search *search)
{
	const char *at = search->at, *end = at;
	guint first = search->found->calls->len;
	gsize ticks = strspn(at, "`");

	if (*at == '>') {
		search->at = strchrnul(at, '\n');
	} else if (ticks >= 3 && at[ticks + strcspn(at + ticks, "`\n")] != '`') {
		pass_fence(search, "`");
	} else if (strspn(at, "~") >= 3) {
		pass_fence(search, "~");
	} else if (read_bare(search, &end)) {
		add_run(search, end, first, false);
	} else if (begins_bare_call(search, at)) {
		search->result.found = FOUND_BROKEN;
	} else {
		return false;
	}
	return true;
}

/* A code span ends on its line; a lone backtick is just a character. */
static void pass_span(Search *search)
{
	gsize length = strspn(search->at, "`");
	const char *at = search->at += length;

	while (*(at += strcspn(at, "`\n")) == '`' && at - search->at < 4096) {
		gsize count = strspn(at, "`");

		at += count;
		if (count == length) {
			search->at = at;
			return;
		}
	}
}

static void pass_marker(Search *search)
{
	const char *at = search->at, *end = channels_past_thought(at);
	guint first = search->found->calls->len;
	bool quoted = at > search->text && strchr("\"'`", at[-1]);
	Block block;

	if (end && !quoted && (begins_line(search->text, at) || *end != ' ') &&
	    !g_ascii_ispunct(*end == '<' ? 'a' : *end)) {
		search->result.thought_length = end - search->text;
		g_array_set_size(search->runs, 0);
		search->at = end;
		return;
	}
	end = at;
	block = formats_read(&end, search->found);
	if (block == BLOCK_WHOLE)
		add_run(search, end, first, true);
	else if (block == BLOCK_NONE)
		search->at++;
	else if (search->tries++ >= MAX_TRIES || (block == BLOCK_BROKEN && !quoted) ||
		 (begins_line(search->text, at) && !strchr(" ,", at[strcspn(at, ">]") + 1])))
		search->result.found = FOUND_BROKEN;
	else
		search->at++;
}

static void find_runs(Search *search)
{
	bool fresh_line = true;

	while (*search->at && search->result.found != FOUND_BROKEN) {
		gsize thought_length = search->result.thought_length;

		if (fresh_line) {
			search->at = loose_skip(search->at);
			fresh_line = false;
			if (pass_line(search))
				continue;
		}
		search->at += strcspn(search->at, "\n`" FORMAT_STARTS);
		if (*search->at == '`')
			pass_span(search);
		else if (*search->at && *search->at != '\n')
			pass_marker(search);
		else
			fresh_line = true;
		fresh_line |= thought_length != search->result.thought_length;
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

/* Judges a run by the prose from `from` up to it, and from it up to `to`. */
static Found judge_run(const Run *run, const char *from, const char *to, bool is_reasoning)
{
	g_autofree char *before = last_sentence(from, run->start);
	g_autofree char *after = g_strndup(run->end, MIN(to - run->end, CUE_BYTES));
	bool ends = text_is_blank(after), retracted = says(after, RETRACTS);
	bool in_sentence = !ends && !ends_line(run->end) && (*before || !run->marked);

	if (in_sentence || says(before, SHOWS) || (is_reasoning && says(before, WEIGHS)))
		return FOUND_NOTHING;
	if (!run->marked)
		return ends && (!*before || says(before, ANNOUNCES)) ? FOUND_CALLS : FOUND_NOTHING;
	if (retracted)
		return *before && !says(before, ANNOUNCES) ? FOUND_NOTHING : FOUND_DOUBTFUL;
	if (!ends && *before && !*to && !says(before, ANNOUNCES))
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
		Found judged = is_reasoning && !text_is_blank(run->end)
				       ? FOUND_NOTHING
				       : judge_run(run, from, to, is_reasoning);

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
