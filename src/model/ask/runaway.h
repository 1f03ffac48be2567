/* Watches a draft for generation that leads nowhere. */
#pragma once

#include "model/draft.h"
#include "model/question.h"

typedef struct {
	gsize next_look; /* in the draft's bytes */
	bool reasoning;	 /* whether the model was reasoning at the last look */
	gsize reasoning_length;
} RunawayWatch;

/*
 * Whether the stream should be stopped, and with which verdict. Cheap enough for every event. Code
 * and arguments get more room than words, as files do repeat themselves.
 */
bool runaway_check(RunawayWatch *watch, const Question *question, const Draft *draft,
		   Verdict *verdict);

/* Whether a draft that a limit has cut off ends in a call that loops, so that no limit would do. */
bool runaway_explains_cut(const Question *question, const Draft *draft);
