/* For jobs/ alone: the thread that takes one job from the queue to its end. */
#pragma once

/* For a GThreadPool: runs the job until it ends or the gateway stops, then frees both. */
void run_job(void *worker, void *unused);
