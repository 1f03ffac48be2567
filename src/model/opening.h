/* Joins the opening of a reply, which we wrote, and the rest, which the model writes. */
#pragma once

#include "model/draft.h"

/*
 * Makes the draft's content begin with `opening` once, unless the model began a reply of its own.
 * Servers differ in whether they repeat it, so this returns false while too little has arrived to
 * tell, which is never so once the draft has an ending. Call it no more after true.
 */
bool opening_join(const char *opening, Draft *draft);
