/* jobs.db, as the steps that build it. */
#pragma once

#include "store/store.h"

extern const Database jobs_database;
