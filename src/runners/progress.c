#include "runners/progress.h"

/* clang-format off */
const Record progress_record = RECORD(Progress,
	FIELD(Progress, task, STRING),
	FIELD(Progress, rounds, INT),
	FIELD(Progress, calls, INT),
	FIELD(Progress, tokens, INT),
	FIELD(Progress, seconds, DOUBLE),
	FIELD(Progress, answer, STRING),
	FIELD(Progress, first_round, INT),
	FIELD(Progress, first_second, DOUBLE));
/* clang-format on */
