/* The keys under `listeners` and `access`: who may come in, and where. */
#pragma once

#include "base/record.h"

typedef struct {
	char *name;
	char *address;
} ListenerConfig;

typedef struct {
	bool trust_same_user;
} AccessConfig;

extern const Record listener_record, access_record;
