/* The dashboard's routes: its files, its data and its stream of news. Thread-safe. */
#pragma once

#include "gateway/gateway.h"
#include "transport/exchange.h"

typedef struct Dashboard Dashboard;

Dashboard *dashboard_new(Gateway *gateway, Channels *channels);

/* When no request is under way any more. */
void dashboard_free(Dashboard *dashboard);

/* Answers a request that was let in, and that no other route wants. */
enum MHD_Result dashboard_answer(Dashboard *dashboard, Exchange *exchange);
