/*
 * For jobs/ alone: a job with `each`. It asks no model. Every item is a job of its own, which is
 * not listed; this one starts them as slots allow, and takes over their changes when they end.
 */
#pragma once

#include "jobs/worker.h"

#define EACH_MAX_FILES 1000

/* The canonical paths of the order's `each`; an error when there are none. */
GStrv each_list_files(const Order *order, const Cage *cage, GCancellable *cancel, GError **error);

/* Gives it an item for each of these. */
void each_add_items(Job *job, Strings paths);

/* How many of its items can run side by side. */
int each_count_abreast(const Job *job);

/* Returns when an item has ended and no other can start, or the job is to pause or stop. */
void each_step(Worker *worker);

/* After the last step: stops the items that still run, and takes over what they have applied. */
void each_finish(Worker *worker);

/* Lets the items of an ended job that failed, or whose change was taken back, run again. */
void each_reopen(Job *job);
