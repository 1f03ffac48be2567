/* Plans and commits on real files. The calls that alter them are wrapped, to interrupt each one. */
#include "workspace/apply.h"

#include <dlfcn.h>
#include <sys/wait.h>

#include "base/error.h"
#include "cage/write/batch.h"
#include "store/blobs.h"
#include "yard.h"

/* ---- Interruptions ---- */

static struct {
	enum {
		CRASH,
		DISK_FULL,
		SCRIPT
	} kind;
	int point, passed; /* it strikes at the call of this number; 0 is never */
	const Yard *yard;
	const char *script;
	bool plain_renames; /* as on NFS */
	int syncs;
} trouble;

/* Whether the call may go ahead. Once the disk is full, it stays so. */
static bool pass_point(bool takes_room)
{
	if (!trouble.point || ++trouble.passed < trouble.point)
		return true;
	if (trouble.kind == CRASH)
		_exit(9);
	if (trouble.kind == SCRIPT && trouble.passed == trouble.point)
		outside(trouble.yard, trouble.script);
	errno = ENOSPC;
	return trouble.kind != DISK_FULL || !(takes_room || trouble.passed == trouble.point);
}

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

int renameat2(int from, const char *old, int to, const char *new, unsigned flags)
{
	errno = EINVAL;
	return !trouble.plain_renames && pass_point(false)
		       ? REAL(renameat2)(from, old, to, new, flags)
		       : -1;
}

int renameat(int from, const char *old, int to, const char *new)
{
	return pass_point(false) ? REAL(renameat)(from, old, to, new) : -1;
}

int mkdirat(int folder, const char *name, mode_t mode)
{
	return pass_point(true) ? REAL(mkdirat)(folder, name, mode) : -1;
}

int symlinkat(const char *target, int folder, const char *name)
{
	return pass_point(true) ? REAL(symlinkat)(target, folder, name) : -1;
}

ssize_t write(int fd, const void *data, size_t length)
{
	return fd <= 2 || pass_point(true) ? REAL(write)(fd, data, length) : -1;
}

int unlinkat(int folder, const char *name, int flags)
{
	if (trouble.kind == CRASH)
		pass_point(false);
	return REAL(unlinkat)(folder, name, flags);
}

/* No test here cuts the power. */
int fsync(int fd)
{
	trouble.syncs++;
	return pass_point(false) ? 0 : -1;
}

int syncfs(int fd)
{
	return fsync(fd);
}

/* ---- Helpers ---- */

static Storage *storage;

#define TREE(yard) (&(WorkTree){ (yard)->config, storage, (yard)->cage, "job" })

static void begin(Yard *yard, const void *unused)
{
	yard_open(yard, NULL);
	storage = storage_new(yard->config);
	trouble = (__typeof__(trouble)){ .yard = yard };
}

static void end(Yard *yard, const void *unused)
{
	storage_free(storage);
	yard_close(yard, NULL);
}

/* Every name beneath the root with its mode, and a link's target or a file's text. */
static void describe_folder(const char *folder, gsize skip, GPtrArray *lines)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		g_autofree char *text = g_file_read_link(path, NULL);
		int mode = cage_mode(path);

		if (S_ISDIR(mode))
			describe_folder(path, skip, lines);
		else if (!text)
			g_file_get_contents(path, &text, NULL, NULL);
		g_ptr_array_add(lines,
				g_strdup_printf("%s %o %s", path + skip, mode, text ? text : ""));
	}
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static char *describe(const Yard *yard)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	describe_folder(yard->root, strlen(yard->root), lines);
	g_ptr_array_sort(lines, by_text);
	g_ptr_array_add(lines, NULL);
	return g_strjoinv("|", (GStrv)lines->pdata);
}

static void expect_tree(const Yard *yard, const char *wanted)
{
	g_autofree char *actual = describe(yard);

	g_assert_cmpstr(actual, ==, wanted);
}

/* Changes `name` from what it is on the disk to `text`, or deletes it. */
static void put(const Yard *yard, Changes *changes, const char *name, const char *text, int mode)
{
	g_autofree char *path = g_build_filename(yard->root, name, NULL);
	g_autoptr(GBytes) bytes = text ? g_bytes_new(text, strlen(text)) : NULL;
	g_auto(CageItem) item = { 0 };

	cage_inspect(yard->cage, path, &item, NULL);
	g_assert_true(changes_put(TREE(yard), changes, path, (Content){ item.bytes, item.mode },
				  (Content){ bytes, mode }, NULL));
}

/* As it comes back from the store. */
static Changes *stored(Changes *plan)
{
	for (guint i = 0; plan && i < plan->len; i++) {
		g_autofree char *text = record_print(&change_record, plan->pdata[i]);

		record_clear(&change_record, plan->pdata[i]);
		g_assert_true(record_parse(&change_record, text, plan->pdata[i], NULL));
	}
	return plan;
}

static Changes *make_plan(const Yard *yard, const Changes *changes, bool undoing)
{
	g_autoptr(GError) error = NULL;
	Changes *plan = undoing ? apply_plan_undo(TREE(yard), changes, &error)
				: apply_plan(TREE(yard), changes, NULL, &error);

	g_assert_no_error(error);
	return stored(plan);
}

static void commit(const Yard *yard, const Changes *plan)
{
	g_autoptr(GError) error = NULL;

	apply_commit(TREE(yard), plan, &error);
	g_assert_no_error(error);
}

static Changes *apply(const Yard *yard, const Changes *changes)
{
	Changes *plan = make_plan(yard, changes, false);

	commit(yard, plan);
	return plan;
}

static void undo(const Yard *yard, const Changes *history)
{
	g_autoptr(Changes) plan = make_plan(yard, history, true);

	commit(yard, plan);
}

/* The plan or its commit fails with `words`, and no file has changed. */
static void expect_refusal(const Yard *yard, const Changes *changes, ErrorCode code,
			   const char *words)
{
	g_autofree char *before = describe(yard);
	g_autoptr(GError) error = NULL;
	g_autoptr(Changes) plan = apply_plan(TREE(yard), changes, NULL, &error);

	g_assert_false(plan && apply_commit(TREE(yard), plan, &error));
	g_assert_error(error, ERR_DOMAIN, (int)code);
	g_assert_nonnull(strstr(error->message, words));
	expect_tree(yard, before);
}

#define LINK (S_IFLNK | 0777)

#define EVERY_KIND                                                                                 \
	"rm -rf ./* .gese*; mkdir -p lone/deep tree/sub tree/empty bare; chmod 700 lone "          \
	"tree/empty; "                                                                             \
	"for f in edit gone run file lone/deep/a tree/a tree/sub/b z; do printf $f > $f; done; "   \
	"chmod 640 edit gone; ln -s edit link; ln -s bare way; ln -s gone unlink"

/* One change of each kind to those files. */
static Changes *change_every_kind(const Yard *yard)
{
	Changes *changes = changes_new();

	outside(yard, EVERY_KIND);
	put(yard, changes, "edit", "edited", 0);
	put(yard, changes, "run", "run", 0755);
	put(yard, changes, "new/deep/n", "", 0);
	put(yard, changes, "bare/n", "n", 0600);
	put(yard, changes, "link", "run", LINK);
	put(yard, changes, "unlink", "gone", 0);
	put(yard, changes, "z", "edit", LINK);
	strv_foreach(name, STRINGS("gone", "lone/deep/a", "file", "way", "tree/a", "tree/sub/b"))
		put(yard, changes, *name, NULL, 0);
	put(yard, changes, "file/in", "in", 0);
	put(yard, changes, "way/in", "in", 0);
	put(yard, changes, "tree", "flat", 0);
	return changes;
}

#define EVERY_KIND_APPLIED                                                                         \
	"/bare 40755 |/bare/n 100600 n|/edit 100640 edited|/file 40755 |/file/in 100644 in|"       \
	"/link 120777 run|/new 40755 |/new/deep 40755 |/new/deep/n 100644 |/run 100755 run|"       \
	"/tree 100644 flat|/unlink 100644 gone|/way 40755 |/way/in 100644 in|/z 120777 edit"

/* ---- Lists ---- */

static void test_lists(Yard *yard, const void *unused)
{
	g_autoptr(Changes) one = changes_new(), other = changes_new();
	g_autofree char *digest = NULL, *same = NULL, *different = NULL;
	const Change *change;

	outside(yard, "printf 'a\\nb\\n' > f");
	put(yard, one, "f", "x\n", 0);
	put(yard, one, "g", "g", 0);
	put(yard, one, "f", "a\nB\nC\n", 0);
	change = one->pdata[0];
	g_assert_true(one->len == 2 && change->added == 2 && change->removed == 1);
	put(yard, other, "g", "g", 0644);
	put(yard, other, "f", "a\nB\nC\n", 0);
	digest = changes_digest(one);
	same = changes_digest(other);
	put(yard, other, "g", "g", 0755);
	different = changes_digest(other);
	g_assert_cmpstr(digest, ==, same);
	g_assert_cmpstr(digest, !=, different);
	put(yard, one, "f", "a\nb\n", 0);
	put(yard, one, "g", NULL, 0);
	g_assert_cmpuint(one->len, ==, 0);
}

static void test_lost_content(Yard *yard, const void *unused)
{
	g_autoptr(Changes) changes = changes_new();
	g_autoptr(GString) out = g_string_new(NULL);
	DiffCount count;

	put(yard, changes, "f", "x\n", 0);
	outside(yard, "rm ../state/blobs/*");
	g_assert_true(change_count(yard->config, changes->pdata[0], &count) && count.added == 1);
	((Change *)changes->pdata[0])->counted = false;
	g_assert_false(change_count(yard->config, changes->pdata[0], &count));
	change_append_diff(yard->config, changes->pdata[0], "f", 3, out);
	g_assert_true(g_str_has_prefix(out->str, "--- /dev/null\n+++ b/f\nthe undo data is gone"));
	expect_refusal(yard, changes, ERR_NOT_FOUND, "is gone");
}

/* ---- Plans ---- */

static void test_every_kind(Yard *yard, const void *unused)
{
	g_autoptr(Changes) changes = change_every_kind(yard);
	g_autofree char *before = describe(yard);
	g_autoptr(Changes) history = apply(yard, changes), again = make_plan(yard, changes, false);

	expect_tree(yard, EVERY_KIND_APPLIED);
	g_assert_cmpuint(again->len, ==, 0);
	undo(yard, history);
	expect_tree(yard, before);
}

static void test_merge(Yard *yard, const void *unused)
{
	g_autoptr(Changes) changes = changes_new(), plan = NULL;
	bool merged = true;

	outside(yard, "printf '1\\n2\\n3\\n4\\n5\\n' > f");
	put(yard, changes, "f", "job\n2\n3\n4\n5\n", 0744);
	changes_free(apply_plan(TREE(yard), changes, &merged, NULL));
	g_assert_false(merged);
	outside(yard, "sed -i s/3/before/ f; chmod go-r f");
	plan = apply_plan(TREE(yard), changes, &merged, NULL);
	g_assert_true(merged);
	commit(yard, plan);
	expect_tree(yard, "/f 100700 job\n2\nbefore\n4\n5\n");
	outside(yard, "sed -i s/5/after/ f");
	undo(yard, plan);
	expect_tree(yard, "/f 100600 1\n2\nbefore\n4\nafter\n");
}

static void test_conflicts(Yard *yard, const void *unused)
{
	const char *cases[][2] = {
		{ "printf mine > edit; printf mine > gone", "'edit', 'gone' changed" },
		{ "rm edit", "'edit'" },
		{ "chmod a-w edit", "'edit'" },
		{ "mv edit real; ln -s real edit", "'edit'" },
		{ "rm edit; mkdir edit", "'edit'" },
		{ "printf mine > bare/n", "'bare/n'" },
		{ "printf mine > new", "'new/deep/n'" },
		{ "ln -s bare new", "'new/deep/n'" },
		{ "mv lone moved; ln -s moved lone", "'lone/deep/a'" },
		{ "printf mine > tree/empty/mine", "'tree'" },
		{ "ln -sf gone link", "'link'" },
	};

	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(Changes) changes = change_every_kind(yard);

		outside(yard, cases[i][0]);
		expect_refusal(yard, changes, ERR_CONFLICT, cases[i][1]);
	}
}

static void test_protected(Yard *yard, const void *unused)
{
	const char *names[] = { ".git/config", ".env", ".vscode/tasks.json", "hooks/pre-commit",
				"twin" };

	outside(yard, "mkdir .git hooks; ln -s ../hooks .git/hooks; ln -s tools/rc .envrc; "
		      "touch ../secret; ln ../secret twin");
	for (guint i = 0; i < G_N_ELEMENTS(names) + 2; i++) {
		g_autoptr(Changes) changes = changes_new();

		put(yard, changes, "harmless", "x", 0);
		if (i < G_N_ELEMENTS(names)) {
			put(yard, changes, names[i], "x", 0);
		} else if (i == G_N_ELEMENTS(names)) {
			put(yard, changes, "tools", "elsewhere", LINK);
		} else {
			strv_foreach(name, STRINGS("r/HEAD", "r/objects/x", "r/refs/x"))
				put(yard, changes, *name, "x", 0);
		}
		expect_refusal(yard, changes, ERR_DENIED, "");
	}
}

static void test_no_set_id(Yard *yard, const void *unused)
{
	g_autoptr(Changes) changes = changes_new();

	put(yard, changes, "f", "x", 06755);
	changes_free(apply(yard, changes));
	expect_tree(yard, "/f 100755 x");
}

static void test_undo_by_file(Yard *yard, const void *unused)
{
	g_autoptr(Changes) changes = changes_new(), history = NULL;

	put(yard, changes, "d/a", "a", 0);
	put(yard, changes, "d/b", "b", 0);
	history = apply(yard, changes);
	((Change *)history->pdata[1])->undone = true;
	undo(yard, history);
	expect_tree(yard, "/d 40755 |/d/b 100644 b");
	((Change *)history->pdata[1])->undone = false;
	undo(yard, history);
	expect_tree(yard, "");
}

/* ---- Commits ---- */

/* Whether the commit came as far as `point`. */
static bool crash_at(const Yard *yard, const Changes *plan, int point)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		trouble.point = point;
		apply_commit(TREE(yard), plan, NULL);
		_exit(0);
	}
	g_assert_cmpint(waitpid(child, &status, 0), ==, child);
	g_assert_true(WIFEXITED(status));
	return WEXITSTATUS(status) == 9;
}

static void crash_everywhere(Yard *yard)
{
	g_autoptr(Changes) changes = change_every_kind(yard);
	g_autofree char *before = describe(yard);
	int point = 0;

	for (bool crashed = true; crashed;) {
		g_autoptr(Changes) plan = make_plan(yard, changes, false), back = NULL;

		crashed = crash_at(yard, plan, ++point);
		crash_at(yard, plan, 1 + point % 5);
		commit(yard, plan);
		expect_tree(yard, EVERY_KIND_APPLIED);
		back = make_plan(yard, plan, true);
		crashed |= crash_at(yard, back, point);
		commit(yard, back);
		expect_tree(yard, before);
	}
	g_assert_cmpint(point, >, 50);
}

static void test_crashes(Yard *yard, const void *unused)
{
	crash_everywhere(yard);
}

static void test_crashes_with_plain_renames(Yard *yard, const void *unused)
{
	trouble.plain_renames = true;
	crash_everywhere(yard);
}

static Changes *plan_three_files(const Yard *yard)
{
	g_autoptr(Changes) changes = changes_new();

	outside(yard, "rm -f ./*; printf old > a; printf old > c");
	strv_foreach(name, STRINGS("a", "b", "c"))
		put(yard, changes, *name, "new", 0);
	return make_plan(yard, changes, false);
}

static void test_drafts_cleared_after_a_crash(Yard *yard, const void *unused)
{
	for (int point = 1, crashed = true; crashed; point++) {
		g_autoptr(Changes) plan = plan_three_files(yard);

		crashed = crash_at(yard, plan, point);
		outside(yard, "rm -f .geselle-*");
		commit(yard, plan);
		expect_tree(yard, "/a 100644 new|/b 100644 new|/c 100644 new");
	}
}

/* The owner's text stays, and the other files are all changed or none, as the commit says. */
static void commit_beside_owner(const Yard *yard, const Changes *plan, int outcomes[2])
{
	bool done = apply_commit(TREE(yard), plan, NULL);

	outcomes[done]++;
	expect_tree(yard, done ? "/a 100644 new|/b 100644 new|/c 100644 mine"
			       : "/a 100644 old|/c 100644 mine");
}

static void test_edit_after_a_crash(Yard *yard, const void *unused)
{
	int outcomes[2] = { 0 };

	for (int point = 1, crashed = true; crashed; point++) {
		g_autoptr(Changes) plan = plan_three_files(yard);

		crashed = crash_at(yard, plan, point);
		outside(yard, "printf mine > c");
		commit_beside_owner(yard, plan, outcomes);
	}
	g_assert_true(outcomes[false] > 5 && outcomes[true] > 2);
}

static void test_editor(Yard *yard, const void *unused)
{
	int outcomes[2] = { 0 };

	trouble.kind = SCRIPT;
	strv_foreach(script, STRINGS("printf mine > c", "printf mine > ../c; mv ../c c")) {
		for (int point = 1; point <= 12; point++) {
			g_autoptr(Changes) plan = plan_three_files(yard);

			trouble.script = *script;
			trouble.passed = 0;
			trouble.point = point;
			commit_beside_owner(yard, plan, outcomes);
			trouble.point = 0;
		}
	}
	g_assert_true(outcomes[false] > 10 && outcomes[true] > 1);
}

static void test_full_disk(Yard *yard, const void *unused)
{
	g_autoptr(Changes) changes = change_every_kind(yard);
	g_autofree char *before = describe(yard);
	int failures = 0;

	trouble.kind = DISK_FULL;
	for (int point = 1; trouble.passed >= point - 1; point++) {
		g_autoptr(Changes) plan = make_plan(yard, changes, false);
		g_autoptr(GError) error = NULL;
		bool done;

		trouble.passed = 0;
		trouble.point = point;
		done = apply_commit(TREE(yard), plan, &error);
		trouble.point = 0;
		expect_tree(yard, done ? EVERY_KIND_APPLIED : before);
		g_assert_true(done || strstr(error->message, "No space left"));
		failures += !done;
		if (done)
			undo(yard, plan);
	}
	g_assert_cmpint(failures, >, 40);
}

static void test_many_files(Yard *yard, const void *unused)
{
	g_autoptr(Changes) changes = changes_new(), history = NULL;

	for (int i = 0; i < 500; i++) {
		g_autofree char *name = g_strdup_printf("d%d/f%d", i % 50, i);

		put(yard, changes, name, name, 0);
	}
	trouble.syncs = 0;
	history = apply(yard, changes);
	g_assert_cmpint(trouble.syncs, <=, 4);
	outside(yard, "test $(find -type f | wc -l) = 500");
	undo(yard, history);
	expect_tree(yard, "");
}

static void test_stamp(Yard *yard, const void *unused)
{
	const char *scripts[] = {
		"echo out > .gitignore", "echo 1 > f", "chmod +x f", "mv f g", "rm g",
		"echo 1 > out"
	};

	for (guint i = 0; i < G_N_ELEMENTS(scripts); i++) {
		g_autofree char *before = apply_stamp(TREE(yard), yard->root, NULL), *after = NULL;

		outside(yard, scripts[i]);
		after = apply_stamp(TREE(yard), yard->root, NULL);
		g_assert_cmpint(g_str_equal(before, after), ==, i == G_N_ELEMENTS(scripts) - 1);
	}
}

#define APPLY_TEST(name) g_test_add("/apply/" #name, Yard, NULL, begin, test_##name, end)

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	umask(022);
	APPLY_TEST(lists);
	APPLY_TEST(lost_content);
	APPLY_TEST(every_kind);
	APPLY_TEST(merge);
	APPLY_TEST(conflicts);
	APPLY_TEST(protected);
	APPLY_TEST(no_set_id);
	APPLY_TEST(undo_by_file);
	APPLY_TEST(crashes);
	APPLY_TEST(crashes_with_plain_renames);
	APPLY_TEST(drafts_cleared_after_a_crash);
	APPLY_TEST(edit_after_a_crash);
	APPLY_TEST(editor);
	APPLY_TEST(full_disk);
	APPLY_TEST(many_files);
	APPLY_TEST(stamp);
	return g_test_run();
}
