#include "model/ask/model.h"

#include "base/error.h"
#include "base/http.h"
#include "model/ask/decoder.h"
#include "model/refusal.h"
#include "model/server/backend.h"
#include "model/server/inquiry.h"
#include "model/wire/wire.h"

#define PULSE_SECONDS 0.2
#define LINGER_SECONDS 3    /* for the counts, after the reply has ended */
#define BYTES_PER_TOKEN 3.5 /* of a request, on the generous side */
#define LEAST_REPLY_TOKENS 64

/* Times are in seconds since the request. */
typedef struct {
	const Question *question;
	Decoder *decoder;
	GTimer *timer;
	double first_token, last_token, last_sign, last_pulse;
	bool declined, silent;
} Round;

static bool on_data(void *data, const char *bytes, gsize length)
{
	Round *round = data;
	const Draft *draft = decoder_draft(round->decoder);
	int pieces = draft->pieces, events = draft->events;
	bool ended = draft->ending, more = decoder_feed(round->decoder, bytes, length);
	/* llama-server pings from another thread than the one that works, or hangs. */
	bool pings = g_str_equal(round->question->target->server, "llama-server");

	if (!ended && (!pings || draft->events > events))
		round->last_sign = g_timer_elapsed(round->timer, NULL);
	if (draft->pieces == pieces)
		return more;
	round->last_token = round->last_sign;
	/* llama-server sends the reply's given start while it is still reading the prompt. */
	if (round->first_token == 0 && (draft->prompt_percent < 0 || draft->prompt_percent == 100))
		round->first_token = round->last_token;
	return more;
}

static bool on_tick(void *data)
{
	Round *round = data;
	const Question *question = round->question;
	const Draft *draft = decoder_draft(round->decoder);
	double now = g_timer_elapsed(round->timer, NULL);

	if (question->on_pulse && now - round->last_pulse >= PULSE_SECONDS) {
		Pulse pulse = { draft->prompt_percent, draft_tokens(draft),
				decoder_is_reasoning(round->decoder), now - round->last_token,
				draft };

		round->last_pulse = now;
		round->declined = !question->on_pulse(question->data, &pulse);
	}
	if (draft->ending)
		return !round->declined && now - round->last_sign < LINGER_SECONDS;
	if (question->silence_seconds > 0 && now - round->last_sign >= question->silence_seconds) {
		round->silent = !backend_is_working(question->target, question->cancel);
		round->last_sign = now;
	}
	return !round->declined && !round->silent;
}

static int limit_of(const Question *question, json_object *body)
{
	return draft_count(body, wire_of(question->target)->limit_key, question->max_tokens);
}

static bool take_refusal(const Target *target, const HttpResponse *response, Reply *reply,
			 char **complaint, GError **error)
{
	refusal_explain(target->url, response->status, response->body->str, reply, error);
	if (error_is(*error, ERR_INVALID) || response->status == 500)
		*complaint = refusal_message(response->body->str);
	return false;
}

/* `complaint` is set when the server may have failed over something in the request. */
static bool ask_once(const Question *question, json_object *body, Reply *reply, char **complaint,
		     GError **error)
{
	const Target *target = question->target;
	g_auto(HttpResponse) response = { 0 };
	g_autofree char *url = g_strconcat(target->url, wire_of(target)->path, NULL);
	g_autofree char *authorization = inquiry_authorization(target->api_key);
	g_autofree char *text = wire_print(body, question);
	g_autoptr(Decoder) decoder = decoder_new(question);
	g_autoptr(GTimer) timer = g_timer_new();
	g_autoptr(GError) broken = NULL;
	const Draft *draft = decoder_draft(decoder);
	Round round = { question, decoder, timer };
	HttpRequest request = { .url = url,
				.headers = STRINGS(authorization),
				.body = text,
				.cancel = question->cancel,
				.on_data = on_data,
				.on_tick = on_tick,
				.data = &round };

	http_send(&request, &response, &broken);
	reply->seconds = g_timer_elapsed(timer, NULL);
	reply->first_token_seconds = round.first_token;
	reply->retry_after_seconds = response.retry_after_seconds;
	reply->tokens = draft_tokens(draft);
	if (round.declined || error_is(broken, ERR_CANCELLED))
		return error_set(error, ERR_CANCELLED, "the request to %s was cancelled", url);
	if (round.silent)
		return error_set(error, ERR_UNAVAILABLE,
				 "%s was silent for %d s and shows no sign of work; restart it, or "
				 "raise limits.silence_seconds",
				 target->url, question->silence_seconds);
	if (response.status >= 500 && refusal_is_garbled(response.body->str))
		decoder_fail(decoder, response.body->str);
	else if (response.status >= 300)
		return take_refusal(target, &response, reply, complaint, error);
	if (draft->failure && !draft->bytes)
		*complaint = refusal_message(draft->failure);
	if (broken && !draft->ending) {
		g_propagate_error(error, g_steal_pointer(&broken));
		return false;
	}
	return decoder_finish(decoder, limit_of(question, body), reply, error);
}

/* Under a demand for a call or a format, LM Studio loses replies that it gives without. */
static bool is_lost(const Question *question, const Reply *reply)
{
	return reply->verdict == REPLY_EMPTY && g_str_equal(question->target->server, "lmstudio");
}

static bool ask(Question question, Reply *reply, GError **error)
{
	g_autoptr(json_object) body = NULL;

	question.opening = wire_opening(&question);
	body = wire_request(&question);
	/* Ends, as each further turn has taken something out of the body. */
	for (;;) {
		g_autoptr(GError) problem = NULL;
		g_autofree char *complaint = NULL;

		if (ask_once(&question, body, reply, &complaint, &problem)) {
			if (!is_lost(&question, reply) || !wire_relax(body))
				return true;
		} else if (!complaint || error_is(problem, ERR_OVERFLOW) ||
			   !wire_concede(body, &question, complaint)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return false;
		}
		reply_clear(reply);
	}
}

/* A model that a request loads expires as its owner has set; one that LM Studio's API loads stays.
 */
static bool load_model(const Question *question, GError **error)
{
	g_autoptr(GPtrArray) messages =
		g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
	g_auto(Reply) reply = { 0 };

	g_ptr_array_add(messages, message_new("user", "Hello."));
	return ask((Question){ .target = question->target,
			       .messages = messages,
			       .max_tokens = 1,
			       .temperature = -1,
			       .top_p = -1,
			       .extra = question->extra,
			       .silence_seconds = question->silence_seconds,
			       .on_pulse = question->on_pulse,
			       .data = question->data,
			       .cancel = question->cancel },
		   &reply, error);
}

static int estimate_prompt(const Question *question)
{
	g_autoptr(json_object) body = wire_request(question);
	g_autofree char *text = wire_print(body, question);

	return strlen(text) / BYTES_PER_TOKEN;
}

/* The server would cut the prompt in silence, so we learn the context first and refuse for it. */
static bool ask_after_loading(Question question, Reply *reply, GError **error)
{
	Target target = *question.target;
	int context, room;

	if (!backend_is_loaded(&target, question.cancel, &context)) {
		if (!load_model(&question, error))
			return false;
		backend_is_loaded(&target, question.cancel, &context);
	}
	if (!context)
		return ask(question, reply, error);
	room = context - estimate_prompt(&question);
	if (room < LEAST_REPLY_TOKENS) {
		reply->context_tokens = context;
		return error_set(error, ERR_OVERFLOW,
				 "the request does not fit the context at %s: the model was loaded "
				 "with %d tokens",
				 target.url, context);
	}
	target.context_tokens = context;
	question.target = &target;
	question.max_tokens = question.max_tokens > 0 ? MIN(question.max_tokens, room) : room;
	return ask(question, reply, error);
}

bool model_ask(const Question *question, Reply *reply, GError **error)
{
	return question->target->context_is_hoped ? ask_after_loading(*question, reply, error)
						  : ask(*question, reply, error);
}
