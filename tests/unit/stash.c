#include "jobs/stash.h"

#include "base/error.h"
#include "store/blobs.h"
#include "yard.h"

static Storage *storage;

static void begin(Yard *yard, const void *unused)
{
	yard_open(yard, NULL);
	storage = storage_new(yard->config);
}

static void end(Yard *yard, const void *unused)
{
	storage_free(storage);
	yard_close(yard, NULL);
}

#define STASH_TEST(path, function) g_test_add(path, Yard, NULL, begin, function, end)
#define SAVER(yard, job) (&(Saver){ (yard)->config, storage, (yard)->cage, (job) })

static char *take_for(const Yard *yard, const char *job)
{
	g_autoptr(GError) error = NULL;
	char *token = stash_save(SAVER(yard, job), NULL, &error);

	g_assert_no_error(error);
	return token;
}

static char *take(const Yard *yard)
{
	return take_for(yard, "job");
}

static void append_blob(const Yard *yard, GString *out, const char *hash)
{
	g_autoptr(GBytes) bytes =
		hash && *hash ? blobs_get(yard->config->state_dir, hash, NULL) : NULL;

	if (bytes)
		g_string_append_len(out, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	else
		g_string_append(out, hash ? "?" : "-");
}

/* Each change as "path:old>new ", with "-" for no hash and "?" for one without a blob. */
static void expect_changes(const Yard *yard, const char *token, const char *wanted)
{
	g_autoptr(GPtrArray) changes = stash_changes(SAVER(yard, "job"), token, NULL);
	g_autoptr(GString) out = g_string_new(NULL);

	for (guint i = 0; i < changes->len; i++) {
		const StashChange *change = changes->pdata[i];

		g_string_append_printf(out, "%s:", cage_shorten(yard->cage, change->path));
		append_blob(yard, out, change->old_hash);
		append_blob(yard, g_string_append_c(out, '>'), change->new_hash);
		g_string_append_c(out, ' ');
	}
	g_assert_cmpstr(out->str, ==, wanted);
}

static void test_changes(Yard *yard, const void *unused)
{
	g_autofree char *token = NULL;

	outside(yard, "mkdir .git; echo built > .gitignore; : > empty; printf hidden-value > .env;"
		      "for f in built changed gone linked touched; do printf old > $f; done");
	token = take(yard);
	expect_changes(yard, token, "");
	outside(yard, "printf new | tee built changed empty fresh > .env; rm gone; touch touched;"
		      "ln -sf touched linked; ln .gitignore alias");
	expect_changes(yard, token, "changed:old>new empty:>new gone:old>- linked:old>- ");
	outside(yard,
		"! grep -rq hidden-value ../state && test -z \"$(find ../state -perm /077)\"");
}

static void test_same_size_and_time(Yard *yard, const void *unused)
{
	g_autofree char *first = NULL, *second = NULL;

	outside(yard, "printf one > a; touch -d 2020-01-01 a");
	first = take(yard);
	outside(yard, "printf two > a; touch -d 2020-01-01 a");
	second = take_for(yard, "other");
	outside(yard, "printf six > a; touch -d 2020-01-01 a");
	g_free(take_for(yard, "third"));
	expect_changes(yard, first, "a:one>six ");
	expect_changes(yard, second, "a:two>six ");
}

static void test_incremental(Yard *yard, const void *unused)
{
	g_autofree char *token = NULL;

	outside(yard, "head -c 100000 /dev/zero > large; printf one > small");
	g_free(take(yard));
	outside(yard, "printf two > small; touch large");
	g_free(take(yard));
	outside(yard, "test $(cat ../state/stash/* | wc -c) -lt 110000; rm -r ../state/stash");
	token = take(yard);
	outside(yard, "rm small");
	expect_changes(yard, token, "small:two>- ");
	outside(yard, "rm -r ../state/blobs");
	expect_changes(yard, token, "small:two>- ");
}

static void test_limit(Yard *yard, const void *unused)
{
	g_autofree char *token = NULL;
	g_autoptr(GError) error = NULL;

	configure(yard, "\"sandbox\": {\"stash_bytes\": 10}");
	outside(yard, "printf 123456789 > a; printf b > b; printf c > c");
	token = take(yard);
	outside(yard, "rm a b c");
	expect_changes(yard, token, "a:->- b:b>- c:c>- ");
	g_assert_null(stash_changes(SAVER(yard, "job"), "unknown", &error));
	g_assert_true(error_is(error, ERR_NOT_FOUND));
}

static void test_created(Yard *yard, const void *unused)
{
	const Saver saver = { yard->config, storage, yard->cage, "job", .with_created = true };
	g_autoptr(GPtrArray) few = NULL, many = NULL;
	g_autofree char *token = NULL;
	const StashChange *change;

	outside(yard,
		"mkdir .git; printf 'built\\nold*' > .gitignore; : > older; : > same; sleep .1");
	token = take(yard);
	outside(yard, "printf built > .gitignore; : > built; printf new > new");
	few = stash_changes(&saver, token, NULL);
	g_assert_cmpuint(few->len, ==, 2);
	change = few->pdata[1];
	g_assert_true(change->created && !change->old_hash && *change->new_hash);
	g_assert_cmpstr(cage_shorten(yard->cage, change->path), ==, "new");
	outside(yard, "touch {1..300}");
	many = stash_changes(&saver, token, NULL);
	g_assert_cmpuint(many->len, ==, 1 + 200 + 1);
	g_assert_null(((StashChange *)many->pdata[201])->path);
}

static void test_blobs(Yard *yard, const void *unused)
{
	const char *state = yard->config->state_dir;
	g_autoptr(GBytes) one = g_bytes_new("a\0b", 3), back = NULL;
	g_autofree char *kept = blobs_save(storage, SHARE_UNDO, "job", one, NULL);

	outside(yard, "printf xyz > ../state/blobs/*");
	g_assert_null(blobs_get(state, kept, NULL));
	g_free(blobs_save(storage, SHARE_UNDO, "job", one, NULL));
	back = blobs_get(state, kept, NULL);
	g_assert_true(g_bytes_equal(back, one));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	STASH_TEST("/stash/changes", test_changes);
	STASH_TEST("/stash/same-size-and-time", test_same_size_and_time);
	STASH_TEST("/stash/incremental", test_incremental);
	STASH_TEST("/stash/limit", test_limit);
	STASH_TEST("/stash/created", test_created);
	STASH_TEST("/stash/blobs", test_blobs);
	return g_test_run();
}
