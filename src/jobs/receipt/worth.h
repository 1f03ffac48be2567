/* For jobs/ alone: what delegating has brought, for the usage figures. */
#pragma once

#include "base/events.h"
#include "jobs/record/job.h"

/* Of a job that has ended. */
JobWorth worth_estimate(const Job *job);
