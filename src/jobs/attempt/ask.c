#include "jobs/attempt/ask.h"

#include "base/log.h"
#include "code/patch.h"
#include "jobs/attempt/attempts.h"
#include "jobs/attempt/samples.h"
#include "model/ask/preview.h"
#include "model/server/models.h"
#include "runners/agent/visit.h"

#define MAX_ATTEMPTS 6
#define TYPICAL_TOKENS 400 /* of a job, until some like it have ended */
#define MAX_BACK_OFF_MS 15000

/* Past its time, a round is given up when it has been silent for this long. */
#define LATE_SILENCE_SECONDS 10

/* Tokens that come so closely after one another are of one stream of reasoning. */
#define REASONING_GAP_SECONDS 3

#define MAX_SIDE_BY_SIDE 8
#define SAMPLE_WAIT_MILLISECONDS 100

/* The request under way. Samples that run beside it get a copy, and use what is immutable. */
typedef struct {
	Worker *worker;
	const Toolbox *toolbox;
	Strings tools;
	PatchEnd end;
	Preview preview;
} Asking;

static int back_off(const Worker *worker)
{
	gint64 first = worker->job->config->limits.retry_milliseconds;

	return MIN(first << MIN(worker->failures - 1, 16), MAX(first, MAX_BACK_OFF_MS));
}

static void give_up(Worker *worker, const GError *error)
{
	job_end(worker->job, JOB_FAILED,
		error_is(error, ERR_NO_MODEL) ? "model_not_loaded" : "backend", error->message);
}

/* A caller who is still on the line hears of an outage soon; a job left alone sits it out. */
static bool may_wait(const Worker *worker, const GError *error)
{
	gint64 waited = g_get_monotonic_time() - worker->outage_since;
	GStrv backends = worker->host.slave->backends;

	if (!error_is(error, ERR_UNAVAILABLE))
		return backends && worker->failures < (int)g_strv_length(backends);
	if (!ticket_is_handed_out(worker->ticket))
		return worker->failures < MAX_ATTEMPTS;
	return waited < worker->job->config->limits.outage_seconds * G_TIME_SPAN_SECOND;
}

/* In our own words, since a server's may quote the prompt. */
static void announce_failure(const Worker *worker, const GError *error)
{
	const char *text = error_is(error, ERR_UNAVAILABLE)
				   ? "the model server is down or broke off"
			   : error_is(error, ERR_NO_MODEL) ? "the model is not loaded"
							   : "the model server refused a request";

	events_publish(
		worker->queue->services->events,
		&(Event){ .kind = EVENT_ERROR, .subject = worker->backend->name, .text = text });
}

static void note_failure(Worker *worker, const GError *error)
{
	worker->probed = NULL;
	if (worker->failures++ > 0)
		return;
	worker->outage_since = g_get_monotonic_time();
	job_log(worker->job, "server: %s", error->message);
	log_line("job %s: backend '%s' failed", worker->job->id, worker->backend->name);
	announce_failure(worker, error);
}

bool ask_probe(Worker *worker)
{
	const Job *job = worker->job;
	int ceiling = job->order.context_tokens, told;
	g_autoptr(GError) error = NULL;

	if (worker->probed == worker->backend)
		return true;
	ask_drop_samples(worker);
	target_clear(&worker->target);
	profile_clear(&worker->profile);
	worker->profile = (Profile){ 0 };
	if (models_probe(worker->queue->store, job->config, worker->host.slave, worker->backend,
			 worker->host.call.cancel, &worker->target, &worker->profile, &error)) {
		told = worker->target.context_tokens;
		worker->host.context_tokens = told && ceiling ? MIN(told, ceiling) : told + ceiling;
		worker->probed = worker->backend;
		if (worker->runner && worker->runner->type->refresh)
			worker->runner->type->refresh(worker->runner, true);
		return true;
	}
	if (error_is(error, ERR_CANCELLED))
		return false;
	note_failure(worker, error);
	if (may_wait(worker, error))
		ticket_report_outage(worker->ticket, back_off(worker), error->message);
	else
		give_up(worker, error);
	return false;
}

/* Seconds until the job has taken as long as such jobs usually do; at most 0 if past that. */
static double estimate_left(const Worker *worker, int tokens, double rate)
{
	const Work *work = &worker->job->work;

	if (work->usual_seconds > 0)
		return work->usual_seconds - work->progress.seconds;
	return rate > 0 ? (TYPICAL_TOKENS - work->progress.tokens - tokens) / rate : 0;
}

/* That of the running stream once it has lasted a little, and until then the model's usual. */
static double current_rate(Worker *worker, const Pulse *pulse)
{
	gint64 now = g_get_monotonic_time();

	if (pulse->tokens == 0)
		worker->silent_until = now;
	if (now - worker->silent_until < 2 * G_TIME_SPAN_SECOND)
		return worker->profile.generation_rate;
	return (double)pulse->tokens * G_TIME_SPAN_SECOND / (now - worker->silent_until);
}

static void describe(Worker *worker, const Pulse *pulse)
{
	g_autoptr(GString) text = g_string_new(NULL);
	double rate = current_rate(worker, pulse);
	double left = estimate_left(worker, pulse->tokens, rate);
	g_autofree char *time = text_duration(MAX(left, 1));

	if (pulse->tokens > 0)
		g_string_printf(text, "%s, %d tokens", pulse->reasoning ? "reasoning" : "writing",
				pulse->tokens);
	else if (pulse->prompt_percent >= 0)
		g_string_printf(text, "reading the prompt, %d%%", pulse->prompt_percent);
	else
		g_string_assign(text,
				worker->target.loaded ? "reading the prompt" : "loading the model");
	if (rate > 0)
		g_string_append_printf(text, ", %.1f tokens/s", rate);
	if (left > 0)
		g_string_append_printf(text, ", about %s left", time);
	ticket_say(worker->ticket, pulse->tokens, "round %d, %s",
		   worker->job->work.progress.rounds + 1, text->str);
}

static void announce_stream(void *data, const char *part, const char *text)
{
	const Worker *worker = data;

	queue_announce(worker->queue, worker->job,
		       (Event){ .kind = EVENT_JOB_STREAM, .outcome = part, .text = text });
}

/* Past its time, only a round that is writing its result may finish. */
static bool may_go_on(Worker *worker, bool producing, bool is_reasoning)
{
	worker_clock(worker);
	return !ticket_interrupts(worker->ticket, producing) &&
	       ((producing && !is_reasoning) || runner_seconds_left(&worker->host) > 0);
}

static bool on_pulse(void *data, const Pulse *pulse)
{
	Asking *asking = data;
	Worker *worker = asking->worker;
	bool producing = worker->target.holds_back ||
			 (pulse->tokens > 0 && pulse->silent_seconds < LATE_SILENCE_SECONDS);
	bool may_be_writing =
		worker->target.holds_back && pulse->silent_seconds >= REASONING_GAP_SECONDS;

	describe(worker, pulse);
	preview_advance(&asking->preview, pulse->draft);
	return may_go_on(worker, producing, pulse->reasoning && !may_be_writing);
}

static bool is_tool(void *data, const char *name)
{
	const Asking *asking = data;

	return toolbox_resolve(asking->toolbox, asking->tools, name);
}

static bool is_complete(void *data, const char *content)
{
	return patch_is_complete(&((const Asking *)data)->end, content);
}

static void blend(double *average, double value)
{
	*average = *average > 0 ? 0.7 * *average + 0.3 * value : value;
}

/* A reply that was dropped or broke off has cost its tokens too. */
static void announce_round(const Worker *worker, const Reply *reply)
{
	queue_announce(worker->queue, worker->job,
		       (Event){ .kind = EVENT_JOB_ROUND,
				.round = { reply->prompt_tokens, reply->cached_tokens,
					   reply->tokens, reply->seconds } });
}

static void take_reply(Worker *worker, Reply *reply)
{
	double generating = reply->seconds - reply->first_token_seconds;
	int fresh = reply->prompt_tokens - reply->cached_tokens;

	worker->failures = worker->failed_requests = 0;
	text_set(&worker->job->work.model, reply->model ? reply->model : worker->target.model);
	if (reply->tokens >= 16 && generating >= 0.5)
		blend(&worker->profile.generation_rate, reply->tokens / generating);
	if (reply->cached_tokens > 0 && fresh >= 200 && reply->first_token_seconds >= 0.5)
		blend(&worker->profile.prompt_rate, fresh / reply->first_token_seconds);
	reply->message->round = (RoundFacts){ .number = worker->job->work.progress.rounds + 1,
					      .model = g_strdup(worker->job->work.model),
					      .read = reply->prompt_tokens,
					      .written = reply->tokens,
					      .context = worker->host.context_tokens,
					      .seconds = reply->seconds };
	/* A model tells its real context only once it is loaded. */
	if (!worker->target.loaded)
		worker->probed = NULL;
}

/* The next step probes again, and that tells a server that stumbled from one that is down. */
static void take_failure(Worker *worker, const Reply *reply, const GError *error)
{
	int allowed =
		error_is(error, ERR_UNAVAILABLE) ? MAX_ATTEMPTS : 1 + error_is(error, ERR_NO_MODEL);
	int wait;

	note_failure(worker, error);
	if (++worker->failed_requests >= allowed) {
		give_up(worker, error);
		return;
	}
	wait = MAX(back_off(worker), MIN(reply->retry_after_seconds, 120) * 1000);
	if (worker->failures > 1 && worker->host.slave->backends) {
		ticket_report_outage(worker->ticket, wait, error->message);
		return;
	}
	ticket_say(worker->ticket, 0, "the server failed; trying again");
	ticket_sleep(worker->ticket, wait);
}

/* ---- Side by side ---- */

static void count_unused(Worker *worker, const Reply *reply)
{
	worker->job->work.progress.tokens += reply->tokens;
	if (reply->tokens > 0)
		announce_round(worker, reply);
}

bool ask_has_samples(const Worker *worker)
{
	return worker->samples && samples_remain(worker->samples);
}

void ask_drop_samples(Worker *worker)
{
	if (worker->samples)
		samples_cancel(worker->samples);
	while (ask_has_samples(worker)) {
		g_auto(Reply) reply = { 0 };

		if (samples_take(worker->samples, SAMPLE_WAIT_MILLISECONDS, &reply))
			count_unused(worker, &reply);
	}
	g_clear_pointer(&worker->samples, samples_free);
}

/* The attempts that would follow a failure of this one need not wait for that. */
static void start_samples(Worker *worker, const Question *question)
{
	int wanted =
		question->opening && worker->job->order.check ? attempts_count_left(worker) : 0;
	int more = MIN(wanted, ticket_count_spare_slots(worker->ticket));

	if (ask_has_samples(worker) && samples_match(worker->samples, question))
		return;
	ask_drop_samples(worker);
	if (more > 0 && worker->failures == 0)
		worker->samples = samples_start(question, sizeof(Asking),
						MIN(more + 1, MAX_SIDE_BY_SIDE), worker->ticket);
}

/* Waits for the first that succeeds. False when all fail, or the job is not to wait any longer. */
static bool take_sample(Worker *worker, Reply *reply)
{
	while (ask_has_samples(worker)) {
		int tokens = samples_count_tokens(worker->samples);

		ticket_say(worker->ticket, tokens, "round %d, attempts side by side, %d tokens",
			   worker->job->work.progress.rounds + 1, tokens);
		if (g_cancellable_is_cancelled(worker->host.call.cancel) ||
		    !may_go_on(worker, tokens > 0, false))
			return false;
		if (!samples_take(worker->samples, SAMPLE_WAIT_MILLISECONDS, reply))
			continue;
		if (reply->message)
			return true;
		count_unused(worker, reply);
		reply_clear(reply);
	}
	return false;
}

/* ---- Asking ---- */

static bool ask_alone(Asking *asking, Question *question, Reply *reply, GError **error)
{
	bool replied;

	describe(asking->worker, &(Pulse){ .prompt_percent = -1 });
	replied = model_ask(question, reply, error);
	preview_end(&asking->preview);
	return replied;
}

Asked ask_model(void *data, Question *question, const PatchEnd *end, Reply *reply)
{
	Worker *worker = data;
	Asking asking = { worker, worker->toolbox, worker->host.call.tools,
			  .preview = { worker->job->config->masker, announce_stream, worker } };
	g_autoptr(GError) error = NULL;
	bool replied;

	if (worker->backend->is_agent)
		return acp_ask(&worker->host, question, reply);
	asking.end = end ? *end : asking.end;
	question->target = &worker->target;
	question->is_tool = is_tool;
	question->is_complete = end ? is_complete : NULL;
	question->on_pulse = on_pulse;
	question->data = &asking;
	start_samples(worker, question);
	replied = take_sample(worker, reply);
	if (!replied && ask_has_samples(worker)) {
		ask_drop_samples(worker);
		return ASK_LATER;
	}
	replied = replied || ask_alone(&asking, question, reply, &error);
	if (replied)
		announce_round(worker, reply);
	else
		count_unused(worker, reply);
	if (replied)
		take_reply(worker, reply);
	else if (!error_is(error, ERR_OVERFLOW) && !error_is(error, ERR_CANCELLED))
		take_failure(worker, reply, error);
	ticket_say(worker->ticket, 0, "round %d", worker->job->work.progress.rounds + replied);
	return replied ? ASK_REPLIED : error_is(error, ERR_OVERFLOW) ? ASK_TOO_LONG : ASK_LATER;
}

void ask_remember(Worker *worker)
{
	g_autofree char *profile = NULL;

	if (!worker->target.model || !worker->job->work.model || worker->host.slave->agent)
		return;
	profile = record_print(&profile_record, &worker->profile);
	if (g_strcmp0(profile, worker->remembered) != 0 &&
	    models_remember(worker->queue->store, &worker->target, &worker->profile, NULL))
		text_set(&worker->remembered, profile);
}
