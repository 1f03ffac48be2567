#include "config/schema/shell.h"

#include "base/error.h"
#include "config/schema/rows.h"

static bool check_host(const void *value, GError **error)
{
	const SshHost *host = value;

	return !host->address ||
	       g_regex_match_simple("^[\\w:][\\w.:%@-]*\\z", host->address, G_REGEX_RAW, 0) ||
	       error_set(
		       error, ERR_INVALID,
		       "'address' is no host name, IP address or alias of ~/.ssh/config; write it "
		       "like \"nas.lan\", with 'user' and 'port' beside it");
}

static bool check_patterns(const char *key, Strings patterns, GError **error)
{
	strv_foreach(pattern, patterns) {
		g_autoptr(GError) cause = NULL;
		g_autoptr(GRegex) regex = g_regex_new(*pattern, G_REGEX_RAW, 0, &cause);

		if (!regex)
			return error_set(error, ERR_INVALID,
					 "'%s' takes regular expressions, and '%s' is none: %s",
					 key, *pattern, cause->message);
	}
	return true;
}

static bool check_shell(const void *value, GError **error)
{
	const ShellConfig *shell = value;

	return check_patterns("guarded", (Strings)shell->guarded, error) &&
	       check_patterns("heavy", (Strings)shell->heavy, error);
}

/* clang-format off */
static const Record host_record = CHECKED_RECORD(SshHost, check_host,
	FIELD(SshHost, address, STRING,
	      .doc = "Host name, IP address or alias of ~/.ssh/config; by default the system's name."),
	FIELD(SshHost, user, STRING, .doc = "Who logs in; by default as ssh is configured."),
	COUNT(SshHost, port, 0, 65535, 0, .doc = "The SSH port; 0 leaves it to ssh."),
	FIELD(SshHost, identity_file, STRING, .path = true,
	      .doc = "The private key, in place of ssh's usual ones."),
	FIELD(SshHost, known_hosts_file, STRING, .path = true,
	      .doc = "The file that holds the system's host key, in place of ~/.ssh/known_hosts."));

const Record shell_record = CHECKED_RECORD(ShellConfig, check_shell,
	FIELD(ShellConfig, hosts, MAP, .record = &host_record,
	      .doc = "The SSH systems that `host` may name; an endpoint gets them by `ssh_hosts`."),
	FIELD(ShellConfig, guarded, STRINGS, .fallback = "[\"" BUILT_IN_PATTERNS "\"]",
	      .doc = "Regular expressions for the start of commands that need a `revert` outside the "
		     "cage, as a guard against accidents; `@default` is the built-in list."),
	FIELD(ShellConfig, heavy, STRINGS, .fallback = "[\"" BUILT_IN_PATTERNS "\"]",
	      .doc = "Regular expressions for the start of commands that take turns with checks; "
		     "`@default` is the built-in list."),
	COUNT(ShellConfig, heavy_at_once, 1, 1000, 1,
	      .doc = "How many checks and heavy commands run at a time."),
	COUNT(ShellConfig, max_commands, 1, 1000, 64,
	      .doc = "How many of the masters' commands may run or wait at a time."),
	COUNT(ShellConfig, timeout_seconds, 1, 7 * DAY, 3600,
	      .doc = "After how long a command of `shell` is stopped."),
	COUNT(ShellConfig, revert_seconds, 1, DAY, 120,
	      .doc = "How long after it was armed an unconfirmed `revert` runs."),
	COUNT(ShellConfig, scratch_idle_seconds, 1, 7 * DAY, 3600,
	      .doc = "How long after a caller's last command its scratch folder is removed."));
/* clang-format on */
