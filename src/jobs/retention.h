/*
 * What stays of ended jobs: their details for `storage.detail_days`, they themselves and their undo
 * data for `limits.retention_days`, and their files only as long as there is room. A held change
 * never makes room, and one that waits for review stays until it is applied or discarded.
 */
#pragma once

#include "jobs/worker/inside.h"

/* Has the storage sweep this queue's jobs from now on, and no longer. */
void retention_start(Queue *queue);
void retention_stop(Queue *queue);
