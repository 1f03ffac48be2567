#include "model/model.h"

#include "base/error.h"
#include "base/http.h"
#include "model/decoder.h"
#include "model/refusal.h"
#include "model/servers.h"
#include "model/wire.h"

#define PULSE_SECONDS 0.2
#define LINGER_SECONDS 3 /* for the counts, after the reply has ended */

/* Times are in seconds since the request. */
typedef struct {
	const Question *question;
	Decoder *decoder;
	GTimer *timer;
	double first_token, last_token, last_sign, last_pulse;
	bool declined, silent;
} Round;

void reply_clear(Reply *reply)
{
	g_clear_pointer(&reply->message, message_free);
	g_free(reply->model);
	*reply = (Reply){ 0 };
}

static bool on_data(void *data, const char *bytes, gsize length)
{
	Round *round = data;
	const Draft *draft = decoder_draft(round->decoder);
	int pieces = draft->pieces;
	bool ended = draft->ending, more = decoder_feed(round->decoder, bytes, length);

	if (!ended)
		round->last_sign = g_timer_elapsed(round->timer, NULL);
	if (draft->pieces > pieces)
		round->last_token = round->last_sign;
	if (!pieces)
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
		round->silent = !servers_is_working(question->target, question->cancel);
		round->last_sign = now;
	}
	return !round->declined && !round->silent;
}

static int limit_of(const Question *question, json_object *body)
{
	return draft_count(body, wire_of(question->target)->limit_key, question->max_tokens);
}

/* `response` tells the caller whether the server took the request at all. */
static bool ask_once(const Question *question, json_object *body, HttpResponse *response,
		     Reply *reply, GError **error)
{
	const Target *target = question->target;
	g_autofree char *url = g_strconcat(target->url, wire_of(target)->path, NULL);
	g_autofree char *authorization = servers_authorization(target->api_key);
	g_autofree char *text = wire_print(body, question);
	g_autoptr(Decoder) decoder = decoder_new(question);
	g_autoptr(GTimer) timer = g_timer_new();
	g_autoptr(GError) broken = NULL;
	Round round = { question, decoder, timer };
	HttpRequest request = { .url = url,
				.headers = STRINGS(authorization),
				.body = text,
				.cancel = question->cancel,
				.on_data = on_data,
				.on_tick = on_tick,
				.data = &round };

	http_send(&request, response, &broken);
	reply->seconds = g_timer_elapsed(timer, NULL);
	reply->first_token_seconds = round.first_token;
	reply->retry_after_seconds = response->retry_after_seconds;
	reply->tokens = draft_tokens(decoder_draft(decoder));
	if (round.declined || error_is(broken, ERR_CANCELLED))
		return error_set(error, ERR_CANCELLED, "the request to %s was cancelled", url);
	if (round.silent)
		return error_set(error, ERR_UNAVAILABLE,
				 "%s was silent for %d s and shows no sign of work; restart it, or "
				 "raise limits.silence_seconds",
				 target->url, question->silence_seconds);
	if (response->status >= 300)
		return refusal_explain(target->url, response->status, response->body->str, reply,
				       error);
	if (broken && !decoder_draft(decoder)->ending) {
		g_propagate_error(error, g_steal_pointer(&broken));
		return false;
	}
	return decoder_finish(decoder, limit_of(question, body), reply, error);
}

bool model_ask(const Question *question, Reply *reply, GError **error)
{
	Question asked = *question;
	g_autoptr(json_object) body = NULL;

	asked.opening = wire_opening(question);
	body = wire_request(&asked);
	/* Ends, as each further turn has taken a field out of the body. */
	for (;;) {
		g_auto(HttpResponse) response = { 0 };
		g_autoptr(GError) problem = NULL;
		g_autofree char *complaint = NULL;

		if (ask_once(&asked, body, &response, reply, &problem))
			return true;
		if (error_is(problem, ERR_INVALID) || response.status == 500)
			complaint = refusal_message(response.body->str);
		if (!complaint || error_is(problem, ERR_OVERFLOW) ||
		    !wire_concede(body, &asked, complaint)) {
			g_propagate_error(error, g_steal_pointer(&problem));
			return false;
		}
	}
}
