/*
 * Rights travel with the caller. A job stores its caller, and its slave never has more than that.
 * Under a local_only configuration it has neither network, host nor SSH. Immutable and thread-safe.
 */
#pragma once

#include "cage/cage.h"

/* The user whom everything belongs to that no token gives to another. */
#define OWNER "owner"

typedef struct {
	char *user;
	char *endpoint;
	char *directory; /* of the connection, granted as a root; NULL when there is none */
	GStrv roots, read_roots;
	GStrv slaves;	  /* patterns of the types that it may start */
	GStrv env;	  /* "NAME=value": the allow-listed variables that its commands get */
	GStrv secrets;	  /* names of those that its commands get */
	bool network;	  /* for its commands */
	bool host;	  /* its commands run outside the cage */
	GStrv ssh_hosts;  /* patterns of the SSH systems that it may use */
	GStrv sites;	  /* names of those that it may use */
	GStrv live_sites; /* and of those whose published content its slaves may change */
	bool approve;	  /* the owner allows each of its commands and writes */
	bool terminal;	  /* the owner at a terminal, who may steer every job */
	bool proven;	  /* showed a token, or came over the Unix socket */
	bool local;	  /* came over the Unix socket; not stored */
	/*
	 * A person at the dashboard, short of the owner logged in. It has no roots and starts
	 * nothing. It steers its user's jobs; the owner's steers all that are ordinary.
	 */
	bool console;
	Cage *cage;
} Caller;

/* What the listener knows of a peer. */
typedef struct {
	bool proven;	  /* came over the Unix socket; a TCP peer may be a raw tunnel */
	bool console;	  /* gets a Caller.console, whatever the endpoint */
	const char *user; /* whose token it showed; NULL for none, which means the owner */
	/* Its working directory, or NULL; "/" and the home are not granted. */
	const char *directory;
	Strings env;   /* its environment; NULL for the gateway's own */
	Strings roots; /* from `geselle serve --root` */
} Peer;

/* Fails for an unknown endpoint, and for a terminal endpoint unless the peer is proven. */
Caller *caller_new(const Config *config, const char *endpoint, const Peer *peer, GError **error);

/* For storing with a job. */
char *caller_print(const Caller *caller);
Caller *caller_parse(const Config *config, const char *text, GError **error);

/* What a job that works under `config` has of its caller. */
Caller *caller_under(const Config *config, const Caller *caller);

/* A root of `other` that `caller` may not use as freely, or NULL. */
const char *caller_find_unreached(const Caller *caller, const Caller *other);

/* Whether its commands stay in the cage, with neither network nor secrets, and it has no site. */
bool caller_is_ordinary(const Caller *caller);

/*
 * Whether `caller` has what steering a job takes: every right of `other`, and the job's type
 * unless that is NULL.
 */
bool caller_covers(const Caller *caller, const Caller *other, const char *slave_type);

/* How to get the rights of its endpoint that the caller lacks; NULL if it has them all. */
char *caller_explain_withheld(const Config *config, const Caller *caller);

void caller_unref(Caller *caller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Caller, caller_unref)
