/* For jobs/ alone: what a job records when its changes have reached a site. */
#pragma once

#include "jobs/record/job.h"

/* Warns where WordPress stored something else than was sent, and journals what it has published. */
void site_notes_add(Job *job, const Changes *plan);
