/* Every address that the gateway answers, with what it asks of a request. Thread-safe. */
#pragma once

#include "server/access.h"

typedef struct Routes Routes;
typedef struct HttpRoute HttpRoute;

Routes *routes_new(Gateway *gateway, Channels *channels);

/* When no request is under way any more. */
void routes_free(Routes *routes);

/*
 * Finds a request's route and judges it by its headers alone, so that no stranger's body is ever
 * stored. Returns NULL when it has answered with a refusal.
 */
const HttpRoute *routes_admit(Arrival *arrival);

/* Answers a request that was admitted, and whose body has come. */
enum MHD_Result routes_answer(Routes *routes, const HttpRoute *route, Arrival *arrival);
