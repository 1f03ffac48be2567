/* The files that bear on a task, with a score on each part for how much points to it. */
#pragma once

#include "runners/edit/clues.h"
#include "runners/edit/source.h"
#include "runners/runner.h"

typedef struct {
	const RunnerHost *host;
	GPtrArray *sources; /* Source; those that the caller listed come first */
	GArray *places;	    /* Place, of the failure */
	Weights *names;	    /* the identifiers that the task, the failure and its test mention */
	Weights *asked;	    /* those that the task writes as code */
	Weights *words;	    /* the words of all these */
	Part *test;	    /* the first test that fails; may be NULL */
	bool may_lack_file; /* the task may speak of a new file, and it is open where that goes */
} Survey;

/* Reads the files as the host's cage has them now. */
Survey *survey_new(const RunnerHost *host);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

/* By its canonical path; NULL when it is not among the sources. */
Source *survey_find(const Survey *survey, const char *path);

/* rank.c: notes the places in `source` and, if it is a test, what the failing test mentions. */
void rank_read_places(Survey *survey, Source *source);

/* rank.c: whether a place that the failure printed is in the file at the canonical `path`. */
bool rank_has_place(const Survey *survey, const char *path);

/* rank.c: sets the scores. */
void rank_parts(Survey *survey);

/* rank.c: the Parts with a score, the highest first; with `editable`, only those that are. */
GPtrArray *rank_list(const Survey *survey, bool editable);

/* A score from which a part counts as pointed to, and not as merely alike. */
#define POINTED_TO 10
