#include "model/profile.h"

/* clang-format off */
static const Record strategy_record = RECORD(StrategyRecord,
	FIELD(StrategyRecord, name, STRING, .required = true),
	FIELD(StrategyRecord, tried, INT),
	FIELD(StrategyRecord, won, INT),
	FIELD(StrategyRecord, seconds, DOUBLE));

const Record profile_record = RECORD(Profile,
	FIELD(Profile, prompt_rate, DOUBLE),
	FIELD(Profile, generation_rate, DOUBLE),
	FIELD(Profile, bytes_per_token, DOUBLE),
	FIELD(Profile, max_tools, INT),
	FIELD(Profile, reasoning_switch, STRING),
	FIELD(Profile, joins_indent, BOOL),
	FIELD(Profile, strategies, LIST, .record = &strategy_record));
/* clang-format on */

void profile_clear(Profile *profile)
{
	record_clear(&profile_record, profile);
}
