/* From a reply to changes in the workspace. */
#pragma once

#include "runners/edit/variants.h"
#include "runners/edit/view.h"

/*
 * Writes what the reply's code or calls amount to, all or nothing, and adds the paths to `written`.
 * A file that would no longer parse is not written. The error says in a phrase what was wrong with
 * the reply.
 */
bool place_reply(const RunnerHost *host, const Aim *aim, const EditView *view, const Message *reply,
		 bool cut_off, GStrv *written, GError **error);

/* Writes one line of the file at `path` anew, unless the file would then not parse. */
bool place_variant(const RunnerHost *host, const char *path, const Variant *variant);
