/* Separates reasoning from the rest, where a server leaves both in the content. */
#pragma once

#include "model/message.h"

/*
 * Appends the reasoning in `content` to `thought`, what is for the user to `said`, and calls that
 * are addressed to a tool to `into`. Returns false when such a call cannot be read.
 */
bool channels_split(const char *content, GString *thought, GString *said, Message *into);

/* Past the tag at `at` if it ends reasoning, else NULL. Some templates open it in the prompt. */
const char *channels_past_thought(const char *at);

static inline bool ends_line(const char *at)
{
	return strchr("\r\n", at[strspn(at, " \t")]) != NULL;
}
