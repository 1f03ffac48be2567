#include "jobs/attempt/strategy.h"

#include <math.h>

#include "runners/loop/runner.h"

/* The table below weighs as much as so many attempts of a model's own. */
#define PRIOR_WEIGHT 6

/* A history of this many attempts is halved, so that it follows a change of the model's set-up. */
#define MEMORY 200

/* With fewer attempts than this, none is set aside for the costly strategies. */
#define ENOUGH_FOR_ALL 6

/* clang-format off */
static const Strategy strategies[] = {
	{ "direct", &edit_runner, .chance = 0.4, .cost = 1 },
	{ "sample", &edit_runner, .is_free = true, .chance = 0.25, .cost = 1, .decay = 0.8 },
	{ "repair", &edit_runner, .repairs = true, .chance = 0.14, .cost = 1.2, .decay = 0.5 },
	{ "wider", &edit_runner, .is_free = true, .wide = true, .chance = 0.09, .cost = 4 },
	{ "reasoning", &edit_runner, .wide = true, .reason = true, .chance = 0.2, .cost = 10 },
	{ "tools", &loop_runner, .chance = 0.1, .cost = 12 },
};
/* clang-format on */

static const Strategy reading = { "read", &reading_runner };
static const Strategy outside = { "agent", &acp_runner };

#define COUNT G_N_ELEMENTS(strategies)

const Strategy *strategy_named(const char *name)
{
	guint i = 0;

	if (g_str_equal(name, reading.name))
		return &reading;
	if (g_str_equal(name, outside.name))
		return &outside;
	while (i + 1 < COUNT && !g_str_equal(strategies[i].name, name))
		i++;
	return &strategies[i];
}

int strategy_first_at_failure(const Work *work)
{
	return MAX(work->earlier_attempts, work->base) + 1;
}

static int count_uses(const Work *work, const Strategy *strategy)
{
	int uses = 0;

	for (int number = strategy_first_at_failure(work); number <= (int)work->attempts->len;
	     number++)
		uses += g_str_equal(work_attempt(work, number)->strategy, strategy->name);
	return uses;
}

static StrategyRecord *find_record(const Profile *profile, const char *name)
{
	for (guint i = 0; profile->strategies && i < profile->strategies->len; i++) {
		StrategyRecord *record = profile->strategies->pdata[i];

		if (g_strcmp0(record->name, name) == 0)
			return record;
	}
	return NULL;
}

static bool has_child(const Work *work, int parent)
{
	for (int number = parent + 1; number <= (int)work->attempts->len; number++) {
		if (work_attempt(work, number)->parent == parent)
			return true;
	}
	return false;
}

int strategy_find_repairable(const Work *work)
{
	for (int number = work->attempts->len; number >= strategy_first_at_failure(work);
	     number--) {
		const Attempt *attempt = work_attempt(work, number);
		const Attempt *parent = work_attempt(work, attempt->parent);
		const CheckOutcome *earlier = parent ? &parent->check : &work->check.baseline;

		if (attempt->outcome == ATTEMPT_FAILED && !has_child(work, number) &&
		    g_strcmp0(attempt->check.signature, earlier->signature) != 0)
			return number;
	}
	return 0;
}

static bool is_open(const Situation *situation, const Strategy *strategy)
{
	if (strategy->repairs)
		return strategy_find_repairable(situation->work);
	if (strategy->reason && !situation->may_reason)
		return false;
	return strategy->decay > 0 || count_uses(situation->work, strategy) == 0;
}

/* Under a second, differences of time are noise. */
static double seconds_of_direct(const Profile *profile)
{
	const StrategyRecord *record = find_record(profile, strategies[0].name);

	return record && record->tried ? MAX(record->seconds / record->tried, 1) : 1;
}

static double rate(const Situation *situation, const Strategy *strategy)
{
	const StrategyRecord *found = find_record(situation->profile, strategy->name);
	StrategyRecord record = found ? *found : (StrategyRecord){ 0 };
	double wins = record.won + PRIOR_WEIGHT * strategy->chance;
	double cost = MAX(record.seconds, record.tried) / seconds_of_direct(situation->profile) +
		      PRIOR_WEIGHT * strategy->cost;

	return wins / cost * pow(strategy->decay, count_uses(situation->work, strategy));
}

/* The last attempts belong to the strategies that get a single use and have not had it. */
static bool needs_single_use(const Situation *situation)
{
	int unused = 0;

	for (guint i = 0; i < COUNT; i++)
		unused += strategies[i].decay == 0 && is_open(situation, &strategies[i]);
	return situation->limit >= ENOUGH_FOR_ALL && situation->left <= unused;
}

const Strategy *strategy_choose(const Situation *situation)
{
	bool only_single_use = needs_single_use(situation);
	const Strategy *best = NULL;

	if (situation->left <= 0)
		return NULL;
	if (!situation->may_edit_text)
		return &strategies[COUNT - 1];
	for (const Strategy *strategy = strategies; strategy < strategies + COUNT; strategy++) {
		if (is_open(situation, strategy) && !(only_single_use && strategy->decay > 0) &&
		    (!best || rate(situation, strategy) > rate(situation, best)))
			best = strategy;
	}
	return best;
}

void strategy_record(Profile *profile, const char *name, bool won, double seconds)
{
	StrategyRecord *record = find_record(profile, name);

	if (!profile->strategies)
		profile->strategies = g_ptr_array_new();
	if (!record) {
		record = g_new0(StrategyRecord, 1);
		record->name = g_strdup(name);
		g_ptr_array_add(profile->strategies, record);
	}
	if (record->tried >= MEMORY)
		*record = (StrategyRecord){ record->name, record->tried / 2, record->won / 2,
					    record->seconds / 2 };
	record->tried++;
	record->won += won;
	record->seconds += seconds;
}

const Strategy *strategy_of(const Attempt *attempt)
{
	return strategy_named(attempt->strategy);
}
