/* /metrics: the usage counts as Prometheus text. */
#pragma once

#include "gateway/gateway.h"
#include "transport/exchange.h"

enum MHD_Result metrics_answer(Gateway *gateway, const Exchange *exchange);
