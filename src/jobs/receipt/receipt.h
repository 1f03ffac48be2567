/* What the gateway measured of a job: one struct, rendered as text for masters and as JSON. */
#pragma once

#include "board/board.h"
#include "jobs/record/items.h"
#include "jobs/record/job.h"

typedef struct {
	char *name; /* as receipts show a path */
	int added, removed;
	const char *fate; /* static: "deleted", "binary" and the like in place of counts; or NULL */
	bool on_site;
} ReceiptFile;

/* Borrows from the job and its standing. A member that does not apply is NULL or 0. */
typedef struct {
	const Job *job; /* for its id, its kind and its commands */
	JobState state;
	const char *reason, *cause;
	const Standing *standing;

	const char *check;
	CheckResult check_before, check_now;
	const char *failure;
	int attempt, attempts; /* the one whose change this is, and how many there were */

	/* ReceiptFile; each file is in a list once: */
	GArray *applied, *by_command; /* in the user's files */
	GArray *held;		      /* or, while the job runs, in its workspace */
	bool could_write, undone;
	char *diff; /* of a short change that is finished */

	ItemCount items;	  /* with `each` */
	const Coverage *coverage; /* of a reading that has read something */
	double expected_seconds;  /* of a job that has not ended: what is likely to be left */

	GStrv warnings;
	int rounds, calls, tokens;
	double seconds;
	const char *model, *answer;
	char *next; /* what the caller can do now */
} Receipt;

/* Fills the zeroed `receipt`. `standing` is the job's, whose state the job has been given. */
void receipt_make(const Job *job, const Standing *standing, Receipt *receipt);
void receipt_clear(Receipt *receipt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Receipt, receipt_clear)

/* An array of the ReceiptFiles of `changes`. */
GArray *receipt_list_files(const Job *job, const Changes *changes);

/* The changes that are not in the user's files, borrowed: those held, or the running attempt's. */
const Changes *receipt_find_unapplied(const Job *job);

/* `advice` as the job's caller would follow it, which from a terminal is by subcommands. */
char *receipt_word_advice(const Job *job, const char *advice);

/* ---- text.c ---- */

/* "job ID: STATE", with the reason in brackets, and no line end. */
void receipt_append_head(GString *out, const Job *job);

/*
 * All that follows the head, each line after a line end, within about `limit` bytes. `chain` tells
 * of earlier jobs, and may be empty.
 */
void receipt_append_body(GString *out, const Receipt *receipt, const char *chain, gsize limit);

/* The head, the check, the changes and the start of the answer: for a job that follows this one. */
char *receipt_print_gist(const Job *job);

/* "DEED in FOLDER: " and the files of `changes`. */
void receipt_append_files(GString *out, const Job *job, const char *deed, const Changes *changes);

/* The lines on its files alone, each after a line end. */
void receipt_append_changes(GString *out, const Receipt *receipt);

/* ---- json.c ---- */

/* Adds its members to `json`. The caller masks them. */
void receipt_add_json(const Receipt *receipt, json_object *json);
