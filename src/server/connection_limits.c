#include "server/connection_limits.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/lock.h"
#include "base/text.h"

/* A stream takes two and a slot in the anonymous pool one; the rest is for jobs, commands and
 * databases. */
#define DESCRIPTORS_PER_CONNECTION 3
#define MIN_DESCRIPTORS 1024

typedef struct {
	GHashTable *parties; /* name to GQueue of ConnectionSlot, oldest first */
	guint taken, size;
} SlotPool;

struct ConnectionLimits {
	GMutex lock;
	SlotPool anonymous, admitted;
	guint64 count; /* of all slots so far */
};

struct ConnectionSlot {
	ConnectionLimits *all;
	int socket;
	guint64 number;
	int busy; /* atomic */

	/* Under the lock: */
	SlotPool *pool; /* NULL once it has lost its place */
	char *party;
	GList link;
};

ConnectionLimits *connection_limits_new(void)
{
	ConnectionLimits *limits = g_new0(ConnectionLimits, 1);

	g_mutex_init(&limits->lock);
	limits->anonymous.parties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	limits->admitted.parties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return limits;
}

void connection_limits_free(ConnectionLimits *limits)
{
	g_hash_table_unref(limits->anonymous.parties);
	g_hash_table_unref(limits->admitted.parties);
	g_mutex_clear(&limits->lock);
	g_free(limits);
}

/* No further than needed, since commands inherit the limit, and some close every descriptor. */
static rlim_t raise_descriptor_limit(rlim_t wanted)
{
	struct rlimit limit = { MIN_DESCRIPTORS, MIN_DESCRIPTORS };

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur < MIN(wanted, limit.rlim_max)) {
		limit.rlim_cur = MIN(wanted, limit.rlim_max);
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	return limit.rlim_cur;
}

void connection_limits_resize(ConnectionLimits *limits, int connections)
{
	rlim_t descriptors = raise_descriptor_limit(
		MIN_DESCRIPTORS + (rlim_t)connections * DESCRIPTORS_PER_CONNECTION);
	LOCK(limits);

	limits->admitted.size = MIN((rlim_t)connections, descriptors / DESCRIPTORS_PER_CONNECTION);
	limits->anonymous.size = limits->admitted.size / 2;
}

static void leave_pool(ConnectionSlot *slot)
{
	SlotPool *pool = g_steal_pointer(&slot->pool);
	GQueue *party = pool ? g_hash_table_lookup(pool->parties, slot->party) : NULL;

	if (!party)
		return;
	g_queue_unlink(party, &slot->link);
	if (!party->length)
		g_hash_table_remove(pool->parties, slot->party);
	pool->taken--;
}

static void join_pool(ConnectionSlot *slot, SlotPool *pool, const char *name)
{
	GQueue *party;

	leave_pool(slot);
	party = g_hash_table_lookup(pool->parties, name);
	if (!party)
		g_hash_table_insert(pool->parties, g_strdup(name), party = g_new0(GQueue, 1));
	g_queue_push_tail_link(party, &slot->link);
	text_set(&slot->party, name);
	slot->pool = pool;
	pool->taken++;
}

static GQueue *largest_party(const SlotPool *pool)
{
	GQueue *largest = NULL, *party;
	GHashTableIter parties;

	g_hash_table_iter_init(&parties, pool->parties);
	while (g_hash_table_iter_next(&parties, NULL, (void **)&party)) {
		/* Among equals the oldest goes, so that a newcomer has time for its request. */
		if (!largest || party->length > largest->length ||
		    (party->length == largest->length &&
		     ((ConnectionSlot *)party->head->data)->number <
			     ((ConnectionSlot *)largest->head->data)->number))
			largest = party;
	}
	return largest;
}

static ConnectionSlot *first_idle(const GQueue *party)
{
	for (GList *link = party ? party->head : NULL; link; link = link->next) {
		if (!g_atomic_int_get(&((ConnectionSlot *)link->data)->busy))
			return link->data;
	}
	return NULL;
}

/* An answer under way is broken off only for a party that would still have fewer slots. */
static bool make_room(SlotPool *pool, const char *name)
{
	const GQueue *own = g_hash_table_lookup(pool->parties, name), *largest;
	ConnectionSlot *loser;

	if (pool->taken < pool->size)
		return true;
	largest = largest_party(pool);
	loser = first_idle(largest);
	if (!loser)
		loser = first_idle(own);
	if (!loser && largest->length > (own ? own->length : 0) + 1)
		loser = largest->head->data;
	if (loser) {
		shutdown(loser->socket, SHUT_RDWR);
		leave_pool(loser);
	}
	return loser;
}

ConnectionSlot *connection_limits_take(ConnectionLimits *limits, int socket, const char *address)
{
	ConnectionSlot *slot = g_new(ConnectionSlot, 1);
	LOCK(limits);

	*slot = (ConnectionSlot){
		.all = limits, .socket = socket, .number = limits->count++, .link.data = slot
	};
	make_room(&limits->anonymous, address);
	join_pool(slot, &limits->anonymous, address);
	return slot;
}

bool connection_slot_claim(ConnectionSlot *slot, const char *user)
{
	SlotPool *admitted = &slot->all->admitted;
	LOCK(slot->all);

	if (!slot->pool || (slot->pool != admitted && !make_room(admitted, user)))
		return false;
	if (slot->pool != admitted || !g_str_equal(slot->party, user))
		join_pool(slot, admitted, user);
	return true;
}

void connection_slot_set_busy(ConnectionSlot *slot, bool busy)
{
	g_atomic_int_set(&slot->busy, busy);
}

void connection_slot_free(ConnectionSlot *slot)
{
	LOCK(slot->all);

	leave_pool(slot);
	g_free(slot->party);
	g_free(slot);
}
