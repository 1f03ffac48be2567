/* What the output of test runners, compilers and linters says in numbers. Pure. */
#pragma once

#include <stdbool.h>

typedef struct {
	bool counted; /* a runner has said how many tests there were, which may be none */
	int passed, failed, skipped;
	int whole_files; /* passed, but counted as one test without holding any */
	int unloaded;	 /* files and packages whose tests could not start */
	int diagnostics; /* errors of compilers and linters; without any, their warnings */
	bool unparsed;	 /* one is a syntax error, which hides others */
	bool unlinked;	 /* the build lacks a rule, a library or a header */
	bool quiet;	 /* the runner may print no count when all tests pass */
	bool partial;	 /* the middle of the output is missing, and perhaps counts with it */
} TestTally;

/* The sum over all runners in `output`. */
TestTally tally_read(const char *output);

static inline int tally_ran(const TestTally *tally)
{
	return tally->passed + tally->failed;
}
