#include "jobs/record/work.h"

/* clang-format off */
static const Record check_outcome_record = RECORD(CheckOutcome,
	FIELD(CheckOutcome, result, INT, .max = CHECK_FAILED),
	FIELD(CheckOutcome, of, STRING),
	FIELD(CheckOutcome, output, STRING),
	FIELD(CheckOutcome, lines, STRING),
	FIELD(CheckOutcome, signature, STRING),
	FIELD(CheckOutcome, seconds, DOUBLE),
	FIELD(CheckOutcome, stamp, STRING));

static const Record check_record = RECORD(CheckState,
	FIELD(CheckState, before, INT, .max = CHECK_FAILED),
	FIELD(CheckState, latest, INT, .max = CHECK_FAILED),
	FIELD(CheckState, lines, STRING),
	FIELD(CheckState, baseline, RECORD, .record = &check_outcome_record));

static const Record attempt_record = RECORD(Attempt,
	FIELD(Attempt, strategy, STRING, .required = true),
	FIELD(Attempt, parent, INT),
	FIELD(Attempt, turn, INT),
	FIELD(Attempt, outcome, INT, .max = ATTEMPT_STOPPED),
	FIELD(Attempt, is_progress, BOOL),
	FIELD(Attempt, reason, STRING),
	FIELD(Attempt, detail, STRING),
	FIELD(Attempt, warnings, STRINGS),
	FIELD(Attempt, changes, LIST, .record = &change_record),
	FIELD(Attempt, check, RECORD, .record = &check_outcome_record),
	FIELD(Attempt, varied_seconds, DOUBLE),
	FIELD(Attempt, repairs, INT),
	FIELD(Attempt, sent_back, STRING),
	FIELD(Attempt, first_token, INT),
	FIELD(Attempt, first_second, DOUBLE));

static const Record transfer_record = RECORD(Transfer,
	FIELD(Transfer, open, BOOL),
	FIELD(Transfer, undoes, BOOL),
	FIELD(Transfer, plan, LIST, .record = &change_record),
	FIELD(Transfer, paths, STRINGS));

static const Record revert_record = RECORD(Revert,
	FIELD(Revert, name, STRING, .required = true),
	FIELD(Revert, host, STRING),
	FIELD(Revert, line, STRING),
	FIELD(Revert, folder, STRING),
	FIELD(Revert, secrets, STRINGS),
	FIELD(Revert, due, TIME),
	FIELD(Revert, ready, BOOL),
	FIELD(Revert, outcome, STRING));

static const Record shell_state_record = RECORD(ShellState,
	FIELD(ShellState, count, INT),
	FIELD(ShellState, untracked, INT),
	FIELD(ShellState, call, INT),
	FIELD(ShellState, ending, STRING),
	FIELD(ShellState, notes, STRINGS),
	FIELD(ShellState, scratch, STRING),
	FIELD(ShellState, reverts, LIST, .record = &revert_record),
	FIELD(ShellState, output_bytes, INT),
	FIELD(ShellState, brief, BOOL));

static const Record item_record = RECORD(Item,
	FIELD(Item, path, STRING, .required = true),
	FIELD(Item, job, STRING),
	FIELD(Item, state, INT, .max = ITEM_FAILED),
	FIELD(Item, reason, STRING),
	FIELD(Item, problem, STRING),
	FIELD(Item, changed, STRING),
	FIELD(Item, seconds, DOUBLE),
	FIELD(Item, escalated, BOOL));

static const Record escalation_record = RECORD(Escalation,
	FIELD(Escalation, slave, STRING),
	FIELD(Escalation, attempts, INT),
	FIELD(Escalation, reason, STRING),
	FIELD(Escalation, failure, STRING));

const Record work_record = RECORD(Work,
	FIELD(Work, progress, RECORD, .record = &progress_record),
	FIELD(Work, shell, RECORD, .record = &shell_state_record),
	FIELD(Work, check, RECORD, .record = &check_record),
	FIELD(Work, attempts, LIST, .record = &attempt_record),
	FIELD(Work, earlier_attempts, INT),
	FIELD(Work, base, INT),
	FIELD(Work, kept, INT),
	FIELD(Work, fallback, INT),
	FIELD(Work, continued_from, STRING),
	FIELD(Work, had_passed, BOOL),
	FIELD(Work, agent, RECORD, .record = &agent_state_record),
	FIELD(Work, edit, RECORD, .record = &edit_state_record),
	FIELD(Work, reading, RECORD, .record = &reading_state_record),
	FIELD(Work, acp, RECORD, .record = &acp_state_record),
	FIELD(Work, escalation, RECORD, .record = &escalation_record),
	FIELD(Work, items, LIST, .record = &item_record),
	FIELD(Work, streak, INT),
	FIELD(Work, streak_reason, STRING),
	FIELD(Work, usual_seconds, DOUBLE),
	FIELD(Work, held, LIST, .record = &change_record),
	FIELD(Work, changes, LIST, .record = &change_record),
	FIELD(Work, transfer, RECORD, .record = &transfer_record),
	FIELD(Work, warnings, STRINGS),
	FIELD(Work, model, STRING),
	FIELD(Work, reason, STRING),
	FIELD(Work, detail, STRING),
	FIELD(Work, amendments, INT),
	FIELD(Work, questions, INT),
	FIELD(Work, holds_role, BOOL),
	FIELD(Work, undone, BOOL),
	FIELD(Work, accepted, BOOL),
	FIELD(Work, withdrawals, INT),
	FIELD(Work, withdrawals_below, INT),
	FIELD(Work, held_because, STRING),
	FIELD(Work, details_swept, BOOL),
	FIELD(Work, restart, BOOL),
	FIELD(Work, afresh, BOOL),
	FIELD(Work, apply_asked, BOOL),
	FIELD(Work, person_applies, BOOL),
	FIELD(Work, attach, STRINGS));
/* clang-format on */

void work_replace(Changes **slot, Changes *changes)
{
	g_clear_pointer(slot, changes_free);
	*slot = changes;
}

void work_set_outcome(CheckOutcome *into, const CheckOutcome *from)
{
	record_clear(&check_outcome_record, into);
	*into = (CheckOutcome){ 0 };
	if (from)
		record_copy(&check_outcome_record, from, into);
}
