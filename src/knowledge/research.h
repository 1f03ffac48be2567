/* Handing a question to a model, within a preset's budgets as far as the model allows. */
#pragma once

#include "toolbox/tool.h"

/* So many files are worth gathering for a preset's sources. */
guint research_breadth(const PresetConfig *preset);

typedef struct {
	const char *question;
	const char *path; /* as the caller gave it; may be NULL */
	const char *site; /* whose items the leads are; NULL for files */
	const PresetConfig *preset;
	const GPtrArray *leads; /* Lead */
	bool background;
} Research;

/*
 * Starts a reading of the leads' files, and returns its id. `notes` then
 * gets a line, begun with a line end, on the model and on each budget that had to change.
 */
char *research_start(const Call *call, const Research *research, GString *notes, GError **error);
