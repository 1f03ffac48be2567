/* Finds calls in a reply that is code, where nearly all that looks like a call is just code. */
#pragma once

#include "model/calls/recover.h"

/*
 * Moves to `into` the marked calls that end `text` outside any fence, or a bare call that is all of
 * it. Reasoning that a lone end tag closes goes to `thought`. The rest stays byte for byte.
 */
Found code_take_calls(const Question *question, GString *text, GString *thought, Message *into);
