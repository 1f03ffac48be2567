#include "config/upstreams.h"

#include "config/schema.h"

/* clang-format off */
const Record upstream_record = RECORD(UpstreamConfig,
	FIELD(UpstreamConfig, command, STRINGS),
	FIELD(UpstreamConfig, url, STRING));
/* clang-format on */
