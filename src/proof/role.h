/* What a file is to a check, by the conventions of test runners and build tools. Pure. */
#pragma once

#include <stdbool.h>

typedef enum {
	ROLE_OTHER,   /* documents and data */
	ROLE_CODE,    /* source that is none of the following */
	ROLE_TEST,    /* named as a file of test cases */
	ROLE_SUPPORT, /* what tests use: helpers, inputs and expected results */
	ROLE_HARNESS, /* what runs or configures tests and linters */
	ROLE_BUILD,
} Role;

/* `path` is relative to the check's folder. */
Role role_of(const char *path);

/* Whether files of this role decide what passes. */
static inline bool role_judges(Role role)
{
	return role >= ROLE_TEST;
}

bool role_is_source(const char *path);

/* Whether the name is that of a result which a test compares with. */
bool role_is_expected(const char *path);

/* Whether a new file of this name would be loaded in place of a runner or its assertions. */
bool role_shadows_runner(const char *path);

/* Whether a script's name suggests a check, though a product may have such a file as well. */
bool role_may_be_check(const char *path);
