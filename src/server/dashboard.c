#include "server/dashboard.h"

struct Dashboard {
	Gateway *gateway;
	Switchboard *board;
};

Dashboard *dashboard_new(Gateway *gateway, Switchboard *board)
{
	return g_memdup2(&(Dashboard){ gateway, board }, sizeof(Dashboard));
}

void dashboard_free(Dashboard *dashboard)
{
	g_free(dashboard);
}

enum MHD_Result dashboard_answer(Dashboard *dashboard, Exchange *exchange)
{
	return exchange_refuse(exchange, MHD_HTTP_NOT_FOUND,
			       "no such address; there are /mcp, /sse and /health");
}
