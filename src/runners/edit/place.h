/* From a reply to changes in the workspace. */
#pragma once

#include "runners/edit/view.h"

/*
 * Writes what the reply's code or calls amount to. A file that would no longer parse is not
 * written. The error says in a phrase what was wrong with the reply.
 */
bool place_reply(RunnerHost *host, const Aim *aim, const View *view, const Message *reply,
		 bool cut_off, GError **error);
