/* These fail, and do not skip, where bubblewrap is unusable. */
#include "sandbox/command.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/fd.h"
#include "sandbox/system/filter.h"
#include "yard.h"

/* `no` wants its command to fail; `await` waits for a file. */
#define PRELUDE                                                                                    \
	"set -e; no() { if (eval \"$1\"); then echo \"permitted: $1\"; exit 1; fi; };"             \
	"await() { until test -e \"$1\"; do sleep 0.01; done; };"

static void run(const Yard *yard, Command command, CommandResult *result)
{
	g_autoptr(GError) error = NULL;

	command_run(yard->config, yard->cage, &command, result, &error);
	g_assert_no_error(error);
}

/* The script must succeed. Returns how many protected names were reported. */
static guint inside_with(const Yard *yard, Command command)
{
	g_autofree char *line = g_strconcat(PRELUDE, command.line, NULL);
	g_auto(CommandResult) result = { 0 };

	command.line = line;
	run(yard, command, &result);
	if (result.status != 0)
		g_error("%s\nended with %d:\n%s", line, result.status, result.output->str);
	return result.notes ? g_strv_length(result.notes) : 0;
}

#define inside(yard, script, ...) inside_with(yard, (Command){ script, __VA_ARGS__ })

static void test_status_and_output(Yard *yard, const void *unused)
{
	static const struct {
		const char *line, *output;
		int status;
	} cases[] = {
		{ "echo a; echo b >&2; echo c", "a\nb\nc\n", 0 },
		{ "exit 3 | cat", "", 3 },
		{ "echo 'bwrap: no' >&2; exit 1", "bwrap: no\n", 1 },
		{ "kill -TERM $$", "", 143 },
		{ "yes | head -1", "y\n", 0 },
		{ "cat; cd /proc/$$/fd; ls; true", "0\n1\n2\n", 0 },
	};

	g_assert_true(command_probe(yard->config, NULL));
	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(CommandResult) result = { 0 };

		run(yard, (Command){ cases[i].line }, &result);
		g_assert_cmpstr(result.output->str, ==, cases[i].output);
		g_assert_cmpint(result.status, ==, cases[i].status);
		g_assert_null(result.stopped);
	}
}

static void test_argument_vector(Yard *yard, const void *unused)
{
	g_autoptr(GBytes) input = g_bytes_new_static("in\n", 3);

	for (int uncaged = 0; uncaged < 2; uncaged++) {
		g_auto(CommandResult) result = { 0 };
		g_auto(CommandResult) absent = { 0 };

		run(yard,
		    (Command){
			    .argv = STRINGS("sh", "-c", "cat; echo \"$0\" >&2; exit 4", "$(x) *"),
			    .input = input,
			    .split_errors = true,
			    .uncaged = uncaged },
		    &result);
		g_assert_cmpstr(result.output->str, ==, "in\n");
		g_assert_cmpstr(result.errors->str, ==, "$(x) *\n");
		g_assert_cmpint(result.status, ==, 4);
		run(yard, (Command){ .argv = STRINGS("eval", "true"), .uncaged = uncaged },
		    &absent);
		g_assert_cmpint(absent.status, ==, 127);
	}
}

static void test_uncaged(Yard *yard, const void *unused)
{
	g_auto(CommandResult) result = { 0 };

	inside(yard, "(await go; echo still heard; : > ../lived) &", .uncaged = true);
	inside(yard, ": > go; await ../lived", .uncaged = true, .timeout_seconds = 30);
	run(yard,
	    (Command){ "exec 9> held; flock 9; trap '' TERM; sleep 60 & wait", .uncaged = true,
		       .timeout_seconds = 1, .timeout_key = "mine" },
	    &result);
	g_assert_cmpstr(result.stopped, ==, "the time limit of 1 s (mine)");
	outside(yard, "flock -w 20 held true");
}

static void test_extra_read_paths(Yard *yard, const void *unused)
{
	g_autofree char *extra = g_canonicalize_filename("../extra", yard->root);
	g_autofree char *own = g_build_filename(yard->root, "own", NULL);
	g_autofree char *modules = g_build_filename(own, "modules", NULL);

	outside(yard, "mkdir ../extra; echo x > ../extra/f");
	inside(yard, "no 'test -s ../extra/f'");
	inside(yard, "test -s ../extra/f; no 'touch ../extra/f'", .read_paths = STRINGS(extra));
	outside(yard, "mkdir -p own/modules; echo x | tee own/secret > own/modules/f");
	strv_add(&yard->config->closed, own);
	inside(yard, "test -s f; no 'touch f'; no 'test -e ../secret'; no 'touch ../new'",
	       .read_paths = STRINGS(modules), .folder = modules);
}

static void test_confinement(Yard *yard, const void *unused)
{
	outside(yard, "mkdir ../lib ../extra ../work2; echo x | tee ../lib/{f,.env} "
		      "../extra/{f,.env} > ../work2/f;"
		      "ln -s ../work2/f link");
	configure(yard, "\"read_roots\": [\"lib\"], \"sandbox\": {\"read_paths\": [\"extra\"]}");
	g_setenv("PLANTED", "x", TRUE);
	inside(yard,
	       "echo x > made; echo x > ../stray; touch ~/.scratch \"$GOCACHE\";"
	       "for d in lib extra; do test -s ../$d/f; no 'test -s ../$d/.env'; no 'touch "
	       "../$d/f'; done;"
	       "no 'cat link'; no 'ls ../state'; no 'test -e /etc/shadow'; no 'test -w /usr';"
	       "no 'test -w /proc/sys/kernel/hostname'; no ': </dev/tty'; no 'unshare -U true';"
	       "grep -q '^CapEff:.0*$' /proc/self/status; test -z \"$PLANTED\"; test $GIVEN = a=b;"
	       "no 'grep -qa GIVEN=a[=] /proc/[0-9]*/cmdline'",
	       .env = STRINGS("GIVEN=a=b"));
	outside(yard, "test -s made; test ! -e ../stray; test \"$(ls -A | xargs)\" = 'link made'");
}

static void test_protected_paths(Yard *yard, const void *unused)
{
	g_autofree char *deep = g_build_filename(yard->root, "a/b/geselle.json", NULL);

	outside(yard, "mkdir -p .git/hooks a/b/.vscode c .ssh bare/{objects,refs};"
		      "echo x | tee .git/config a/b/{.env,f,geselle.json} .ssh/k "
		      "bare/{HEAD,config} > .mcp.json");
	strv_add(&yard->config->closed, deep);
	g_assert_cmpuint(
		inside(yard, "for f in .git/config .mcp.json bare/config; do test -s $f; no 'echo "
			     ">> $f'; no 'rm $f';"
			     "  no 'ln $f alias'; done;"
			     "for f in a/b/.env a/b/geselle.json .ssh/k; do no 'test -s $f'; no "
			     "'echo > $f'; done;"
			     "for f in .git a a/b a/b/.vscode a/b/.env; do no 'mv $f moved'; done;"
			     "no 'touch .git/hooks/x'; ln a/b/f c/f; mv c d"),
		==, 3);
	outside(yard, "test -s a/b/.env; test -s d/f");
}

static void test_links_and_pointers(Yard *yard, const void *unused)
{
	outside(yard,
		"mkdir -p sub store/git shared conf .husky; echo 'gitdir: ../store/git' > sub/.git;"
		"echo ../../shared > store/git/commondir; echo x | tee conf/{dev,rc,free} > hook;"
		"ln -s conf/dev .env; ln -s conf via; ln -s via/rc .envrc; ln -s later .vscode;"
		"ln -s ../hook .husky/pre-commit");
	g_assert_cmpuint(
		inside(yard,
		       "for f in sub/.git store/git/config shared/config conf/rc hook; do no 'echo "
		       ">> $f'; done;"
		       "no 'test -s conf/dev'; no 'mv store s'; no 'mv conf c'; echo >> conf/free;"
		       "for f in .env .envrc via; do no 'rm $f'; no 'mv $f x'; no 'ln -sfn hook "
		       "$f'; done;"
		       "no 'mkdir later'; touch y; rm y; mkdir z; rm -r z"),
		==, 4);
	outside(yard, "test \"$(readlink .env .envrc via | xargs)\" = 'conf/dev via/rc conf'; test "
		      "! -e later");
}

static void test_hooks_in_the_work_tree(Yard *yard, const void *unused)
{
	outside(yard, "git init -q; mkdir -p tools/hooks; git config core.hooksPath tools/hooks");
	inside(yard,
	       "no 'touch tools/hooks/pre-commit'; no 'mv tools t'; touch tools/x; git status");
}

static void test_hard_links(Yard *yard, const void *unused)
{
	outside(yard, "mkdir -p .git node_modules/.store ../store; echo x | tee .env .git/config "
		      "one > ../far;"
		      "ln .env alias; ln .git/config settings; ln one two; ln ../far near;"
		      "for i in $(seq 300); do echo x > ../store/$i; done; chmod a+r ../store/*;"
		      "ln ../store/* node_modules/.store");
	inside(yard,
	       "no 'test -s alias'; no 'test -s near'; no 'echo >> near'; no 'echo >> settings';"
	       "test -s node_modules/.store/7; no 'echo >> node_modules/.store/7';"
	       "echo >> two; touch node_modules/new");
}

static void test_fixtures_and_packages(Yard *yard, const void *unused)
{
	outside(yard,
		"mkdir -p testdata node_modules/p{1..2500}; touch node_modules/p{1..2500}/.envrc;"
		"echo x | tee testdata/{a.key,.env} node_modules/p1/a.pem > a.key");
	g_assert_cmpuint(inside(yard, "test -s testdata/a.key; test -s node_modules/p1/a.pem;"
				      "no 'test -s testdata/.env'; no 'test -s a.key';"
				      "touch testdata/b.key node_modules/p2/b.pem; no 'mkdir "
				      "node_modules/p3/.git'"),
			 ==, 1);
}

/* Puts a filter of one rule on this whole process. */
static void restrict_ourselves(FilterRule rule, guint flags)
{
	GByteArray *rules = filter_begin();
	g_autoptr(GBytes) bytes = NULL;
	struct sock_fprog program;

	filter_add(rules, &rule);
	bytes = filter_end(rules);
	program = (struct sock_fprog){ g_bytes_get_size(bytes) / sizeof(struct sock_filter),
				       (void *)g_bytes_get_data(bytes, NULL) };
	g_assert_cmpint(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), ==, 0);
	g_assert_cmpint(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program), >=, 0);
}

/* Whether the test has passed in a process of its own. False within that process. */
static bool passed_apart(void)
{
	if (g_test_subprocess())
		return false;
	g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
	g_test_trap_assert_passed();
	return true;
}

/* As under WSL's mirrored networking, the one listener that a process may have is taken. */
static void test_quarantine(Yard *yard, const void *unused)
{
	if (passed_apart())
		return;
	restrict_ourselves((FilterRule){ SYS_acct }, SECCOMP_FILTER_FLAG_NEW_LISTENER);
	outside(yard, "ln -s /usr .zshrc");
	g_assert_cmpuint(
		inside(yard,
		       "mkdir -p a/.git locked/in bare/{objects,refs} deep/$(printf 'd/%.0s' "
		       "{1..120});"
		       "echo x | tee .mcp.json a/.git/config locked/in/.envrc bare/HEAD > plain;"
		       "ln -s plain .bashrc; rm .zshrc; chmod 500 a/.git locked/in; chmod 0 "
		       "locked"),
		==, 7);
	outside(yard, "test -L .zshrc; rm .zshrc; test \"$(find . ! -type d)\" = ./plain; test ! "
		      "-e a/.git;"
		      "test -s ../state/quarantine/*/a/.git/config; test -z \"$(ls "
		      "../state/sandbox/running)\"");
}

/* Before Linux 5.19 a signal can take a thread out of a call that the guard has made. */
static void test_interrupted_calls(Yard *yard, const void *unused)
{
	guint killable = 1U << 5;

	if (passed_apart())
		return;
	restrict_ourselves((FilterRule){ SYS_seccomp, EINVAL, 1, killable, killable }, 0);
	/* Judging this folder takes long enough for the timer to ring meanwhile. */
	outside(yard, "mkdir many; touch many/{1..5000}; cat > move.py <<END\n"
		      "import os, signal\n"
		      "signal.signal(signal.SIGALRM, lambda *_: None)\n"
		      "signal.siginterrupt(signal.SIGALRM, False)\n"
		      "signal.setitimer(signal.ITIMER_REAL, 0.002)\n"
		      "os.rename('many', 'moved')\n"
		      "END");
	inside(yard, "python3 -S move.py; test -e moved/5000");
}

static void test_sockets(Yard *yard, const void *unused)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	auto_fd int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	g_autoptr(GSocketListener) server = g_socket_listener_new();
	g_autoptr(GSocketAddress) any = g_inet_socket_address_new_from_string("127.0.0.1", 0);
	g_autoptr(GSocketAddress) bound = NULL;
	g_autofree char *port = NULL;

	g_snprintf(address.sun_path, sizeof address.sun_path, "%s/host.sock", yard->root);
	g_assert_cmpint(bind(listener, (struct sockaddr *)&address, sizeof address), ==, 0);
	g_assert_cmpint(listen(listener, 1), ==, 0);
	g_assert_true(g_socket_listener_add_address(server, any, G_SOCKET_TYPE_STREAM, 0, NULL,
						    &bound, NULL));
	port = g_strdup_printf("PORT=%d",
			       g_inet_socket_address_get_port((GInetSocketAddress *)bound));
	outside(yard, "echo 'from socket import *; socket(AF_UNIX).bind(\"own.sock\")' > bind.py");
	inside(yard, "no ': </dev/tcp/127.0.0.1/$PORT'; no 'test -S host.sock'; python3 -S bind.py",
	       .env = STRINGS(port));
	outside(yard, "test -S host.sock; test -S own.sock");
	inside(yard, "rm own.sock; python3 -S bind.py; rm own.sock");
	inside(yard, ": </dev/tcp/127.0.0.1/$PORT; no 'python3 -S bind.py'", .env = STRINGS(port),
	       .network = true);
}

static void expect_stop(Yard *yard, const char *limit, const char *line)
{
	g_autofree char *keys = g_strdup_printf("\"sandbox\": {%s}", limit);
	g_autofree char *key = g_strndup(limit + 1, strcspn(limit + 1, "\""));
	g_autofree char *script = g_strconcat("setsid flock held sleep 600 &", line, NULL);
	g_auto(CommandResult) result = { 0 };

	configure(yard, keys);
	run(yard, (Command){ script }, &result);
	g_assert_nonnull(strstr(result.stopped, key));
	g_assert_cmpint(result.status, ==, 137);
	g_assert_cmpuint(result.output->len, <=, yard->config->sandbox.output_bytes);
	outside(yard, "flock -n held true; test ! -e .envrc");
}

static void test_limits(Yard *yard, const void *unused)
{
	expect_stop(yard, "\"timeout_seconds\": 1", "touch .envrc; sleep 600");
	expect_stop(yard, "\"output_bytes\": 1000", "touch .envrc; yes");
	expect_stop(yard, "\"processes\": 8",
		    "touch .envrc; for i in {1..12}; do sleep 600 & done; wait");
}

static void test_long_output(Yard *yard, const void *unused)
{
	g_auto(CommandResult) result = { 0 };

	run(yard, (Command){ "seq 1000000" }, &result);
	g_assert_cmpint(result.status, ==, 0);
	g_assert_cmpuint(result.output->len, <, 1100000);
	g_assert_true(g_str_has_prefix(result.output->str, "1\n2\n"));
	g_assert_true(g_regex_match_simple("\\n\\d{5}\\n\\[\\d+ bytes cut\\]\\n\\d{6}\\n",
					   result.output->str, 0, 0));
	g_assert_true(g_str_has_suffix(result.output->str, "\n1000000\n"));
}

static void *run_first(void *yard)
{
	return GUINT_TO_POINTER(inside(yard, "touch .envrc; await second"));
}

static void test_two_at_once(Yard *yard, const void *unused)
{
	GThread *first;

	if (passed_apart())
		return;
	restrict_ourselves((FilterRule){ SYS_acct }, SECCOMP_FILTER_FLAG_NEW_LISTENER);
	first = g_thread_new("first", run_first, yard);
	outside(yard, "until test -e .envrc; do sleep 0.01; done");
	g_assert_cmpuint(
		inside(yard,
		       "touch second; while test -e .envrc; do sleep 0.01; done; touch .envrc"),
		==, 1);
	g_assert_cmpuint(GPOINTER_TO_UINT(g_thread_join(first)), ==, 1);
}

static void test_toolchains(Yard *yard, const void *unused)
{
	g_autofree char *path = g_strdup_printf("PATH=%s/kit/bin:%s/planted/bin:/usr/bin:/bin",
						yard->folder, yard->root);
	g_autofree char *cargo = g_strdup_printf("CARGO_HOME=%s/cargo", yard->folder);

	outside(yard, "cd ..; mkdir -p kit/{bin,lib} cargo/registry private/bin; ln -s ../private "
		      "work/planted;"
		      "echo x | tee kit/{lib/f,notes,bin/.env} cargo/{registry/f,credentials.toml} "
		      "> private/bin/f;"
		      "echo 'token = 1' > cargo/config.toml; echo true > kit/bin/tool; chmod +x "
		      "kit/bin/tool");
	inside(yard,
	       "cd ..; tool; test -s kit/lib/f; test -s cargo/registry/f; touch "
	       "cargo/.package-cache;"
	       "for f in kit/notes kit/bin/.env cargo/{credentials,config}.toml private/bin/f; do "
	       "no 'test -s $f'; done;"
	       "no 'touch kit/bin/x'; no 'touch cargo/registry/x'",
	       .env = STRINGS(path, cargo));
}

static void test_quick_edits(Yard *yard, const void *unused)
{
	g_autofree char *source = g_build_filename(yard->root, "m.py", NULL);

	for (int i = 0; i < 3; i++) {
		g_autofree char *text = g_strdup_printf("n = %d", i);
		g_autofree char *number = g_strdup_printf("N=%d", i);
		g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
		g_auto(CageFile) file = { 0 };

		g_assert_true(cage_prepare(yard->cage, source, &file, NULL));
		g_assert_true(cage_replace(yard->cage, &file, bytes, NULL));
		inside(yard,
		       "test m.py -nt built; test $(python3 -S -c 'import m; print(m.n)') = $N; : "
		       "> built",
		       .env = STRINGS(number));
	}
}

static void expect_refusal(const Yard *yard, Command command, const char *message)
{
	g_auto(CommandResult) result = { 0 };
	g_autoptr(GError) error = NULL;

	g_assert_false(command_run(yard->config, yard->cage, &command, &result, &error));
	g_assert_nonnull(strstr(error->message, message));
	outside(yard, "test ! -e ran");
}

static void test_refusals(Yard *yard, const void *unused)
{
	g_autoptr(GCancellable) cancel = g_cancellable_new();
	g_autofree char *endless = g_strnfill(100000, ':');

	g_cancellable_cancel(cancel);
	expect_refusal(yard, (Command){ ": > ran", .cancel = cancel }, "cancelled");
	expect_refusal(yard, (Command){ endless }, "longer than");
	inside(yard, "test $PATH = /nowhere", .env = STRINGS("PATH=/nowhere"));
	outside(yard, "touch {1..2100}.key");
	expect_refusal(yard, (Command){ ": > ran" }, "too many protected paths");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	signal(SIGPIPE, SIG_IGN); /* as in the gateway */
	YARD_TEST("/command/status-and-output", test_status_and_output);
	YARD_TEST("/command/argument-vector", test_argument_vector);
	YARD_TEST("/command/uncaged", test_uncaged);
	YARD_TEST("/command/extra-read-paths", test_extra_read_paths);
	YARD_TEST("/command/confinement", test_confinement);
	YARD_TEST("/command/protected-paths", test_protected_paths);
	YARD_TEST("/command/links-and-pointers", test_links_and_pointers);
	YARD_TEST("/command/hooks-in-the-work-tree", test_hooks_in_the_work_tree);
	YARD_TEST("/command/hard-links", test_hard_links);
	YARD_TEST("/command/fixtures-and-packages", test_fixtures_and_packages);
	YARD_TEST("/command/quarantine", test_quarantine);
	YARD_TEST("/command/interrupted-calls", test_interrupted_calls);
	YARD_TEST("/command/sockets", test_sockets);
	YARD_TEST("/command/limits", test_limits);
	YARD_TEST("/command/long-output", test_long_output);
	YARD_TEST("/command/two-at-once", test_two_at_once);
	YARD_TEST("/command/toolchains", test_toolchains);
	YARD_TEST("/command/quick-edits", test_quick_edits);
	YARD_TEST("/command/refusals", test_refusals);
	return g_test_run();
}
