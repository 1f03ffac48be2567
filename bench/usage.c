/* What counting a call costs its caller and the writer, and how long queries over 90 days take. */
#include <stdlib.h>
#include <sys/resource.h>

#include "store/tree.h"
#include "usage/book.h"

#define CALLS_A_SECOND 40000
#define SECONDS 3
#define DAYS 90

static const char *const tools[] = {
	"cat", "grep", "ls", "edit", "write", "rechnen", "job_result"
};

static UsageCall nth_call(int n)
{
	return (UsageCall){ tools[n % G_N_ELEMENTS(tools)],
			    "owner",
			    "default",
			    "mcp-0badcafe",
			    .client = "opencode",
			    .microseconds = 20 + n % 977 * 10 };
}

static double cpu_seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void time_counting(Usage *usage)
{
	double own = -cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
	double all = -cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
	int calls = CALLS_A_SECOND * SECONDS;
	struct rusage used;

	for (int i = 0; i < calls; i++) {
		UsageCall call = nth_call(i);

		usage_count(usage, &call);
		if (i % (CALLS_A_SECOND / 100) == 0)
			g_usleep(G_USEC_PER_SEC / 100);
	}
	own += cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
	usage_book(usage, NULL);
	all += cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
	getrusage(RUSAGE_SELF, &used);
	g_print("a call: %.2f us of its caller, %.2f us of the writer; %ld KiB at most\n",
		own / calls * 1e6, (all - own) / calls * 1e6, used.ru_maxrss);
}

static void fill_history(Usage *usage, const Config *config)
{
	for (int hour = 0; hour < DAYS * 24; hour++) {
		g_autoptr(Batch) batch = batch_new();

		for (int i = 0; i < 200; i++) {
			UsageCall call = nth_call(hour + i * 5);

			batch_add_call(batch, &call, g_get_real_time() - hour * G_TIME_SPAN_HOUR);
		}
		book_write(usage_book(usage, NULL), batch, &config->storage, NULL);
	}
}

static void time_query(Usage *usage, int days)
{
	const UsageFilter filter = { .since = time(NULL) - (gint64)days * DAY_SECONDS };
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(UsagePoint));
	double began = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);

	for (gint64 day = 0; day < days; day++)
		g_array_append_vals(points, &(UsagePoint){ filter.since + day * DAY_SECONDS }, 1);
	g_ptr_array_unref(usage_tools(usage, &filter, NULL));
	usage_series(usage, &filter, points, NULL);
	g_print("totals and series of %d days: %.1f ms\n", days,
		(cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - began) * 1000);
}

int main(void)
{
	g_autofree char *folder = g_dir_make_tmp("geselle-XXXXXX", NULL);
	g_autofree char *path = g_build_filename(folder, "config.json", NULL);
	g_autoptr(Config) config = config_parse(path, "{\"state_dir\": \".\"}", NULL);
	Events *events = events_new();
	Usage *usage = usage_open(config, events, NULL);

	time_counting(usage);
	fill_history(usage, config);
	time_query(usage, DAYS / 10);
	time_query(usage, DAYS);
	usage_free(usage);
	events_free(events);
	return tree_remove(folder) ? EXIT_SUCCESS : EXIT_FAILURE;
}
