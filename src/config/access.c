#include "config/access.h"

#include "config/schema.h"

/* clang-format off */
const Record listener_record = RECORD(ListenerConfig,
	FIELD(ListenerConfig, address, STRING, .required = true));

const Record access_record = RECORD(AccessConfig,
	FIELD(AccessConfig, trust_same_user, BOOL, .fallback = "true"));
/* clang-format on */
