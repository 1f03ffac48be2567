/* The keys under `shell`. */
#pragma once

#include "base/record.h"

typedef struct {
	int revert_seconds;
} ShellConfig;

extern const Record shell_record;
