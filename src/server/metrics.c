#include "server/metrics.h"

enum MHD_Result metrics_answer(Gateway *gateway, const Exchange *exchange)
{
	return exchange_refuse(exchange, MHD_HTTP_NOT_IMPLEMENTED, "not built yet");
}
