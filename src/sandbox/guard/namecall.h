/* The system calls that create, move or remove a name, made on behalf of a caged command. */
#pragma once

#include <linux/seccomp.h>

#include "sandbox/guard/names.h"

/* Results beside a call's own, which is not negative or is a negated errno value. */
enum {
	NAMECALL_PROCEED = -5000, /* the kernel is to make the call itself */
	NAMECALL_WAIT = -5001,	  /* it would block; perform it again shortly */
};

typedef struct {
	guint64 id; /* the kernel's */
	pid_t thread;
	struct seccomp_data data;
	char *path, *source; /* copies, which the command cannot change any more */
	int result;
	int fd; /* an opened file for the command, whose number there will be the result; or -1 */
	bool close_on_exec;
} NameCall;

/* The seccomp program that reports these calls; those that only remove a name with `removals`. */
GBytes *namecall_filter(bool removals);

/* Copies the call's paths. Its result is 0 when it is to be performed. */
NameCall *namecall_new(const struct seccomp_notif *notice);
void namecall_free(NameCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NameCall, namecall_free)

/* Whether the two have the same arguments. */
bool namecall_repeats(const NameCall *call, const NameCall *earlier);

/*
 * Makes the call if `names` allows it, and sets its result. The calling thread must have no
 * capabilities, and a umask of its own.
 */
void namecall_perform(NameCall *call, Names *names);
