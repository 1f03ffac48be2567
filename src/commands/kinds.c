#include "commands/kinds.h"

#include <unistd.h>

#include "commands/words.h"

/* Longer commands are judged by their start, which keeps every pattern quick. */
#define JUDGED_BYTES 1000

/* clang-format off */
#define ANY "( \\S+)*"
#define OPTIONS "( -\\S+)*"

/* The services by which one reaches a machine. */
#define REMOTE_ACCESS \
	"(sshd?|ssh\\*|dropbear|tailscaled?|openvpn\\S*|wg-quick\\S*|wireguard\\S*|zerotier\\S*|netbird" \
	"|strongswan\\S*|ipsec|cloudflared|network(ing)?|NetworkManager|network-manager|dhcpcd|iwd" \
	"|systemd-networkd|wpa_supplicant\\S*|firewalld|nftables|ufw|ip6?tables|netfilter-persistent" \
	"|geselle(@\\S*)?)(\\.(service|socket))?"
#define STOP "(stop|restart|try-restart|force-reload|disable|mask|kill)"

static const char *const lockouts[] = {
	/* SSH, the VPN, the network or the gateway is stopped */
	"systemctl" ANY " " STOP ANY " " REMOTE_ACCESS,
	"((service|rc-service|invoke-rc\\.d) )?" REMOTE_ACCESS " " STOP,
	"(docker|podman)" ANY " (stop|restart|kill|rm|down)" ANY " " REMOTE_ACCESS,
	"(p?kill|killall)" ANY " (\\S*/)?" REMOTE_ACCESS,
	"killall5|kill( \\S+)+ -1",
	"geselle service (uninstall|stop)",
	"(apt|apt-get|dnf|yum)" ANY " (remove|purge)" ANY " (openssh-server|" REMOTE_ACCESS ")",
	"(wg-quick|tailscale|netbird|zerotier-cli|ipsec)" OPTIONS " (down|logout|leave)",
	"ip" ANY " (l|link) (set" ANY " down|del(ete)?)",
	"ip" ANY " (a|addr(ess)?|r|route) (flush|del(ete)?)",
	"ifdown|ifconfig \\S+ down|rfkill block|netplan apply|networkctl (down|delete)",
	"nmcli" ANY " (down|off|disconnect|delete)",
	/* the firewall is flushed or closed */
	"ip6?tables(-nft|-legacy)?" ANY " (-F|--flush|(-P|--policy) (INPUT|OUTPUT) DROP)",
	"nft" OPTIONS " (flush|delete table)",
	"ufw" OPTIONS " (enable|disable|reset|default (deny|reject)|(deny|reject) (ssh|22(/tcp)?))",
	"firewall-cmd" ANY " --panic-on",
	/* the machine goes down */
	"(systemctl" OPTIONS " )?(poweroff|reboot|halt|kexec)",
	"systemctl" OPTIONS " (suspend|hibernate|hybrid-sleep|rescue|emergency|isolate|exit)",
	"shutdown(?! -c| --help)|(tel)?init [016sS]",
	NULL
};

static const char *const heavy_work[] = {
	"g?make|ninja|cmake --build|ctest|meson (compile|test)|bazel|mvnw?|gradlew?|tox|nox",
	"gcc|g\\+\\+|cc|c\\+\\+|clang(\\+\\+|-tidy)?|rustc|javac|tsc",
	"(python[\\d.]* -m |uv run |npx )?(pytest|jest|vitest run|mypy)",
	"(cargo|go|dotnet)( \\+\\S+)? (build|test|install|check|clippy|vet|bench|publish)",
	"(npm|yarn|pnpm|bun) (ci|install|(run )?(build|test))",
	"(docker|podman)([ -]compose" ANY "| buildx| image)? build",
	"ffmpeg|HandBrakeCLI|magick|convert|mogrify|pandoc|(libre|s)office|ocrmypdf|tesseract|xz|7z",
	"clamd?scan|trivy|grype|semgrep|nmap|(restic|borg)" ANY " (backup|create|check|prune)",
	NULL
};
/* clang-format on */

/* Matches the commands that begin with the whole words of one of `patterns`. */
static void *compile(void *patterns)
{
	g_autofree char *choice = strv_join(patterns, ")|(?:");
	g_autofree char *whole = g_strdup_printf("^(?:(?:%s))(?: |$)", choice);

	return g_regex_new(whole, G_REGEX_RAW, 0, NULL);
}

static const char *find_match(const GPtrArray *commands, const GRegex *regex)
{
	for (guint i = 0; regex && i < commands->len; i++) {
		const char *command = commands->pdata[i];

		if (g_regex_match_full(regex, command, strnlen(command, JUDGED_BYTES), 0, 0, NULL,
				       NULL))
			return command;
	}
	return NULL;
}

static char *find_command(const char *line, Strings patterns, const GRegex *built_in)
{
	g_autoptr(GPtrArray) commands = words_list_commands(line);

	strv_foreach(pattern, patterns) {
		bool is_own = !g_str_equal(*pattern, BUILT_IN_PATTERNS);
		g_autoptr(GRegex) own = is_own ? compile((void *)STRINGS(*pattern)) : NULL;
		const char *found = find_match(commands, is_own ? own : built_in);

		if (found)
			return g_strdup(found);
	}
	return NULL;
}

bool kinds_is_heavy(const ShellConfig *config, const char *line)
{
	static GOnce once = G_ONCE_INIT;
	g_autofree char *found = find_command(line, (Strings)config->heavy,
					      g_once(&once, compile, (void *)heavy_work));

	return found;
}

static void *compile_lockouts(void *unused)
{
	g_auto(GStrv) patterns = g_strdupv((GStrv)lockouts);
	g_autofree char *ourselves = g_strdup_printf("kill(?! -0| -HUP)" ANY " %d", getpid());

	strv_add(&patterns, ourselves);
	return compile(patterns);
}

char *kinds_find_lockout(const ShellConfig *config, const char *line)
{
	static GOnce once = G_ONCE_INIT;

	return find_command(line, (Strings)config->guarded, g_once(&once, compile_lockouts, NULL));
}
