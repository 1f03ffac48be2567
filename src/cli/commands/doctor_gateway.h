/* For doctor.c: its checks of the gateway's process, ports and service. */
#pragma once

#include "tools/health/health.h"
#include "json/json.h"

typedef struct {
	bool running;
	bool serving;	     /* as `geselle serve`, not on demand */
	bool supervised;     /* by systemd */
	int pid;	     /* 0 when unknown */
	json_object *report; /* from its `checkup` tool; NULL when it gave none */
	const char *stale;   /* why a restart would help; static, or NULL */
} GatewayStatus;

static inline void gateway_status_clear(GatewayStatus *gateway)
{
	json_object_put(gateway->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GatewayStatus, gateway_status_clear)

/* In this order; each adds to the zeroed `gateway`. `config_path` is as the user gave it. */
void doctor_check_gateway(const Checkup *checkup, const char *config_path, GatewayStatus *gateway);
void doctor_check_ports(const Checkup *checkup, GatewayStatus *gateway);
void doctor_check_service(const Checkup *checkup, GatewayStatus *gateway);
