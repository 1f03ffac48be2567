/* The budget for all that the gateway keeps on disk. Thread-safe. */
#pragma once

#include "config/config.h"

typedef struct Storage Storage;

Storage *storage_new(const Config *config);
void storage_configure(Storage *storage, const Config *config);
void storage_free(Storage *storage);
