/* The board as callers see it. ticket.c has the workers' side. */
#include "board/board.h"

#include "base/error.h"
#include "board/slots.h"

#define MAKE_ROOM ADVICE("make_room", "wait for one with job_result, or cancel one")
#define LOOK_AGAIN ADVICE("look_again", "see job_result")

static void outage_free(void *outage)
{
	g_free(((Outage *)outage)->problem);
	g_free(outage);
}

Board *board_new(void)
{
	Board *board = g_new0(Board, 1);

	g_mutex_init(&board->lock);
	g_cond_init(&board->changed);
	board->tickets = g_ptr_array_new();
	board->outages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, outage_free);
	return board;
}

void board_free(Board *board)
{
	g_hash_table_unref(board->outages);
	g_ptr_array_unref(board->tickets);
	g_cond_clear(&board->changed);
	g_mutex_clear(&board->lock);
	g_free(board);
}

static bool admits_command(const Board *board, const Entry *entry, GError **error)
{
	int count = 0;

	for (guint i = 0; i < board->tickets->len; i++)
		count += !((const Ticket *)board->tickets->pdata[i])->backends;
	return entry->resumed || count < entry->config->shell.max_commands ||
	       error_advise(error, ERR_LIMIT, MAKE_ROOM,
			    "%d commands run or wait already (shell.max_commands)", count);
}

static bool admits_slave(const Board *board, const Entry *entry, GError **error)
{
	const Ticket *occupant =
		entry->may_queue ? NULL : slots_find_occupant(board, entry->backends);
	guint bound = entry->config->limits.max_queued_jobs, waiting = 0;

	if (occupant)
		return error_set(error, ERR_CONFLICT,
				 "busy: job %s has the model; wait for it with job_result, or pass "
				 "background: true to queue this task",
				 occupant->id);
	for (guint i = 0; i < board->tickets->len; i++) {
		const Ticket *ticket = board->tickets->pdata[i];

		waiting += ticket->backends && !ticket->held && !ticket->parent;
	}
	if (entry->may_queue && !entry->resumed && !entry->parent && waiting >= bound)
		return error_advise(error, ERR_LIMIT, MAKE_ROOM, "the queue is full with %u job%s",
				    waiting, text_plural(waiting));
	return true;
}

static bool admits(const Board *board, const Entry *entry, GError **error)
{
	if (board->stopping)
		return error_advise(error, ERR_UNAVAILABLE, ADVICE("try_again", "call again"),
				    "the gateway is restarting");
	return (entry->backends ? admits_slave : admits_command)(board, entry, error);
}

bool board_admits(Board *board, const Entry *entry, GError **error)
{
	LOCK(board);

	return admits(board, entry, error);
}

static int rank(const Ticket *ticket)
{
	return 2 * ticket->priority - (ticket->parent != NULL);
}

static void insert(Board *board, Ticket *ticket)
{
	guint place = board->tickets->len;

	while (place > 0 && rank(board->tickets->pdata[place - 1]) < rank(ticket))
		place--;
	g_ptr_array_insert(board->tickets, place, ticket);
}

Ticket *board_add(Board *board, const Entry *entry, GError **error)
{
	LOCK(board);
	Ticket *ticket = admits(board, entry, error) ? g_new(Ticket, 1) : NULL;
	const Ticket *parent = slots_find(board, entry->parent);

	if (!ticket)
		return NULL;
	*ticket = (Ticket){
		.board = board,
		.id = g_strdup(entry->id),
		.after = g_strdup(entry->after),
		.parent = g_strdup(entry->parent),
		.config = config_ref(entry->config),
		.backends = entry->backends ? g_ptr_array_ref(entry->backends) : NULL,
		.priority = parent ? parent->priority : entry->priority,
		.paused = entry->paused || (parent && parent->paused),
		.handed_out = entry->handed_out,
		.cancel = g_cancellable_new(),
	};
	insert(board, ticket);
	slots_assign(board);
	return ticket;
}

bool board_has(Board *board, const char *id)
{
	LOCK(board);

	return slots_find(board, id);
}

bool board_is_idle(Board *board)
{
	LOCK(board);

	for (guint i = 0; i < board->tickets->len; i++) {
		const Ticket *ticket = board->tickets->pdata[i];

		/* A paused job is safe in the database, and so is one that waits for it. */
		if (ticket->held || (!ticket->paused && !slots_find(board, ticket->after)))
			return false;
	}
	return true;
}

GStrv board_list(Board *board)
{
	LOCK(board);
	GStrv ids = NULL;

	for (guint i = 0; i < board->tickets->len; i++) {
		const Ticket *ticket = board->tickets->pdata[i];

		if (!ticket->parent)
			strv_add(&ids, ticket->id);
	}
	return ids;
}

static void halt(Ticket *ticket, Halt why, bool at_once)
{
	/* A cancellation outranks a shutdown, unless the job cannot store its end and holds that
	 * up. */
	if (!ticket->halt || why == (ticket->trouble ? HALT_SHUTDOWN : HALT_CANCELLED))
		ticket->halt = why;
	if (at_once || !ticket->held)
		g_cancellable_cancel(ticket->cancel);
	g_cond_broadcast(&ticket->board->changed);
}

void board_stop(Board *board, bool finish_rounds)
{
	LOCK(board);

	board->stopping = true;
	while (board->tickets->len > 0) {
		for (guint i = 0; i < board->tickets->len; i++)
			halt(board->tickets->pdata[i], HALT_SHUTDOWN, !finish_rounds);
		slots_wait(board, g_get_monotonic_time() + G_USEC_PER_SEC / 10);
	}
}

void standing_clear(Standing *standing)
{
	g_free(standing->activity);
	g_free(standing->question);
	g_free(standing->details);
	g_free(standing->backend);
	*standing = (Standing){ 0 };
}

void board_look(Board *board, const char *id, Standing *standing)
{
	LOCK(board);
	const Ticket *ticket = slots_find(board, id), *asker = slots_find_asker(board, id);
	const Ticket *ahead = ticket ? slots_find_ahead(ticket) : NULL;

	if (!ticket || (board->stopping && ticket->halt == HALT_SHUTDOWN))
		return;
	standing->seconds = slots_seconds(ticket);
	standing->tokens = ticket->tokens;
	standing->question = g_strdup(asker->question);
	standing->details = g_strdup(asker->question ? asker->details : NULL);
	standing->number = asker->number;
	standing->handed_out = ticket->handed_out;
	standing->alerts = ticket->alerts;
	standing->backend = g_strdup(ticket->held ? ticket->held->name : NULL);
	if (ahead) {
		standing->state = ticket->backends ? JOB_RUNNING : JOB_QUEUED;
		standing->activity = g_strdup_printf(
			"waiting for the check or heavy command of job %s", ahead->id);
	} else if (ticket->held && !asker->question) {
		standing->state = JOB_RUNNING;
		standing->activity = g_strconcat(
			ticket->activity ? ticket->activity : "starting",
			!ticket->paused ? ""
			: ticket->held->is_agent
				? "; it is pausing"
				: "; it pauses after this round, or at once if told again",
			NULL);
	} else if (ticket->paused || asker->question || ticket->trouble) {
		standing->state = JOB_PAUSED;
		standing->activity = g_strdup(ticket->trouble);
	} else {
		standing->state = JOB_QUEUED;
		standing->place = slots_find_place(ticket);
		standing->activity = slots_explain(ticket);
	}
}

bool board_nap(Board *board, const char *id, int milliseconds)
{
	LOCK(board);

	if (slots_find(board, id))
		slots_wait(board, g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND);
	return slots_find(board, id);
}

void board_show(Board *board, const char *id, int number)
{
	LOCK(board);
	Ticket *ticket = slots_find_asker(board, id);

	if (ticket)
		ticket->shown = MAX(ticket->shown, number);
}

void board_join(Board *board, const char *id)
{
	LOCK(board);
	Ticket *ticket = slots_find(board, id);

	if (ticket)
		ticket->waiters++;
}

bool board_is_leaving(Board *board, const char *id)
{
	LOCK(board);
	const Ticket *ticket = slots_find(board, id);

	return ticket && ticket->halt == HALT_CLIENT_GONE && !ticket->trouble;
}

void board_leave(Board *board, const char *id, bool got_id)
{
	LOCK(board);
	Ticket *ticket = slots_find(board, id);

	if (!ticket)
		return;
	ticket->waiters = MAX(ticket->waiters - 1, 0);
	ticket->handed_out |= got_id;
	if (ticket->waiters == 0 && !ticket->handed_out)
		halt(ticket, HALT_CLIENT_GONE, !board->stopping);
}

static bool refuse_old_answer(const Ticket *ticket, GError **error)
{
	g_autofree char *advice =
		g_strdup_printf("read it with 'geselle jobs show %s', then answer", ticket->id);

	return error_advise(error, ERR_CONFLICT, ADVICE("read_question", advice),
			    "job %s has gone on to question q%d, \"%s\"", ticket->id,
			    ticket->number, ticket->question);
}

static bool answer(Ticket *ticket, int number, bool allow, const char *reason, GError **error)
{
	if (!ticket->question)
		return error_advise(error, ERR_CONFLICT, LOOK_AGAIN, "job %s has asked nothing",
				    ticket->id);
	if (number ? number != ticket->number : ticket->number > MAX(ticket->shown, 1))
		return refuse_old_answer(ticket, error);
	g_clear_pointer(&ticket->question, g_free);
	text_set(&ticket->denial, allow ? NULL : reason);
	return true;
}

static bool apply(Ticket *ticket, Steer steer, int value, const char *text, GError **error)
{
	switch (steer) {
	case STEER_CANCEL:
		halt(ticket, HALT_CANCELLED, true);
		break;
	case STEER_PAUSE:
		ticket->interrupt = ticket->paused;
		ticket->paused = true;
		break;
	case STEER_RESUME:
		if (ticket->question && !ticket->paused)
			return error_advise(error, ERR_CONFLICT,
					    ADVICE("read_question", "use the action confirm"),
					    "job %s waits for an answer", ticket->id);
		ticket->paused = ticket->interrupt = ticket->resting = false;
		break;
	case STEER_RETRY:
		ticket->interrupt = ticket->held;
		ticket->resting = false;
		g_hash_table_remove_all(ticket->board->outages);
		break;
	case STEER_PRIORITIZE:
		ticket->priority = value;
		g_ptr_array_remove(ticket->board->tickets, ticket);
		insert(ticket->board, ticket);
		break;
	case STEER_ALLOW:
	case STEER_DENY:
		return answer(slots_find_asker(ticket->board, ticket->id), value,
			      steer == STEER_ALLOW, text, error);
	}
	return true;
}

/* Prioritizing moves them, so the list is copied. */
static void apply_to_items(Board *board, const char *id, Steer steer, int value)
{
	g_autoptr(GPtrArray) tickets = g_ptr_array_copy(board->tickets, NULL, NULL);

	for (guint i = 0; i < tickets->len; i++) {
		if (g_strcmp0(((Ticket *)tickets->pdata[i])->parent, id) == 0)
			apply(tickets->pdata[i], steer, value, NULL, NULL);
	}
}

void board_steer_items(Board *board, const char *id, Steer steer)
{
	LOCK(board);

	apply_to_items(board, id, steer, 0);
}

bool board_steer(Board *board, const char *id, Steer steer, int value, const char *text,
		 GError **error)
{
	LOCK(board);
	Ticket *ticket = slots_find(board, id);

	if (!ticket)
		return error_advise(error, ERR_CONFLICT, LOOK_AGAIN,
				    "job %s is not queued or running", id);
	if (!apply(ticket, steer, value, text, error))
		return false;
	/* A job that is cancelled stops its items itself, once it has ended. */
	if (steer != STEER_CANCEL && steer != STEER_ALLOW && steer != STEER_DENY)
		apply_to_items(board, id, steer, value);
	slots_assign(board);
	g_cond_broadcast(&board->changed);
	return true;
}
