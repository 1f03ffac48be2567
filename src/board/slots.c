#include "board/slots.h"

/* What the tickets hold that need no model. */
static const BackendConfig no_model = { .url = "none" };

Ticket *slots_find(const Board *board, const char *id)
{
	for (guint i = 0; id && i < board->tickets->len; i++) {
		Ticket *ticket = board->tickets->pdata[i];

		if (g_str_equal(ticket->id, id))
			return ticket;
	}
	return NULL;
}

Ticket *slots_find_asker(const Board *board, const char *id)
{
	for (guint i = 0; id && i < board->tickets->len; i++) {
		Ticket *ticket = board->tickets->pdata[i];

		if (ticket->question && g_strcmp0(ticket->parent, id) == 0)
			return ticket;
	}
	return slots_find(board, id);
}

/*
 * Backends are told apart by address, since tickets may stem from different configurations. `one`
 * gets an item if any holder is one.
 */
static int count_holders(const Board *board, const BackendConfig *backend, const Ticket **one)
{
	int count = 0;

	for (guint i = 0; i < board->tickets->len; i++) {
		const Ticket *ticket = board->tickets->pdata[i];

		if (ticket->held && g_str_equal(ticket->held->url, backend->url))
			*one = count++ > 0 && (*one)->parent ? *one : ticket;
	}
	return count;
}

int slots_count_spare(const Ticket *ticket)
{
	const Ticket *unused;
	int holders = count_holders(ticket->board, ticket->held, &unused);

	return MAX(ticket->held->slots - holders, 0) / MAX(holders, 1);
}

const Ticket *slots_find_occupant(const Board *board, const GPtrArray *backends)
{
	const Ticket *occupant = NULL;

	for (guint i = 0; i < backends->len; i++) {
		const BackendConfig *backend = backends->pdata[i];

		if (count_holders(board, backend, &occupant) < backend->slots || occupant->parent)
			return NULL;
	}
	return occupant;
}

static const Outage *find_outage(const Board *board, const BackendConfig *backend)
{
	return g_hash_table_lookup(board->outages, backend->url);
}

/* The least busy backend that is up; of equals, the one whose last outage is longest ago. */
static const BackendConfig *choose(const Ticket *ticket)
{
	const BackendConfig *best = NULL;
	gint64 best_until = 0;
	int best_holders = 0;

	for (guint i = 0; i < ticket->backends->len; i++) {
		const BackendConfig *backend = ticket->backends->pdata[i];
		const Outage *outage = find_outage(ticket->board, backend);
		gint64 until = outage ? outage->until : 0;
		const Ticket *unused;
		int holders = count_holders(ticket->board, backend, &unused);

		if ((ticket->home && backend != ticket->home) || holders >= backend->slots ||
		    until > g_get_monotonic_time())
			continue;
		if (!best || holders < best_holders ||
		    (holders == best_holders && until < best_until)) {
			best = backend;
			best_holders = holders;
			best_until = until;
		}
	}
	return best;
}

static bool wants_slot(const Ticket *ticket)
{
	return !ticket->held && !ticket->halt && !ticket->paused && !ticket->question &&
	       !ticket->trouble && !slots_find(ticket->board, ticket->after);
}

void slots_assign(Board *board)
{
	for (guint i = 0; i < board->tickets->len; i++) {
		Ticket *ticket = board->tickets->pdata[i];

		if (!wants_slot(ticket))
			continue;
		ticket->held = ticket->backends ? choose(ticket) : &no_model;
		if (!ticket->held)
			continue;
		ticket->home = ticket->held;
		ticket->held_since = g_get_monotonic_time();
		g_clear_pointer(&ticket->after, g_free);
		g_cond_broadcast(&board->changed);
	}
}

void slots_release(Ticket *ticket)
{
	if (ticket->held)
		ticket->held_before += g_get_monotonic_time() - ticket->held_since;
	ticket->held = NULL;
	ticket->tokens = 0;
	g_clear_pointer(&ticket->activity, g_free);
	slots_assign(ticket->board);
	g_cond_broadcast(&ticket->board->changed);
}

static const BackendConfig *find_awaited(const Ticket *ticket)
{
	return ticket->home ? ticket->home : ticket->backends->pdata[0];
}

static bool would_take(const Ticket *ticket, const BackendConfig *backend)
{
	for (guint i = 0; ticket->backends && i < ticket->backends->len; i++) {
		const BackendConfig *own = ticket->backends->pdata[i];

		if ((!ticket->home || own == ticket->home) && g_str_equal(own->url, backend->url))
			return wants_slot(ticket);
	}
	return false;
}

int slots_find_place(const Ticket *ticket)
{
	const GPtrArray *tickets = ticket->board->tickets;
	const Ticket *unused;
	int place = 1;

	if (!ticket->backends || !wants_slot(ticket) ||
	    count_holders(ticket->board, find_awaited(ticket), &unused) == 0)
		return 0;
	for (guint i = 0; tickets->pdata[i] != ticket; i++)
		place += would_take(tickets->pdata[i], find_awaited(ticket));
	return place;
}

char *slots_explain(const Ticket *ticket)
{
	const Board *board = ticket->board;
	const BackendConfig *backend;
	const Outage *outage;
	const Ticket *occupant = NULL;
	guint ahead = MAX(slots_find_place(ticket), 1) - 1;

	if (slots_find(board, ticket->after))
		return g_strdup_printf("waiting for job %s to end", ticket->after);
	if (!ticket->backends)
		return NULL;
	backend = find_awaited(ticket);
	outage = find_outage(board, backend);
	if (count_holders(board, backend, &occupant) == 0)
		return g_strdup_printf("waiting for the model server%s%s", outage ? ": " : "",
				       outage ? outage->problem : "");
	if (backend->is_agent)
		return g_strdup_printf(
			"waiting for a slot of agent %s, which has %d; %u more ahead",
			backend->name, backend->slots, ahead);
	return g_strdup_printf("waiting for the model, which job %s has; %u more ahead",
			       occupant->parent ?: occupant->id, ahead);
}

const Ticket *slots_find_ahead(const Ticket *ticket)
{
	const GPtrArray *tickets = ticket->board->tickets;
	const Ticket *first = NULL;
	int count = 0;

	for (guint i = 0; i < tickets->len; i++) {
		const Ticket *other = tickets->pdata[i];

		if (!other->turn || other->turn >= ticket->turn)
			continue;
		count++;
		first = first && first->turn < other->turn ? first : other;
	}
	return count >= ticket->config->shell.heavy_at_once ? first : NULL;
}

void slots_wait(Board *board, gint64 deadline)
{
	g_cond_wait_until(&board->changed, &board->lock, deadline);
}

double slots_seconds(const Ticket *ticket)
{
	gint64 current = ticket->held ? g_get_monotonic_time() - ticket->held_since : 0;

	return (double)(ticket->held_before + current) / G_USEC_PER_SEC;
}
