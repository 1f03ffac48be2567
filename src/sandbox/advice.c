#include "sandbox/advice.h"

#include "base/error.h"
#include "base/text.h"

/* The usual reasons why bubblewrap is refused: a setting of the kernel, and its value then. */
static const struct {
	const char *setting, *value, *fix;
} causes[] = {
	{ "/proc/sys/user/max_user_namespaces", "0",
	  "user namespaces are switched off; run: sudo sysctl user.max_user_namespaces=15000" },
	{ "/proc/sys/kernel/unprivileged_userns_clone", "0",
	  "user namespaces are switched off; run: sudo sysctl kernel.unprivileged_userns_clone=1" },
	{ "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
	  "AppArmor restricts user namespaces, so give bubblewrap its profile; run: sudo apt "
	  "install "
	  "apparmor-profiles && sudo install -m 644 "
	  "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo "
	  "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" },
};

static const char *find_fix(const char *complaint)
{
	if (strstr(complaint, "execvp"))
		return "commands need /bin/bash, so install it";
	if (!g_regex_match_simple("namespace|[ug]id.map|setgroups|loopback|slave|proc|pivot_root",
				  complaint, 0, 0))
		return "check that the path it names exists and may be read, and try again";
	for (guint i = 0; i < G_N_ELEMENTS(causes); i++) {
		g_autofree char *value = NULL;

		if (g_file_get_contents(causes[i].setting, &value, NULL, NULL) &&
		    g_str_equal(g_strchomp(value), causes[i].value))
			return causes[i].fix;
	}
	return "bubblewrap needs user namespaces: on Ubuntu load AppArmor's profile "
	       "bwrap-userns-restrict; in a container allow them and /proc with --security-opt "
	       "seccomp=unconfined, apparmor=unconfined and systempaths=unconfined; on WSL use "
	       "version 2";
}

bool advice_explain_failure(const char *complaint, GError **error)
{
	g_autofree char *said = text_excerpt(complaint, 300);

	return error_set(error, strstr(said, "find source") ? ERR_CONFLICT : ERR_DENIED,
			 "the sandbox cannot be built, so nothing ran (%s); %s", said,
			 find_fix(said));
}
