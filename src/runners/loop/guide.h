/*
 * For the tool loop alone: leading a model by the hand once it has shown that it needs that, by
 * talking where it should act or by repeating its calls. The guide narrows what a reply may be,
 * round by round. The tools on offer stay the same, so it costs no cache.
 */
#pragma once

#include "runners/loop/agent.h"

/* The latest reply was such a lapse. */
void guide_note_lapse(Agent *agent);

/* After a round of calls: a word on what may follow. */
void guide_comment(Agent *agent);

/* Adds to `question` what its reply must be, where that is plain. */
void guide_demand(Agent *agent, Question *question);
