#include "config/shell.h"

#include "config/schema.h"

/* clang-format off */
const Record shell_record = RECORD(ShellConfig,
	COUNT(ShellConfig, revert_seconds, 1, DAY, 120));
/* clang-format on */
