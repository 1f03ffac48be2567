#include "runners/agent/visit.h"

#include "runners/agent/permit.h"

#define LOG_EXCERPT 400

/* How long a job waits at a rate limit whose end is not known, and at least. */
#define REST_SECONDS 900
#define MIN_REST_SECONDS 5

static bool may_go_on(void *data)
{
	AcpVisit *visit = data;
	const RunnerHost *host = visit->host;
	const AcpClient *client = visit->client;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "agent %s %s", host->slave->agent,
			client->in_turn ? "works" : "starts");
	if (client->size > 0)
		g_string_append_printf(text, ", context %.0f%% full",
				       100.0 * client->used / client->size);
	visit->is_stopped = visit->is_stopped || !host->agent->attend(host->data, text->str) ||
			    runner_seconds_left(host) <= 0;
	return !visit->is_stopped;
}

static bool permit(void *visit, const AcpDeed *deed)
{
	return acp_permit(((AcpVisit *)visit)->host, deed);
}

void acp_visit_log(void *visit, const char *line)
{
	const RunnerHost *host = ((AcpVisit *)visit)->host;
	g_autofree char *excerpt = mask_excerpt(host->call.config->masker, line, LOG_EXCERPT);

	g_string_append_printf(host->log, "  %s\n", excerpt);
}

bool acp_visit_begin(AcpVisit *visit, RunnerHost *host, const AcpTools *tools,
		     bool (*tend)(void *visit), GError **error)
{
	Config *config = config_ref(host->call.config);
	const AgentConfig *agent = config_find_agent(config, host->slave);
	const Cage *cage = host->call.cage;
	const char *home = host->agent->prepare(host->data, error);
	const AcpSetup setup = {
		.launch = { config, agent, cage_roots(cage), home, cage_start(cage, NULL) ?: "/tmp",
			    host->agent->run, host->data },
		.tools = tools,
		.start_seconds = agent->start_seconds,
		.may_go_on = may_go_on,
		.tend = tend,
		.permit = permit,
		.log = acp_visit_log,
		.data = visit,
	};

	*visit = (AcpVisit){ host, config, acp_client_new(&setup), .is_prepared = home };
	return home && acp_client_start(visit->client, error);
}

bool acp_visit_configure(AcpVisit *visit, GError **error)
{
	return acp_thread_configure(visit->client, visit->host->slave->model,
				    visit->host->reasoning, error);
}

bool acp_visit_prompt(AcpVisit *visit, const char *prompt, AcpTurn *turn, GError **error)
{
	RunnerHost *host = visit->host;
	AgentUse *use = &host->progress->agent;
	g_autofree char *masked = mask_text(host->call.config->masker, prompt);
	bool has_ended;

	if (!may_go_on(visit))
		return error_set(error, ERR_CANCELLED, "the job was stopped");
	g_string_append_printf(host->log, "round %d: a turn of agent %s\n",
			       ++host->progress->rounds, host->slave->agent);
	text_set(&use->name, host->slave->agent);
	has_ended = acp_turn_take(visit->client, masked, turn, error);
	use->read += turn->read;
	use->written += turn->written;
	/* Words alone prove nothing, since an agent may pass an error on as a message. */
	if ((has_ended && !turn->was_cut) || visit->client->deeds > 0) {
		text_take(&use->model, mask_text(host->call.config->masker, visit->client->model));
		text_set(&use->wanted, host->slave->model);
	}
	return has_ended;
}

Message *acp_visit_make_reply(const AcpVisit *visit, const AcpTurn *turn)
{
	const AcpClient *client = visit->client;
	const Progress *progress = visit->host->progress;
	g_autofree char *said = g_strstrip(g_strdup(client->said->str));
	Message *message = message_new("assistant", said);

	message->round = (RoundFacts){ .number = progress->rounds,
				       .model = g_strdup(progress->agent.model),
				       .read = client->used,
				       .context = client->size,
				       .seconds = turn->seconds };
	message_mask(message, visit->host->call.config->masker);
	return message;
}

void acp_visit_end(AcpVisit *visit, const GError *error)
{
	static const char *const reasons[] = { "agent", "agent", "login", "unknown_model" };
	RunnerHost *host = visit->host;
	AcpFault fault = visit->client->fault;
	gint64 resets_at = visit->client->resets_at, now = time(NULL);

	if (error && !error_is(error, ERR_CANCELLED))
		acp_visit_log(visit, error->message);
	g_clear_pointer(&visit->client, acp_client_free);
	g_clear_pointer(&visit->config, config_unref);
	if (visit->is_prepared)
		host->agent->collect(host->data);
	if (!error || error_is(error, ERR_CANCELLED))
		return;
	if (fault != ACP_FAULT_QUOTA) {
		host->agent->fail(host->data, reasons[fault], error->message);
		return;
	}
	host->progress->agent.knows_reset = resets_at > 0;
	host->progress->agent.rests_until =
		resets_at ? MAX(resets_at, now + MIN_REST_SECONDS) : now + REST_SECONDS;
}

Asked acp_ask(RunnerHost *host, const Question *question, Reply *reply)
{
	g_autoptr(GString) prompt = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	g_auto(AcpTurn) turn = { 0 };
	AcpVisit visit = { 0 };
	int rounds = host->progress->rounds;

	for (guint i = 0; i < question->messages->len; i++)
		g_string_append_printf(prompt, "%s%s", i ? "\n\n" : "",
				       ((Message *)question->messages->pdata[i])->content ?: "");
	if (acp_visit_begin(&visit, host, NULL, NULL, &error) &&
	    acp_thread_open(visit.client, &error) && acp_visit_configure(&visit, &error) &&
	    acp_visit_prompt(&visit, prompt->str, &turn, &error) && !turn.was_cut)
		*reply = (Reply){ REPLY_ANSWER, acp_visit_make_reply(&visit, &turn),
				  .seconds = turn.seconds };
	/* Whoever asks counts its rounds itself. */
	host->progress->rounds = rounds;
	acp_visit_end(&visit, error);
	return reply->message ? ASK_REPLIED : ASK_LATER;
}
