/* Every address that the gateway answers, with what it asks of a request. Thread-safe. */
#pragma once

#include "server/access.h"

typedef struct Routes Routes;
typedef struct Route Route;

Routes *routes_new(Gateway *gateway, Switchboard *board);

/* When no request is under way any more. */
void routes_free(Routes *routes);

/*
 * Finds a request's route and judges it by its headers alone, so that no stranger's body is ever
 * stored. Returns NULL when it has answered with a refusal.
 */
const Route *routes_admit(Visit *visit);

/* Answers a request that was admitted, and whose body has come. */
enum MHD_Result routes_answer(Routes *routes, const Route *route, Visit *visit);
