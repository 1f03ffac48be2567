/* For the tool loop alone: keeping a conversation within the model's context. */
#pragma once

#include "runners/loop/agent.h"

/* The size of some text. Each message is weighed once, or a round would cost as much as all before.
 */
typedef struct {
	double tokens, bytes;
	double spare; /* the tokens that condensing would free */
} Load;

/* The least output that a tool is allowed, however full the window is. */
#define WINDOW_MIN_BYTES 600

/* Condenses or hands over where needed. Returns the tokens left for the reply, 0 if too few. */
int window_make_room(Agent *agent);

/* Takes the server's count of the last question as the measure of our estimates. */
void window_calibrate(Agent *agent, int prompt_tokens);

/* How many bytes the next tool result, or attached files, may have. */
gsize window_room_for_output(const Agent *agent);
gssize window_room_for_files(const Agent *agent);

/* How many bytes of output like this there is room for: fewer than promised if it is dense. */
gsize window_refit_output(const Agent *agent, const GString *output);
