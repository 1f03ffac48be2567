/* What a client can be asked by a server: its capabilities, as far as they are relayed. */
#pragma once

#include "json/raw.h"

typedef enum {
	ABLE_SAMPLING = 1 << 0,
	ABLE_SAMPLING_TOOLS = 1 << 1,
	ABLE_FORMS = 1 << 2,
	ABLE_URLS = 1 << 3,
	ABLE_ROOTS = 1 << 4,
	ABLE_ALL = (1 << 5) - 1,
} Abilities;

/* From a client's `capabilities`, and back to such an object. */
Abilities abilities_read(Raw capabilities);
char *abilities_print(Abilities abilities);

/* Whether a client with these may be sent this request. */
bool abilities_allow(Abilities abilities, const char *method, Raw params);
