/* What the queue can say of a slave type's model, and measuring it. */
#include "board/board.h"
#include "jobs/queue.h"
#include "jobs/worker/inside.h"
#include "model/server/models.h"
#include "toolbox/tool.h"

static const SlaveConfig *find_slave(const Call *call, const char *type, GError **error)
{
	return models_find_slave(call->config, (Strings)call->caller->slaves, type, error);
}

bool queue_inspect(const Call *call, const char *slave_type, Target *target, Profile *profile,
		   GError **error)
{
	const SlaveConfig *slave = find_slave(call, slave_type, error);

	return slave && models_probe_any(call->services->queue->store, call->config, slave,
					 call->cancel, target, profile, error);
}

static void say(void *client, const char *line)
{
	if (((Client *)client)->progress)
		((Client *)client)->progress(((Client *)client)->data, line);
}

static void describe(const Target *target, const Profile *profile, GString *out)
{
	g_string_append_printf(out, "model: %s on %s (%s)\n", target->model, target->url,
			       target->server);
	if (target->context_tokens)
		g_string_append_printf(out, "context: %d tokens\n", target->context_tokens);
	g_string_append_printf(out, "prompt: %.1f tokens/s\ngeneration: %.1f tokens/s\n",
			       profile->prompt_rate, profile->generation_rate);
	if (profile->max_tools)
		g_string_append_printf(out, "tools at a time: %d\n", profile->max_tools);
	else
		g_string_append(out, "tools at a time: all\n");
	g_string_append_printf(out, "reasoning switch: %s\n",
			       profile->reasoning_switch ? profile->reasoning_switch : "unknown");
}

static void cancel_too(GCancellable *cancelled, void *other)
{
	g_cancellable_cancel(other);
}

static bool measure(const Call *call, const SlaveConfig *slave, Ticket *ticket, GString *out,
		    GError **error)
{
	Store *store = call->services->queue->store;
	GCancellable *cancel = ticket_cancellable(ticket);
	const BackendConfig *backend = ticket_hold(ticket);
	g_auto(Target) target = { 0 };
	g_auto(Profile) profile = { 0 };

	if (!backend)
		return error_set(error, ERR_CANCELLED, "the gateway is stopping");
	if (backend->is_agent)
		return error_set(error, ERR_INVALID,
				 "slave type '%s' is an outside agent, which needs no measuring; "
				 "'geselle doctor' tries it",
				 slave->name);
	if (!models_probe(store, call->config, slave, backend, cancel, &target, &profile, error) ||
	    !profile_calibrate(&target, &profile, cancel, say, call->client, error))
		return false;
	describe(&target, &profile, out);
	return models_remember(store, &target, &profile, error);
}

bool queue_calibrate(const Call *call, const char *slave_type, GString *out, GError **error)
{
	const SlaveConfig *slave = find_slave(call, slave_type, error);
	g_autoptr(GPtrArray) backends = slave ? models_list_backends(call->config, slave) : NULL;
	Entry entry = { .id = "calibration", .config = call->config, .backends = backends };
	Ticket *ticket = slave ? board_add(call->services->queue->board, &entry, error) : NULL;
	gulong handler = 0;
	bool done;

	if (!ticket)
		return false;
	if (call->cancel)
		handler = g_cancellable_connect(call->cancel, G_CALLBACK(cancel_too),
						ticket_cancellable(ticket), NULL);
	done = measure(call, slave, ticket, out, error);
	g_cancellable_disconnect(call->cancel, handler);
	ticket_remove(ticket);
	return done;
}
