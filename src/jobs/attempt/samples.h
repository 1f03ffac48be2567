/*
 * For jobs/ alone: several replies to one question, generated side by side on slots that nobody
 * else wants. Each gives way when another job takes its slot. Belongs to one thread.
 */
#pragma once

#include "board/board.h"
#include "model/question.h"

typedef struct Samples Samples;

/*
 * Asks `count` times: once as `question` says, and else for a free sample. The messages and the
 * opening are copied, and `size` bytes of its `data`; all else that it points to must last.
 */
Samples *samples_start(const Question *question, gsize size, int count, Ticket *ticket);

/* Whether they answer this question. */
bool samples_match(const Samples *samples, const Question *question);

/* Whether any has not been taken yet. */
bool samples_remain(const Samples *samples);

/* The tokens generated so far by those that are still running. */
int samples_count_tokens(const Samples *samples);

/*
 * Waits up to `milliseconds` for the next one to end. Returns true, and fills the zeroed `reply`,
 * if one did. Its `message` is NULL after a failure.
 */
bool samples_take(Samples *samples, int milliseconds, Reply *reply);

/* Makes those that are still running end soon. */
void samples_cancel(Samples *samples);

/* When none remains. */
void samples_free(Samples *samples);
