/* Forgetting jobs that ended more than `limits.retention_days` ago, with their undo data. */
#pragma once

#include "jobs/shop.h"

/* Does so at most once a day, and only while no job runs. */
void retention_apply(Queue *queue, const Config *config);

/* Has the storage sweep this queue's jobs from now on, and no longer. */
void retention_start(Queue *queue);
void retention_stop(Queue *queue);
