/* For doctor.c: its checks of the gateway's process, ports and service. */
#pragma once

#include "tools/health.h"
#include "json/json.h"

typedef struct {
	bool running;
	bool serving;	     /* as `geselle serve`, not on demand */
	bool supervised;     /* by systemd */
	int pid;	     /* 0 when unknown */
	json_object *report; /* from its `checkup` tool; NULL when it gave none */
	const char *stale;   /* why a restart would help; static, or NULL */
} Patient;

static inline void patient_clear(Patient *patient)
{
	json_object_put(patient->report);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Patient, patient_clear)

/* In this order; each adds to the zeroed `patient`. `config_path` is as the user gave it. */
void doctor_check_gateway(const Checkup *checkup, const char *config_path, Patient *patient);
void doctor_check_ports(const Checkup *checkup, Patient *patient);
void doctor_check_service(const Checkup *checkup, Patient *patient);
