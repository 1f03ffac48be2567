/* Says what a finished draft is. */
#pragma once

#include "model/draft.h"
#include "model/question.h"

/*
 * Fills the verdict, the messages and the fault of `reply`. `stopped` is the verdict for a stream
 * that we cut short, which then stands, or NULL.
 */
void verdict_reach(const Question *question, const Draft *draft, const Verdict *stopped,
		   Reply *reply);
