/* Command lines are only read here, never run. */
#include "commands/kinds.h"

#include <unistd.h>

static const ShellConfig config = {
	.guarded = (GStrv)STRINGS(BUILT_IN_PATTERNS),
	.heavy = (GStrv)STRINGS(BUILT_IN_PATTERNS),
};

static void expect_lockout(const char *line, bool expected)
{
	g_autofree char *found = kinds_find_lockout(&config, line);

	if ((found != NULL) != expected)
		g_error("%s: %s", expected ? "let through" : "refused", line);
}

/* clang-format off */
static const char *const lockouts[] = {
	"systemctl stop ssh", "systemctl --user disable --now geselle.service",
	"systemctl restart nginx sshd", "service ssh stop", "/etc/init.d/networking restart",
	"sudo -u root -n /usr/bin/systemctl 'stop' \"wg-quick@wg0\"", "pkill -9 sshd", "killall geselle",
	"kill $(pidof sshd)", "kill -9 -1", "docker stop tailscale", "apt-get -y purge openssh-server",
	"wg-quick down wg0", "tailscale down", "ip link set dev eth0 down", "ip -4 addr flush dev eth0",
	"ip route del default", "ifdown eth0", "nmcli networking off", "iptables -t nat -F",
	"ip6tables -P INPUT DROP", "nft flush ruleset", "ufw --force reset", "poweroff", "reboot>/dev/null",
	"systemctl -f reboot", "shutdown -h now", "init 0", "cd /; make && reboot", "true | (halt)",
	"if true; then reboot; fi", "A=1 env B=2 nohup timeout -s 9 5 reboot &", "echo \"$(reboot)\"",
	"echo `reboot`", "bash -c 'sleep 1;reboot'", "sudo sh -ec \"ufw disable\"", "ssh -p 22 box reboot",
	"ssh box 'sudo reboot'", "sys\\\ntemctl stop ssh", "echo a # it's\nreboot",
	"cat <<E\nit's\nE\nreboot", "sudo bash <<'E'\nreboot\nE", NULL
};

static const char *const harmless[] = {
	"", "'", "\"$(", "\\", "<<", "systemctl status ssh", "systemctl reload sshd",
	"systemctl restart nginx", "systemctl stop sshfs-backup", "systemctl start ssh", "ip addr show",
	"ip link set eth0 up", "iptables -L -n", "ufw status", "wg-quick up wg0", "shutdown -c",
	"kill -1 4194305", "pkill ssh-agent", "echo reboot", "grep -r 'poweroff' /var/log", "last reboot",
	"sudo grep reboot syslog", "git commit -m 'fix; reboot later'", "command -v reboot",
	"bash reboot.sh", "echo x > reboot", "true # reboot", "cat > notes <<E\nreboot\nE",
	"sudo tee notes <<E\nreboot\nE", NULL
};
/* clang-format on */

static void test_lockouts(void)
{
	g_autofree char *ourselves = g_strdup_printf("kill -TERM %d", getpid());

	strv_foreach(line, lockouts)
		expect_lockout(*line, true);
	strv_foreach(line, harmless)
		expect_lockout(*line, false);
	expect_lockout(ourselves, true);
}

static void test_heavy(void)
{
	strv_foreach(line,
		     STRINGS("make -j4", "cd a && nice cargo build", "python3 -m pytest -q",
			     "docker compose -f x.yml build", "ffmpeg -i a b", "npm run build"))
		g_assert_true(kinds_is_heavy(&config, *line));
	strv_foreach(line, STRINGS("ls", "cat Makefile", "docker ps", "npm run dev", "echo make"))
		g_assert_false(kinds_is_heavy(&config, *line));
}

static void test_odd_lines_take_no_time(void)
{
	strv_foreach(piece,
		     STRINGS("$(", "sudo ", "systemctl stop ", "bash -c '", "`a ", "ip link ")) {
		g_autoptr(GString) line = g_string_new(NULL);

		while (line->len < 65000)
			g_string_append(line, *piece);
		expect_lockout(line->str, false);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/kinds/lockouts", test_lockouts);
	g_test_add_func("/kinds/heavy", test_heavy);
	g_test_add_func("/kinds/odd-lines", test_odd_lines_take_no_time);
	return g_test_run();
}
