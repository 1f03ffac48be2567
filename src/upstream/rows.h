/* An upstream's tools as rows of the toolbox. Their `data` is an UpstreamItem. */
#pragma once

#include "toolbox/addon.h"
#include "upstream/upstreams.h"

Addon *rows_of_upstream(const UpstreamCatalog *catalog, const char *upstream);

/* The upstream's tool that a row stands for; NULL for other rows. */
const UpstreamItem *rows_item(const Tool *tool);

/* Whether a client's call of this row has to wait for the owner's word. */
bool rows_need_approval(const Caller *caller, const Tool *tool);

/* Gets that word for `call->tool`, if it is needed. `arguments` is JSON text. */
bool rows_approve(const Call *call, const char *arguments, GError **error);

/*
 * Calls an upstream's tool for a reader of plain text; MCP clients are served by dispatch/relay.c.
 * `session` is NULL unless the upstream is that session's own.
 */
bool rows_call(const Call *call, const char *session, const UpstreamItem *item,
	       const char *arguments, GString *out, GError **error);
