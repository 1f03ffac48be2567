/* Every test runs with an overlay and with a copy. */
#include "workspace/workspace.h"

#include "base/error.h"
#include "store/blobs.h"
#include "yard.h"

static Storage *storage;
static Workspace *workspace;
static Changes *changes;
static const char *kind;
static char *notes;

static void open_workspace(const Yard *yard)
{
	workspace_free(workspace);
	workspace = workspace_new(&(WorkTree){ yard->config, storage, yard->cage, "job" });
	workspace_show(workspace, NULL, changes, 1);
}

static void begin(Yard *yard, const void *wanted)
{
	g_autofree char *keys = g_strdup_printf(
		"\"sandbox\": {\"workspace\": \"%s\"}, \"limits\": {\"file_bytes\": 1000000}",
		kind = wanted);

	yard_open(yard, NULL);
	configure(yard, keys);
	storage = storage_new(yard->config);
	changes = changes_new();
	open_workspace(yard);
}

static void end(Yard *yard, const void *unused)
{
	g_clear_pointer(&workspace, workspace_free);
	workspace_discard(storage, "job");
	outside(yard, "test -z \"$(ls ../state/workspaces 2>/dev/null)\"");
	changes_free(changes);
	storage_free(storage);
	g_clear_pointer(&notes, g_free);
	yard_close(yard, NULL);
}

static void put(const char *path, const char *text)
{
	g_autoptr(GBytes) bytes = text ? g_bytes_new(text, strlen(text)) : NULL;
	g_autoptr(GError) error = NULL;
	g_auto(CageFile) file = { 0 };

	if (cage_prepare(workspace_cage(workspace), path, &file, &error))
		workspace_write(workspace, &file, bytes, &error);
	g_assert_no_error(error);
}

static void start_attempt(int attempt)
{
	changes_free(changes);
	changes = changes_new();
	workspace_show(workspace, NULL, changes, attempt);
}

static void expect_command(const Command *command, Keep keep, const char *output)
{
	g_auto(CommandResult) result = { 0 };
	g_autoptr(GError) error = NULL;

	workspace_run(workspace, command, keep, &result, &error);
	g_assert_no_error(error);
	if (result.status != 0 || !g_str_equal(result.output->str, output))
		g_error("%s: status %d, with: %s", command->line, result.status,
			result.output->str);
	text_take(&notes, strv_join((Strings)result.notes, "\n"));
}

static void check(const char *line, const char *output)
{
	expect_command(&(Command){ line }, KEEP_CHANGED_FILES, output);
}

static void shell(const char *line, const char *output)
{
	expect_command(&(Command){ line }, KEEP_ALL, output);
}

typedef struct {
	const Yard *yard;
	const char *script;
} Owner;

static char *act_once_ready(void *data, const GString *output)
{
	Owner *owner = data;

	if (owner->script && strstr(output->str, "ready"))
		outside(owner->yard, g_steal_pointer(&owner->script));
	return NULL;
}

/* Runs `first`, then the owner's `script` outside, and then `last` within the same command. */
static void interleave(const Yard *yard, Keep keep, const char *first, const char *script,
		       const char *last, const char *output)
{
	g_autofree char *scratch = g_build_filename(yard->folder, "scratch", NULL);
	g_autofree char *acts = g_strconcat(script, "; touch ../scratch/go", NULL);
	g_autofree char *line = g_strdup_printf(
		"%s; echo ready; until [ -e /scratch/go ]; do sleep 0.01; done; %s", first, last);
	g_autofree char *whole = g_strconcat("ready\n", output, NULL);

	outside(yard, "mkdir -p ../scratch; rm -f ../scratch/go");
	expect_command(&(Command){ line, .scratch = scratch, .progress = act_once_ready,
				   .data = &(Owner){ yard, acts } },
		       keep, whole);
}

static void append_blob(const Yard *yard, GString *out, const char *hash)
{
	g_autoptr(GBytes) bytes = hash ? blobs_get(yard->config->state_dir, hash, NULL) : NULL;

	g_string_append(out, bytes ? g_bytes_get_data(bytes, NULL) : "-");
}

/* Each change as "path:old>new ", with "-" for an absent file. */
static void expect_changes(const Yard *yard, const char *wanted)
{
	g_autoptr(Changes) sorted = changes_copy(changes);
	g_autoptr(GString) out = g_string_new(NULL);

	changes_sort(sorted);
	for (guint i = 0; i < sorted->len; i++) {
		const Change *change = sorted->pdata[i];

		g_string_append_printf(out, "%s:", cage_shorten(yard->cage, change->path));
		append_blob(yard, out, change->old_hash);
		append_blob(yard, g_string_append_c(out, '>'), change->new_hash);
		g_string_append_c(out, ' ');
	}
	g_assert_cmpstr(out->str, ==, wanted);
}

static void expect_note(const char *part)
{
	if (!strstr(notes, part))
		g_error("no '%s' in: %s", part, notes);
}

/* A `wanted` of NULL expects an error. */
static void expect_read(const char *path, const char *wanted)
{
	g_auto(CageFile) file = { 0 };

	cage_read(workspace_cage(workspace), path, &file, NULL);
	g_assert_cmpstr(file.bytes ? g_bytes_get_data(file.bytes, NULL) : NULL, ==, wanted);
}

static bool append_path(void *out, const char *path, const struct stat *status)
{
	g_string_append_printf(out, "%s:%d ", cage_shorten(workspace_cage(workspace), path),
			       (int)status->st_size);
	return true;
}

static void expect_walk(const char *path, const char *wanted)
{
	g_autoptr(GString) out = g_string_new(NULL);

	g_assert_true(cage_walk(workspace_cage(workspace), path, NULL, append_path, out, NULL));
	g_assert_cmpstr(out->str, ==, wanted);
}

static void expect_list(const char *path, const char *wanted)
{
	g_autoptr(GArray) entries = cage_list(workspace_cage(workspace), path, NULL);
	g_autoptr(GString) out = g_string_new(NULL);

	for (guint i = 0; i < entries->len; i++) {
		const CageEntry *entry = &g_array_index(entries, CageEntry, i);

		g_string_append_printf(out, "%s%s ", entry->name,
				       S_ISDIR(entry->status.st_mode) ? "/" : "");
	}
	g_assert_cmpstr(out->str, ==, wanted);
}

static void test_file_tools(Yard *yard, const void *unused)
{
	g_auto(CageFile) file = { 0 };
	g_autoptr(GError) error = NULL;

	outside(yard, "printf 1 >a; printf 2 >b; printf 3 >c.log; ln -s new/deep near");
	put("a", "one");
	put("b", NULL);
	put("near/n", "new");
	expect_read("a", "one");
	expect_read("b", NULL);
	expect_read("new/deep/n", "new");
	expect_read("a/x", NULL);
	expect_list(".", "a c.log near new/ ");
	expect_list("near", "n ");
	expect_walk(".", "a:3 c.log:1 new/deep/n:3 ");
	put(".gitignore", "*.log\n");
	put("b/inner", "4");
	expect_walk(".", ".gitignore:6 a:3 b/inner:1 new/deep/n:3 ");
	expect_walk("new", "new/deep/n:3 ");
	outside(yard, "test \"$(ls -A | xargs; cat a)\" = $'a b c.log near\\n1'; "
		      "test ! -e ../state/workspaces");
	check("cat a b/inner near/n", "one4new");

	g_assert_true(cage_prepare(workspace_cage(workspace), "a", &file, NULL));
	g_assert_false(cage_replace(workspace_cage(workspace), &file, NULL, NULL));
	put("a", "two");
	g_assert_false(workspace_write(workspace, &file, NULL, &error));
	g_assert_error(error, ERR_DOMAIN, ERR_CONFLICT);
	put("a", "1");
	put("new/deep/n", NULL);
	expect_list(".", ".gitignore a b/ c.log near ");
}

static void test_below(Yard *yard, const void *unused)
{
	g_autoptr(Changes) below = NULL;

	outside(yard, "printf 1 >a");
	put("a", "2");
	put("b", "b");
	below = g_steal_pointer(&changes);
	workspace_show(workspace, below, changes = changes_new(), 1);
	check("cat a b; printf x >b", "2b");
	shell("printf 3 >>a; cat b", "b");
	expect_changes(yard, "a:2>23 ");
}

static void test_check_leaves_nothing(Yard *yard, const void *unused)
{
	outside(yard,
		"mkdir data src; printf d >data/d; printf s >src/s; printf t >t; printf u >u; "
		"ln -s t l; echo data >.gitignore");
	put("new", "n");
	put("u", NULL);
	for (int i = 0; i < 2; i++) {
		check("cat data/d src/s l new; stat -c %a src; test ! -e u && rm -r data l new && "
		      "mv src gone$$$RANDOM && mkdir -m 0 src && echo x >t && echo x >u",
		      "dstn755\n");
		expect_note("in the workspace only: data, l, src/s");
	}
	expect_changes(yard, "new:->n u:u>- ");
	outside(yard, "test $(cat data/d src/s l u) = dstu");
}

static void test_formatter(Yard *yard, const void *unused)
{
	outside(yard, "printf a >a; printf b >b");
	put("a", "x");
	expect_command(&(Command){ "printf 0 >>a" }, KEEP_NOTHING, "");
	check("sed -i s/$/1/ a b", "");
	expect_changes(yard, "a:a>x1 ");
	check("cat a b", "x1b");
}

static void test_shell(Yard *yard, const void *unused)
{
	outside(yard,
		"mkdir old dir; printf 1 >old/f; printf 2 >dir/g; printf 3 >file; printf 4 >x; "
		"printf 5 >same; ln -s x link");
	shell("mv old new && rm -r dir file && printf d >dir && mkdir file empty && printf i "
	      ">file/i "
	      "&& chmod +x x && ln -sf new/f link && touch same && mkfifo pipe",
	      "");
	g_assert_cmpstr(notes, ==, "");
	expect_changes(yard, "dir:->d dir/g:2>- file:3>- file/i:->i link:x>new/f new/f:->1 "
			     "old/f:1>- x:4>4 ");
	expect_read("link", "1");
	check("test -d empty -a ! -e pipe", "");
	workspace_discard(storage, "job");
	check("cat dir file/i link; test -x x -a ! -e old/f", "di1");
	start_attempt(2);
	check("cat dir/g file link old/f; test ! -x x -a ! -e new", "2341");
}

static void test_emptied_folders(Yard *yard, const void *unused)
{
	outside(yard, "mkdir -p a/b c d; touch a/b/f a/g c/h d/i");
	put("d/i", NULL);
	shell("test ! -e d && mv a new && rm c/h", "");
	expect_list(".", "new/ ");
	check("echo *", "c new\n");
	put("a/b/j", "j");
	outside(yard, "touch d/k");
	check("echo a/* a/b/* d/*", "a/b a/b/j d/k\n");
	start_attempt(2);
	check("echo */* a/b/*", "a/b a/g c/h d/i d/k a/b/f\n");
}

static void test_folders_that_go(Yard *yard, const void *unused)
{
	outside(yard, "mkdir gone; touch gone/f");
	put("dropped/f", "");
	put("kept/f", "");
	shell("touch gone/f; rm kept/f", "");
	put("dropped/f", NULL);
	outside(yard, "rm -r gone");
	check("echo *", "kept\n");
}

/* So many that several threads survey them. */
static void test_many_files(Yard *yard, const void *unused)
{
	outside(yard, "echo s >.env; for d in {1..9}; do mkdir $d; (cd $d; touch {1..500}); "
		      "ln .env $d/twin; done");
	shell("cat */twin; find . -type f | wc -l; rm 9/500; printf x >1/1", "4510\n");
	expect_changes(yard, "1/1:>x 9/500:>- ");
}

static void test_deep_folders(Yard *yard, const void *unused)
{
	check("n=$(printf %0200d 0); for i in {1..60}; do mkdir $n; cd $n; done; chmod 0 .", "");
	check("find | wc -l | grep -qx '[12].'", "");
	g_assert_cmpstr(notes, ==, "");
}

static void test_odd_root(Yard *yard, const void *unused)
{
	g_autofree char *root = g_build_filename(yard->folder, "a, b:c\\d=\"ü", NULL);

	g_assert_cmpint(mkdir(root, 0700), ==, 0);
	cage_unref(yard->cage);
	yard->cage = cage_new(yard->config, STRINGS(root), NULL, NULL);
	open_workspace(yard);
	shell("printf 1 >f", "");
	expect_changes(yard, "f:->1 ");
}

static void test_packages_linked_from_a_store(Yard *yard, const void *unused)
{
	outside(yard, "mkdir -p ../store node_modules/p; touch ../store/{1..200}; "
		      "ln ../store/* node_modules/p");
	check("ls node_modules/p | wc -l; rm node_modules/p/2", "200\n");
	put("node_modules/p/patch", "p");
	check("cat node_modules/p/patch; echo x >node_modules/p/1", "p");
	outside(yard, "test ! -s ../store/1");
}

static void test_links_stay_caged(Yard *yard, const void *unused)
{
	g_auto(CageFile) file = { 0 };

	outside(yard, "printf s >../secret; printf e >.env; mkdir .git; printf c >.git/config");
	shell("ln -s ../secret out; ln -s .env env; ln -s .git git", "");
	expect_read("out", NULL);
	expect_read("env", NULL);
	expect_read("git/config", "c");
	g_assert_false(cage_prepare(workspace_cage(workspace), "git/config", &file, NULL));
	put("bare/objects/o", "");
	put("bare/refs/r", "");
	g_assert_false(cage_prepare(workspace_cage(workspace), "bare/HEAD", &file, NULL));
}

static void test_protected(Yard *yard, const void *unused)
{
	outside(yard, "mkdir -p .git sub/hooks; printf c >.git/config; printf s >sub/.env; "
		      "ln -s sub/rules .cursor; ln -s sub/hooks .husky");
	for (int i = 0; i < 2; i++) {
		shell("exec 2>/dev/null; cat .git/config sub/.env .mcp.json; echo >.git/config; "
		      "echo >sub/hooks/h; readlink .husky; ln -sfn x .husky; mkdir .vscode; "
		      "echo x | tee .mcp.json .env sub/rules .vscode/x >/dev/null",
		      "csub/hooks\n");
		expect_note("not applied: .env, .husky, .mcp.json, .vscode, sub/rules");
		expect_changes(yard, "");
	}
	outside(yard, "mkdir real; ln -s real way; ln -s way/settings .zed");
	shell("rm way", "");
	expect_note("not applied: way");
	outside(yard, "! grep -rx s ../state/workspaces 2>/dev/null");
}

static void test_secrets_meanwhile(Yard *yard, const void *unused)
{
	outside(yard, "mkdir sub; echo old >sub/.env");
	interleave(yard, KEEP_NOTHING, ":", "echo secret >t; mv t sub/.env; echo secret >.env",
		   "cat .env sub/.env 2>/dev/null; :", "");
	interleave(yard, KEEP_ALL, ":", "echo secret >sub/new.pem",
		   "cat sub/new.pem 2>/dev/null | tee loot; :", "");
	expect_changes(yard, "loot:-> ");
}

static void test_owner_meanwhile(Yard *yard, const void *unused)
{
	bool is_copy = g_str_equal(kind, "copy");

	outside(yard, "printf a >a; printf b >b; printf c >c");
	check("cat a b", "ab");
	outside(yard, "printf A >a; rm b; mkdir b; printf n >b/n");
	check("cat a b/n", "An");
	interleave(yard, KEEP_ALL, "printf 1 >>a", "printf + >>a; printf C >c", ":", "");
	expect_changes(yard, "a:A+>A+1 ");
	interleave(yard, KEEP_NOTHING, ":", "printf d >d",
		   "cat d 2>/dev/null; :", is_copy ? "" : "d");
}

static void test_attempts(Yard *yard, const void *unused)
{
	outside(yard, "printf 'build\\n*.o\\n' >.gitignore");
	check("mkdir build tmp cargo; cp /bin/true app; touch build/x a.o a.d tmp/litter "
	      "cargo/{CACHEDIR.TAG,y}",
	      "");
	open_workspace(yard);
	check("echo * */*",
	      "a.d a.o app build cargo tmp build/x cargo/CACHEDIR.TAG cargo/y tmp/litter\n");
	start_attempt(2);
	check("echo * build/*", "a.d a.o app build cargo build/x\n");
	expect_changes(yard, "");
}

#define MAKEFILE                                                                                   \
	"printf 'all: $(patsubst %%.c,%%.o,$(wildcard *.c))\\n\\t@cat $^ >all\\n"                  \
	"%%.o: %%.c\\n\\t@printf \"[$<]\"; cp $< $@\\n' >Makefile; printf a >a.c; printf b >b.c; "
#define MAKE "make -s; cat all"

static void make_through_changes(const Yard *yard)
{
	put("a.c", "1");
	check(MAKE, "[a.c][b.c]1b");
	check(MAKE, "1b");
	put("a.c", "2");
	check(MAKE, "[a.c]2b");
	put("a.c", "1");
	check(MAKE, "[a.c]1b");
	put("a.c", "a");
	check(MAKE, "[a.c]ab");
	check(MAKE, "ab");
	outside(yard, "printf B >b.c");
	check(MAKE, "[b.c]aB");
	check("printf x >b.c; " MAKE, "[b.c]ax");
	check("make -s >/dev/null; cat all", "aB");
	put("c.c", "c");
	check("make -s >/dev/null; cat all", "aBc");
	put("c.c", NULL);
	check("make -s >/dev/null; cat all", "aB");
	put("a.c", NULL);
	check("make -s >/dev/null; cat all", "B");
	put("a.c", "a");
	check("make -s >/dev/null; cat all", "aB");
}

static void test_make(Yard *yard, const void *unused)
{
	outside(yard, MAKEFILE);
	make_through_changes(yard);
}

static void test_make_ignored(Yard *yard, const void *unused)
{
	outside(yard, MAKEFILE "printf 'all\\n*.o\\n' >.gitignore");
	make_through_changes(yard);
	put("a.c", "1");
	check(MAKE, "[a.c]1B");
	start_attempt(2);
	check(MAKE, "[a.c]aB");
	put("a.c", "3");
	check("true", "");
	outside(yard, "make -s >/dev/null");
	check(MAKE, "[a.c]3B");
}

/* The user's own products lie among the sources, and one of them is out of date. */
static void test_make_over_products(Yard *yard, const void *unused)
{
	outside(yard, MAKEFILE "make -s >/dev/null; sleep 0.02; printf B >b.c");
	put("a.c", "1");
	check(MAKE, "[a.c][b.c]1B");
	check("make -s >/dev/null; cat all", "1B");
	start_attempt(2);
	check("make -s >/dev/null; cat all", "aB");
}

static void test_build_output(Yard *yard, const void *unused)
{
	outside(yard, "mkdir data; printf d >data/d; echo data >.gitignore");
	shell("rm -r data; printf 'big\\nbin\\nout' >.gitignore; mkdir big bin out node_modules; "
	      "touch big/{0..100} node_modules/m; printf '\\0' >bin/b; printf o >out/o",
	      "");
	expect_changes(yard, ".gitignore:data\n>big\nbin\nout out/o:->o ");
	expect_note("the deletion is not applied: data");
	expect_note("is not applied: big, bin, node_modules");
	shell("ls big/100 bin/b data/d node_modules/m | wc -l", "4\n");
	g_assert_cmpstr(notes, ==, "");
}

static void test_limits(Yard *yard, const void *unused)
{
	outside(yard, "printf a >a; printf h >h; ln h twin");
	shell("truncate -s 2M huge; printf 1 >>h; printf 1 >>a", "");
	expect_note("'huge' is larger than 1000000 bytes");
	shell("printf 2 >>a; touch f{1..2000}", "");
	expect_note("changed 2001 files, more than 2000");
	expect_changes(yard, "a:a>a1 h:h>h1 ");
	check("cat a h twin; test ! -e f1", "a1h1h1");
}

static void test_nested_roots(Yard *yard, const void *unused)
{
	g_autofree char *inner = g_build_filename(yard->root, "sub", "inner", NULL);
	g_autofree char *guarded = g_build_filename(yard->root, ".claude", "tree", NULL);
	g_autofree char *other = g_build_filename(yard->folder, "other", NULL);

	outside(yard, "mkdir -p sub/inner .claude/tree ../other; printf o >../other/o");
	cage_unref(yard->cage);
	yard->cage = cage_new(yard->config, STRINGS(yard->root, inner, guarded, other), NULL,
			      yard->root);
	open_workspace(yard);
	put("sub/inner/i", "i");
	check("rm ../other/o", "");
	shell("cat sub/inner/i ../other/o; printf j >sub/inner/j; printf t >.claude/tree/t", "io");
	check("cat sub/inner/j .claude/tree/t", "jt");
	expect_changes(yard, ".claude/tree/t:->t sub/inner/i:->i sub/inner/j:->j ");
	outside(yard, "test \"$(find . ../other -type f)\" = ../other/o");
}

/* No overlay can have its upper folder within its lower one. */
static void test_state_within_root(Yard *yard, const void *unused)
{
	cage_unref(yard->cage);
	yard->cage = cage_new(yard->config, STRINGS(yard->folder), NULL, yard->root);
	open_workspace(yard);
	put("a", "1");
	shell("cat a; ls ../state; printf 2 >b", "1");
	expect_changes(yard, "a:->1 b:->2 ");
}

static void add(const char *name, void (*function)(Yard *, const void *))
{
	strv_foreach(each, yard_list_kinds()) {
		g_autofree char *path = g_strdup_printf("/%s/%s", *each, name);

		g_test_add(path, Yard, *each, begin, function, end);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	umask(022);
	add("file-tools", test_file_tools);
	add("below", test_below);
	add("check-leaves-nothing", test_check_leaves_nothing);
	add("formatter", test_formatter);
	add("shell", test_shell);
	add("emptied-folders", test_emptied_folders);
	add("folders-that-go", test_folders_that_go);
	add("many-files", test_many_files);
	add("deep-folders", test_deep_folders);
	add("odd-root", test_odd_root);
	add("packages-linked-from-a-store", test_packages_linked_from_a_store);
	add("links-stay-caged", test_links_stay_caged);
	add("protected", test_protected);
	add("secrets-meanwhile", test_secrets_meanwhile);
	add("owner-meanwhile", test_owner_meanwhile);
	add("attempts", test_attempts);
	add("make", test_make);
	add("make-ignored", test_make_ignored);
	add("make-over-products", test_make_over_products);
	add("build-output", test_build_output);
	add("limits", test_limits);
	add("nested-roots", test_nested_roots);
	g_test_add("/auto/state-within-root", Yard, "auto", begin, test_state_within_root, end);
	return g_test_run();
}
