#include "usage/usage.h"

#include "usage/batch.h"
#include "yard.h"

static void test_quantiles(void)
{
	g_autofree char *text = NULL;
	Spread spread = { 0 }, twice = { 0 };

	g_assert_cmpfloat(spread_quantile(&spread, 50), ==, 0);
	for (gint64 milliseconds = 1; milliseconds <= 1000; milliseconds++)
		spread_add(&spread, milliseconds * 1000);
	text = spread_print(&spread);
	spread_merge(&twice, text);
	spread_merge(&twice, text);
	for (int percent = 1; percent <= 100; percent++) {
		g_assert_cmpfloat_with_epsilon(spread_quantile(&twice, percent), percent / 100.0,
					       percent / 2000.0);
	}
	spread_add(&spread, 0);
	spread_add(&spread, G_MAXINT64);
	g_assert_cmpfloat(spread_quantile(&spread, 100), >, DAY_SECONDS);
}

static void test_bounds(void)
{
	g_autoptr(Batch) batch = batch_new();
	g_autoptr(GList) tallies = NULL;

	for (int i = 0; i < 60000; i++) {
		g_autofree char *text = g_strdup_printf("%d", i);

		batch_add_call(batch, &(UsageCall){ "cat", "owner", .session = text }, 0);
		batch_add_event(batch, &(Event){ EVENT_ERROR, "backend", .text = text }, 0);
	}
	tallies = g_hash_table_get_keys(batch->tallies);
	g_assert_cmpint(((UsageTally *)tallies->data)->calls, ==, 60000);
	g_assert_cmpuint(batch->lines->len, ==, 50000);
	g_assert_cmpuint(g_hash_table_size(batch->troubles), ==, 500);
}

static void test_series_and_users(Yard *yard, const void *unused)
{
	Events *events = events_new();
	Usage *usage = usage_open(yard->config, events, NULL);
	UsageFilter filter = { "ada", time(NULL) - DAY_SECONDS, .limit = 10 };
	g_autoptr(GPtrArray) errors = NULL, calls = NULL;
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(UsagePoint));
	const UsagePoint *point;

	outside(yard, "mkdir ../state");
	strv_foreach(user, STRINGS("ada", "owner")) {
		usage_count(usage, &(UsageCall){ "delegate_to_slave", *user, .job = *user,
						 .args_bytes = 40, .reply_bytes = 9 });
		events_publish(events,
			       &(Event){ EVENT_JOB_ROUND, *user, *user, .round = { 100, 90, 5 } });
		events_publish(events, &(Event){ EVENT_ERROR, "notes", *user, "it stopped" });
	}
	events_publish(events, &(Event){ EVENT_ERROR, "config", .text = "the owner's alone" });
	for (gint64 day = -2; day <= 2; day += 2)
		g_array_append_vals(points, &(UsagePoint){ filter.since + day * DAY_SECONDS }, 1);
	g_assert_true(usage_series(usage, &filter, points, NULL));
	point = &g_array_index(points, UsagePoint, 1);
	errors = usage_errors(usage, &filter, NULL);
	calls = usage_calls(usage, &filter, NULL);
	g_assert_true(errors->len == 1 && calls->len == 1);
	g_assert_cmpstr(((ErrorRow *)errors->pdata[0])->text, ==, "it stopped");
	g_assert_true(point->calls == 1 && point->local_tokens == 105 &&
		      point->master_tokens == 13);
	g_assert_true(point[-1].calls == 0 && point[1].calls == 0);
	usage_free(usage);
	events_free(events);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/usage/quantiles", test_quantiles);
	g_test_add_func("/usage/bounds", test_bounds);
	YARD_TEST("/usage/series-and-users", test_series_and_users);
	return g_test_run();
}
