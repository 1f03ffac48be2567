/* The wiring: the configuration in force, its tools, and the services behind them. Thread-safe. */
#pragma once

#include "gateway/endpoint.h"

typedef struct Gateway Gateway;

/* Reads the configuration (NULL: the default one) and touches nothing. `roots` join its own. */
Gateway *gateway_new(const char *config_path, Strings roots, GError **error);

/* With the state directory's lock held: opens the services, and so resumes unfinished jobs. */
bool gateway_start(Gateway *gateway, GError **error);

/* Valid from gateway_start() on. */
const Services *gateway_services(Gateway *gateway);

/* Whether no job is queued or running. */
bool gateway_is_idle(Gateway *gateway);

/* Stops the jobs, as queue_stop() does. Calls are still answered. */
void gateway_stop(Gateway *gateway, bool finish_rounds);

/* When no call is under way any more, and after gateway_stop() if it was started. */
void gateway_free(Gateway *gateway);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gateway, gateway_free)

/*
 * A reference to the configuration in force. Whatever was saved of it, its secrets, projects and
 * modules is taken up first. A bad file is logged and changes nothing.
 */
Config *gateway_config(Gateway *gateway);

/* Reads those files even if no save was noticed, and says what it found. `report` may be NULL. */
bool gateway_reload(Gateway *gateway, GString *report, GError **error);

/* To be called every second, so that a save is taken up even when no request comes. */
void gateway_tick(Gateway *gateway);

/* Waits a while for the upstreams that have not told what they offer, and takes that up. */
void gateway_await_upstreams(Gateway *gateway, GCancellable *cancel);

/* A reference to the ModuleFile array in force (modules/modules.h). */
GPtrArray *gateway_modules(Gateway *gateway);

/* An endpoint, as of the last gateway_config(), for peers on TCP. `user` is as in Peer. */
Endpoint *gateway_endpoint(Gateway *gateway, const char *name, const char *user, GError **error);

/* The same for a peer on the Unix socket, with its working directory and environment. */
Endpoint *gateway_endpoint_for(Gateway *gateway, const char *name, const char *directory,
			       Strings env, GError **error);

/* What the peer of `endpoint`, which came from one of those two, gets now; often just that. */
Endpoint *gateway_renew(Gateway *gateway, const Endpoint *endpoint, GError **error);
