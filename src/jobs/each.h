/*
 * For jobs/ alone: a job with `each`. It asks no model. Every item is a job of its own, which is
 * not listed; this one starts them as slots allow, and takes over their changes when they end.
 */
#pragma once

#include "jobs/worker/worker.h"

#define EACH_MAX_FILES 1000

/* The canonical paths of the order's `each`; an error when there are none. */
GStrv each_list_files(const Order *order, const Cage *cage, GCancellable *cancel, GError **error);

/* Returns when an item has ended and no other can start, or the job is to pause or stop. */
void each_step(Worker *worker);

/* After the last step: stops the items that still run, and takes over what they have applied. */
void each_finish(Worker *worker);
