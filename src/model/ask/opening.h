/* Joins the opening of a reply, which we wrote, and the rest, which the model writes. */
#pragma once

#include "model/draft.h"

/*
 * Makes the draft's content begin with `opening` once, unless the model began a reply of its own.
 * Servers differ in whether they repeat it, so this returns false while too little has arrived to
 * tell, which is never so once the draft has an ending. Call it no more after true. `prepended` is
 * set when the server did not repeat it.
 */
bool opening_join(const char *opening, Draft *draft, bool *prepended);

/*
 * Takes a prepended opening off again, and returns true, if it opens a fence and the model's first
 * fence opens another: the server has not passed it on, and the reply is the model's own.
 */
bool opening_withdraw(const char *opening, GString *content);
