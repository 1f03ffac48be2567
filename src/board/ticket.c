/* The board as a worker sees it. */
#include "board/board.h"

#include "base/error.h"
#include "board/slots.h"

/* Nothing announces the end of an outage, so those who wait look this often. */
#define LOOK_AGAIN (50 * G_TIME_SPAN_MILLISECOND)

void ticket_remove(Ticket *ticket)
{
	Board *board = ticket->board;
	LOCK(board);

	g_ptr_array_remove(board->tickets, ticket);
	slots_release(ticket);
	g_object_unref(ticket->cancel);
	g_clear_pointer(&ticket->backends, g_ptr_array_unref);
	config_unref(ticket->config);
	g_free(ticket->trouble);
	g_free(ticket->question);
	g_free(ticket->details);
	g_free(ticket->denial);
	g_free(ticket->after);
	g_free(ticket->parent);
	g_free(ticket->id);
	g_free(ticket);
}

GCancellable *ticket_cancellable(const Ticket *ticket)
{
	return ticket->cancel;
}

Halt ticket_halt(const Ticket *ticket)
{
	LOCK(ticket->board);

	return ticket->halt;
}

bool ticket_is_handed_out(const Ticket *ticket)
{
	LOCK(ticket->board);

	return ticket->handed_out;
}

double ticket_seconds(const Ticket *ticket)
{
	LOCK(ticket->board);

	return slots_seconds(ticket);
}

int ticket_count_spare_slots(const Ticket *ticket)
{
	LOCK(ticket->board);

	return ticket->held ? slots_count_spare(ticket) : -1;
}

static bool has_outage(const Board *board, gint64 since)
{
	GHashTableIter iter;
	void *outage;

	g_hash_table_iter_init(&iter, board->outages);
	while (g_hash_table_iter_next(&iter, NULL, &outage)) {
		if (((Outage *)outage)->until > since)
			return true;
	}
	return false;
}

const BackendConfig *ticket_hold(Ticket *ticket)
{
	Board *board = ticket->board;
	LOCK(board);

	g_clear_pointer(&ticket->trouble, g_free);
	while (!ticket->halt && (ticket->paused || !ticket->held)) {
		gint64 now = g_get_monotonic_time();
		bool had_outage = has_outage(board, now - 2 * LOOK_AGAIN);

		if (ticket->held)
			slots_release(ticket);
		slots_assign(board);
		if (!ticket->held)
			slots_wait(board, now + (had_outage ? LOOK_AGAIN : G_TIME_SPAN_MINUTE));
	}
	ticket->interrupt = false;
	return ticket->halt ? NULL : ticket->held;
}

void ticket_report_outage(Ticket *ticket, int milliseconds, const char *problem)
{
	LOCK(ticket->board);
	Outage *outage = g_new(Outage, 1);

	outage->until = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
	outage->problem = g_strdup(problem);
	g_hash_table_insert(ticket->board->outages, g_strdup(ticket->held->url), outage);
	ticket->home = NULL;
	slots_release(ticket);
}

void ticket_report_trouble(Ticket *ticket, const char *problem)
{
	LOCK(ticket->board);

	text_set(&ticket->trouble, problem);
	slots_release(ticket);
}

bool ticket_rest(Ticket *ticket, gint64 until, const char *why)
{
	LOCK(ticket->board);

	text_set(&ticket->trouble, why);
	slots_release(ticket);
	ticket->resting = true;
	/* By the wall clock, which goes on while the machine sleeps. */
	while (ticket->resting && !ticket->halt && time(NULL) < until)
		slots_wait(ticket->board, g_get_monotonic_time() + G_TIME_SPAN_SECOND);
	g_clear_pointer(&ticket->trouble, g_free);
	return !ticket->halt;
}

void ticket_move(Ticket *ticket, GPtrArray *backends)
{
	LOCK(ticket->board);

	g_ptr_array_unref(ticket->backends);
	ticket->backends = g_ptr_array_ref(backends);
	ticket->home = NULL;
	slots_release(ticket);
}

void ticket_sleep(Ticket *ticket, int milliseconds)
{
	LOCK(ticket->board);
	gint64 deadline = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;

	while (!ticket->halt && !ticket->paused && !ticket->interrupt &&
	       g_get_monotonic_time() < deadline)
		slots_wait(ticket->board, deadline);
}

void ticket_say(Ticket *ticket, int tokens, const char *format, ...)
{
	LOCK(ticket->board);

	text_take(&ticket->activity, TEXT_FORMAT_REST(format));
	ticket->tokens = tokens;
}

bool ticket_interrupts(Ticket *ticket, bool producing)
{
	LOCK(ticket->board);

	return ticket->interrupt || ((ticket->paused || ticket->halt) && !producing);
}

void ticket_alert(Ticket *ticket)
{
	LOCK(ticket->board);

	ticket->alerts++;
	g_cond_broadcast(&ticket->board->changed);
}

void ticket_ask(Ticket *ticket, int number, const char *question, const char *details)
{
	LOCK(ticket->board);

	ticket->number = number;
	text_set(&ticket->question, question);
	text_set(&ticket->details, details);
	if (ticket->held && ticket->held->is_agent)
		g_cond_broadcast(&ticket->board->changed);
	else
		slots_release(ticket);
}

/* A wait is no running time. */
static void discount(Ticket *ticket, gint64 since)
{
	if (ticket->held)
		ticket->held_since += g_get_monotonic_time() - MAX(since, ticket->held_since);
}

/* Ends a wait. Nothing has begun, so even a halt that lets rounds finish applies at once. */
static bool may_go_on(Ticket *ticket, GError **error)
{
	if (!ticket->halt)
		return true;
	g_cancellable_cancel(ticket->cancel);
	return error_set(error, ERR_CANCELLED, "the job was stopped");
}

bool ticket_await_answer(Ticket *ticket, GError **error)
{
	LOCK(ticket->board);
	gint64 since = g_get_monotonic_time();

	while (ticket->question && !ticket->halt)
		slots_wait(ticket->board, g_get_monotonic_time() + G_TIME_SPAN_MINUTE);
	discount(ticket, since);
	if (!may_go_on(ticket, error))
		return false;
	return !ticket->denial ||
	       error_advise(error, ERR_DENIED,
			    ADVICE(DECLINED, *ticket->denial ? NULL : "do it another way, or stop"),
			    "the user declined this%s%s", *ticket->denial ? ": " : "",
			    ticket->denial);
}

char *ticket_denial(const Ticket *ticket)
{
	LOCK(ticket->board);

	return g_strdup(ticket->denial);
}

bool ticket_take_turn(Ticket *ticket, GError **error)
{
	Board *board = ticket->board;
	LOCK(board);
	gint64 since = g_get_monotonic_time();

	ticket->turn = ++board->turns;
	while (slots_find_ahead(ticket) && !ticket->halt)
		slots_wait(board, g_get_monotonic_time() + G_TIME_SPAN_MINUTE);
	discount(ticket, since);
	return may_go_on(ticket, error);
}

void ticket_end_turn(Ticket *ticket)
{
	LOCK(ticket->board);

	ticket->turn = 0;
	g_cond_broadcast(&ticket->board->changed);
}
