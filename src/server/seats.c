#include "server/seats.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/lock.h"
#include "base/text.h"

/* A stream takes two and a seat in the lobby one; the rest is for jobs, commands and databases. */
#define DESCRIPTORS_PER_CONNECTION 3
#define MIN_DESCRIPTORS 1024

typedef struct {
	GHashTable *parties; /* name to GQueue of Seat, oldest first */
	guint taken, size;
} Room;

struct Seats {
	GMutex lock;
	Room lobby, hall;
	guint64 count; /* of all seats so far */
};

struct Seat {
	Seats *all;
	int socket;
	guint64 number;
	int busy; /* atomic */

	/* Under the lock: */
	Room *room; /* NULL once it has lost its place */
	char *party;
	GList link;
};

Seats *seats_new(void)
{
	Seats *seats = g_new0(Seats, 1);

	g_mutex_init(&seats->lock);
	seats->lobby.parties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	seats->hall.parties = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return seats;
}

void seats_free(Seats *seats)
{
	g_hash_table_unref(seats->lobby.parties);
	g_hash_table_unref(seats->hall.parties);
	g_mutex_clear(&seats->lock);
	g_free(seats);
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

void seats_resize(Seats *seats, int connections)
{
	rlim_t descriptors = raise_descriptor_limit(
		MIN_DESCRIPTORS + (rlim_t)connections * DESCRIPTORS_PER_CONNECTION);
	LOCK(seats);

	seats->hall.size = MIN((rlim_t)connections, descriptors / DESCRIPTORS_PER_CONNECTION);
	seats->lobby.size = seats->hall.size / 2;
}

static void stand_up(Seat *seat)
{
	Room *room = g_steal_pointer(&seat->room);
	GQueue *party = room ? g_hash_table_lookup(room->parties, seat->party) : NULL;

	if (!party)
		return;
	g_queue_unlink(party, &seat->link);
	if (!party->length)
		g_hash_table_remove(room->parties, seat->party);
	room->taken--;
}

static void sit_down(Seat *seat, Room *room, const char *name)
{
	GQueue *party;

	stand_up(seat);
	party = g_hash_table_lookup(room->parties, name);
	if (!party)
		g_hash_table_insert(room->parties, g_strdup(name), party = g_new0(GQueue, 1));
	g_queue_push_tail_link(party, &seat->link);
	text_set(&seat->party, name);
	seat->room = room;
	room->taken++;
}

static GQueue *largest_party(const Room *room)
{
	GQueue *largest = NULL, *party;
	GHashTableIter parties;

	g_hash_table_iter_init(&parties, room->parties);
	while (g_hash_table_iter_next(&parties, NULL, (void **)&party)) {
		/* Among equals the oldest goes, so that a newcomer has time for its request. */
		if (!largest || party->length > largest->length ||
		    (party->length == largest->length &&
		     ((Seat *)party->head->data)->number < ((Seat *)largest->head->data)->number))
			largest = party;
	}
	return largest;
}

static Seat *first_idle(const GQueue *party)
{
	for (GList *link = party ? party->head : NULL; link; link = link->next) {
		if (!g_atomic_int_get(&((Seat *)link->data)->busy))
			return link->data;
	}
	return NULL;
}

/* An answer under way is broken off only for a party that would still have fewer seats. */
static bool make_room(Room *room, const char *name)
{
	const GQueue *own = g_hash_table_lookup(room->parties, name), *largest;
	Seat *loser;

	if (room->taken < room->size)
		return true;
	largest = largest_party(room);
	loser = first_idle(largest);
	if (!loser)
		loser = first_idle(own);
	if (!loser && largest->length > (own ? own->length : 0) + 1)
		loser = largest->head->data;
	if (loser) {
		shutdown(loser->socket, SHUT_RDWR);
		stand_up(loser);
	}
	return loser;
}

Seat *seats_take(Seats *seats, int socket, const char *address)
{
	Seat *seat = g_new(Seat, 1);
	LOCK(seats);

	*seat = (Seat){
		.all = seats, .socket = socket, .number = seats->count++, .link.data = seat
	};
	make_room(&seats->lobby, address);
	sit_down(seat, &seats->lobby, address);
	return seat;
}

bool seat_claim(Seat *seat, const char *user)
{
	Room *hall = &seat->all->hall;
	LOCK(seat->all);

	if (!seat->room || (seat->room != hall && !make_room(hall, user)))
		return false;
	if (seat->room != hall || !g_str_equal(seat->party, user))
		sit_down(seat, hall, user);
	return true;
}

void seat_set_busy(Seat *seat, bool busy)
{
	g_atomic_int_set(&seat->busy, busy);
}

void seat_free(Seat *seat)
{
	LOCK(seat->all);

	stand_up(seat);
	g_free(seat->party);
	g_free(seat);
}
