/* The search indexes of one gateway. It costs nothing until first used. Thread-safe. */
#pragma once

#include "knowledge/index.h"

typedef struct Library Library;

/* The indexes are disposable caches beneath `state_dir`. */
Library *library_new(const char *state_dir);

/* When no call is under way any more. */
void library_free(Library *library);

/* The sole use of one index, until it is given back. */
typedef struct {
	Index *index;
	GMutex *lock;
} Loan;

/* Waits until the index for `scope` is free, and fills the zeroed `loan`. */
void library_borrow(Library *library, const Scope *scope, Loan *loan);

void loan_clear(Loan *loan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loan, loan_clear)
