#include "runners/reading/runner.h"

#include "base/log.h"
#include "cage/glob.h"
#include "runners/reading/plan.h"
#include "runners/reading/quotes.h"
#include "runners/reasoning.h"
#include "runners/spec.h"

#define ANSWER_TOKENS 300
#define MAX_SHRINKS 3

#define SCOPE_QUESTION                                                                             \
	"Sort each question by what has to be read to answer it: \"search\" if a few lines have "  \
	"the "                                                                                     \
	"answer, \"all\" if it takes the whole text.\n\n"                                          \
	"Why did the upload stop? search\nGive me an overview of these notes. all\n"               \
	"Auf welchem Port läuft der Dienst? search\nNenne alle Einstellungen. all\n"              \
	"How often was the cache cleared? search\nWhat does this patch do? all\n"                  \
	"Which class parses the header? search\nFasse das zusammen. all\n\n"                       \
	"Reply with one word for this one:\n%s"

#define HOW_TO_ANSWER                                                                              \
	"Answer in one or two short sentences, from the text alone. Then copy the line of the "    \
	"text that shows it, on a new line that begins with \"> \"."

/* clang-format off */
static const Record coverage_record = RECORD(Coverage,
	FIELD(Coverage, left_out, INT),
	FIELD(Coverage, lines, INT),
	FIELD(Coverage, bytes, INT),
	FIELD(Coverage, folded_lines, INT),
	FIELD(Coverage, read_lines, INT),
	FIELD(Coverage, read_bytes, INT),
	FIELD(Coverage, is_whole, BOOL));

const Record reading_state_record = RECORD(ReadingState,
	FIELD(ReadingState, state, INT, .max = RUNNER_STOPPED),
	FIELD(ReadingState, plan, INT, .max = READ_ALL),
	FIELD(ReadingState, excerpts, LIST, .record = &excerpt_record),
	FIELD(ReadingState, next, INT),
	FIELD(ReadingState, shrunk, INT),
	FIELD(ReadingState, notes, STRING),
	FIELD(ReadingState, coverage, RECORD, .record = &coverage_record),
	FIELD(ReadingState, reason, STRING),
	FIELD(ReadingState, detail, STRING));
/* clang-format on */

typedef struct {
	Runner runner;
	ReadingState *state;
	GPtrArray *messages; /* each round's question and reply */
	guint stored;
} Reader;

static Runner *open_reader(RunnerHost *host, void *state, GPtrArray *messages)
{
	Reader *reader = g_new(Reader, 1);

	*reader = (Reader){ { &reading_runner, host }, state, messages, messages->len };
	return &reader->runner;
}

static void close_reader(Runner *runner)
{
	g_ptr_array_unref(((Reader *)runner)->messages);
	g_free(runner);
}

static RunnerStatus tell_status(const Runner *runner)
{
	const ReadingState *state = ((const Reader *)runner)->state;

	return (RunnerStatus){ state->state, state->reason, state->detail };
}

static Conversation lend_conversation(Runner *runner)
{
	return (Conversation){ ((Reader *)runner)->messages, &((Reader *)runner)->stored };
}

static void stop(Reader *reader, const char *reason, const char *detail)
{
	reader->state->state = RUNNER_STOPPED;
	text_set(&reader->state->reason, reason);
	text_set(&reader->state->detail, detail);
}

static void begin_anew(ReadingState *state)
{
	int shrunk = state->shrunk;

	record_clear(&reading_state_record, state);
	*state = (ReadingState){ .shrunk = shrunk };
}

static void plan(Reader *reader, ReadingPlan wanted)
{
	g_autoptr(GError) error = NULL;

	begin_anew(reader->state);
	if (!plan_make(reader->runner.host, wanted, reader->state, &error) &&
	    !error_is(error, ERR_CANCELLED))
		stop(reader, "unreadable", error->message);
}

/* ---- Asking ---- */

static Question make_question(const RunnerHost *host, GPtrArray *messages, Strings choices)
{
	const char *reasoning = choices ? "off" : host->reasoning;
	int thinking = runner_fit_reasoning(host->profile,
					    runner_reasoning_cap(host->call.config, reasoning),
					    runner_seconds_left(host));
	bool may_think = !g_str_equal(reasoning, "off") ||
			 g_strcmp0(host->profile->reasoning_switch, "none") == 0;

	return (Question){
		.messages = messages,
		.choices = choices,
		.is_code = true,
		.max_tokens = MIN(host->max_tokens, ANSWER_TOKENS + (may_think ? thinking : 0)),
		.max_reasoning_tokens = thinking,
		.reasoning = reasoning,
		.reasoning_switch = host->profile->reasoning_switch,
		.temperature =
			host->slave->temperature < 0 && !may_think ? 0 : host->slave->temperature,
		.top_p = host->slave->top_p,
		.extra = host->slave->extra,
		.silence_seconds = host->call.config->limits.silence_seconds,
		.cancel = host->call.cancel,
	};
}

static const char *keep_round(Reader *reader, const char *prompt, const Reply *reply)
{
	RunnerHost *host = reader->runner.host;
	g_autofree char *time = text_duration(reply->seconds);
	g_autofree char *excerpt = NULL;
	Message *kept = g_new0(Message, 1);

	record_copy(&message_record, reply->message, kept);
	message_mask(kept, host->call.config->masker);
	g_ptr_array_add(reader->messages, message_new("user", prompt));
	g_ptr_array_add(reader->messages, kept);
	host->progress->rounds++;
	host->progress->tokens += reply->tokens;
	excerpt = text_excerpt(kept->content ? kept->content : "", 600);
	g_string_append_printf(host->log, "round %d: read %zu bytes, %d token%s, %s\n  says: %s\n",
			       host->progress->rounds, strlen(prompt), reply->tokens,
			       text_plural(reply->tokens), time, excerpt);
	log_line("job %s round %d: reading, %d tokens", host->id, host->progress->rounds,
		 reply->tokens);
	return kept->content ? kept->content : "";
}

/* The reply's text, borrowed; NULL when there is none, and the state says what follows. */
static const char *ask(Reader *reader, const char *prompt, Strings choices)
{
	RunnerHost *host = reader->runner.host;
	g_autoptr(GPtrArray) messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
	Question question = make_question(host, messages, choices);
	g_auto(Reply) reply = { 0 };
	Asked asked;

	g_ptr_array_add(messages, message_new("user", prompt));
	asked = host->ask(host->data, &question, NULL, &reply);
	if (asked == ASK_TOO_LONG && ++reader->state->shrunk > MAX_SHRINKS)
		stop(reader, "context", "the server finds even the shortened request too long");
	else if (asked == ASK_TOO_LONG)
		plan(reader, reader->state->plan);
	return asked == ASK_REPLIED ? keep_round(reader, prompt, &reply) : NULL;
}

static void decide(Reader *reader)
{
	g_autofree char *prompt =
		g_strdup_printf(SCOPE_QUESTION, reader->runner.host->progress->task);
	const char *reply = ask(reader, prompt, STRINGS("search", "all"));

	if (reply)
		plan(reader, g_regex_match_simple("^\\W*all\\b", reply, G_REGEX_CASELESS, 0)
				     ? READ_ALL
				     : READ_BEST);
}

/* ---- Answering ---- */

static char *join_answer(const Checked *checked)
{
	return g_strconcat(checked->answer, *checked->answer && *checked->quotes ? "\n" : "",
			   checked->quotes, NULL);
}

static void finish(Reader *reader, const Checked *checked)
{
	RunnerHost *host = reader->runner.host;
	g_autofree char *warning =
		g_strdup_printf("%d quotation%s left out, as not in the text", checked->invented,
				checked->invented == 1 ? " is" : "s are");

	text_take(&host->progress->answer, join_answer(checked));
	if (!*host->progress->answer) {
		stop(reader, "empty", "the model gave no answer");
		return;
	}
	if (checked->invented > 0)
		host->warn(host->data, warning);
	if (!*checked->quotes)
		host->warn(host->data, "no quotation backs the answer");
	reader->state->state = RUNNER_FINISHED;
}

static Checked check(const Reader *reader, const char *reply)
{
	return quotes_check(reply, reader->state->excerpts, reader->state->next,
			    reader->runner.host->progress->task);
}

/* For the last round, which is shown the notes as a model would have written them. */
static void take_note(Reader *reader, const Checked *checked)
{
	ReadingState *state = reader->state;
	g_autoptr(GRegex) place = g_regex_new("^.*?:\\d+ > ", G_REGEX_MULTILINE, 0, NULL);
	g_autofree char *quotes =
		g_regex_replace_literal(place, checked->quotes, -1, 0, "> ", 0, NULL);
	gsize share = plan_measure_room(reader->runner.host, state) / state->excerpts->len;
	g_autofree char *note =
		g_strdup_printf("Part %d: %s\n%s", state->next, checked->answer, quotes);

	note[text_fit(note, strlen(note), share)] = '\0';
	text_take(&state->notes, g_strconcat(state->notes ? state->notes : "", note, "\n\n", NULL));
}

/* An answer that quotes nothing may be a guess, so the next best lines get their turn. */
static void take_best(Reader *reader, const char *reply)
{
	ReadingState *state = reader->state;
	g_auto(Checked) checked = check(reader, reply);
	g_auto(Checked) first = { 0 };

	if (*checked.quotes) {
		finish(reader, &checked);
		return;
	}
	if (text_is_blank(state->notes))
		text_set(&state->notes, reply);
	if (state->next < (int)state->excerpts->len)
		return;
	first = check(reader, state->notes);
	finish(reader, &first);
}

static void take_part(Reader *reader, const char *reply)
{
	g_auto(Checked) checked = check(reader, reply);

	(reader->state->excerpts->len == 1 ? finish : take_note)(reader, &checked);
}

static void read_excerpt(Reader *reader)
{
	const RunnerHost *host = reader->runner.host;
	ReadingState *state = reader->state;
	const Excerpt *excerpt = state->excerpts->pdata[state->next];
	g_autoptr(GString) prompt = g_string_new(NULL);
	const char *reply;

	if (host->brief.command)
		g_string_append_printf(prompt, "$ %s\n", host->brief.command);
	excerpt_print(excerpt, prompt);
	g_string_append_printf(prompt, "\n=== Question\n%s\n\n" HOW_TO_ANSWER,
			       host->progress->task);
	reply = ask(reader, prompt->str, NULL);
	if (!reply)
		return;
	state->next++;
	state->coverage.read_lines += excerpt->lines;
	state->coverage.read_bytes += excerpt->bytes;
	state->coverage.is_whole = state->coverage.read_bytes == state->coverage.bytes;
	(state->plan == READ_BEST ? take_best : take_part)(reader, reply);
}

static void combine(Reader *reader)
{
	g_autofree char *prompt =
		g_strdup_printf("A long text was read in parts. These are the notes on "
				"each:\n\n%s=== Question\n%s\n\n"
				"Answer it for the whole text, in a few short sentences. Then copy "
				"the most telling "
				"of the lines that begin with \"> \".",
				reader->state->notes, reader->runner.host->progress->task);
	const char *reply = ask(reader, prompt, NULL);
	g_auto(Checked) checked = reply ? check(reader, reply) : (Checked){ 0 };

	if (reply)
		finish(reader, &checked);
}

static void step(Runner *runner, const char *recalled)
{
	Reader *reader = (Reader *)runner;
	const ReadingState *state = reader->state;
	bool is_late = runner_seconds_left(runner->host) <= 0;
	g_autofree char *late =
		g_strdup_printf("it used all %d seconds", runner->host->timeout_seconds);

	if (is_late)
		stop(reader, "timeout", late);
	else if (state->plan == READ_UNPLANNED)
		plan(reader, runner->host->brief.whole ? READ_ALL : READ_UNPLANNED);
	else if (state->plan == READ_UNDECIDED)
		decide(reader);
	else if (state->next < (int)state->excerpts->len)
		read_excerpt(reader);
	else
		combine(reader);
}

/* Other lines may bear on the longer question. */
static void amend(Runner *runner, const char *text, Strings files)
{
	Progress *progress = runner->host->progress;

	text_take(&progress->task, g_strconcat(progress->task, "\n\n", text, NULL));
	begin_anew(((Reader *)runner)->state);
}

bool reading_check_files(const Call *call, Strings files, GError **error)
{
	g_auto(GStrv) whole = NULL;
	g_auto(GStrv) paths = NULL;
	bool has_part = false;

	strv_foreach(entry, files) {
		g_auto(FileSpec) spec = { 0 };
		struct stat status = { 0 };
		g_autofree char *real = cage_resolve(call->cage, *entry, &status, NULL);

		if (real ? S_ISDIR(status.st_mode) : glob_has_wildcard(*entry) || **entry == '!')
			strv_add(&whole, *entry);
		else if (!(has_part = spec_resolve(call->cage, *entry, &spec, error)))
			return false;
	}
	paths = glob_list(call->cage, (Strings)whole, MATERIAL_MAX_FILES, call->cancel, error);
	return paths &&
	       (has_part || *paths ||
		error_set(error, ERR_NOT_FOUND,
			  "no file matches, or Git ignores all that do; name one by its path"));
}

const RunnerType reading_runner = {
	.open = open_reader,
	.close = close_reader,
	.status = tell_status,
	.conversation = lend_conversation,
	.step = step,
	.amend = amend,
};
