/* Which kind of attempt comes next. Pure, but for the profile that it is given to update. */
#pragma once

#include "jobs/record/work.h"

typedef struct {
	const char *name;
	const RunnerType *runner;
	bool is_free;	   /* sampled freely, as opposed to the likeliest reply */
	bool repairs;	   /* begins with the changes and the failure of an earlier attempt */
	bool wide, reason; /* as in Variation */

	/* Until a model's own history says otherwise: */
	double chance; /* of a win */
	double cost;   /* in direct attempts */
	double decay;  /* of the chance, with each use on the same failure; 0 for a single use */
} Strategy;

/* Never NULL: an unknown name is the tool loop's. */
const Strategy *strategy_named(const char *name);
const Strategy *strategy_of(const Attempt *attempt);

typedef struct {
	const Work *work;
	const Profile *profile;
	int left, limit; /* attempts, this one included */
	bool may_edit_text, may_reason;
} Situation;

/* The one with the most wins for its time; NULL when no attempt is left. */
const Strategy *strategy_choose(const Situation *situation);

/* The number of the first attempt at the present failure, which progress changes. */
int strategy_first_at_failure(const Work *work);

/* The number of the latest attempt that brought a failure of its own and has had no repair; or 0.
 */
int strategy_find_repairable(const Work *work);

void strategy_record(Profile *profile, const char *name, bool won, double seconds);
