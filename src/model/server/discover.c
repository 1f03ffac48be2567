/* Any user can listen on a loopback port, and would then get our prompts and direct our tools. */
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/error.h"
#include "model/server/backend.h"

#define FIRST_PERSON 1000
/* systemd lends these to services that have DynamicUser=. */
#define FIRST_DYNAMIC 61184
#define LAST_DYNAMIC 65519

/* LM Studio, llama-server (old and new), Ollama. */
static const guint ports[] = { 1234, 8080, 9931, 11434 };

typedef struct {
	bool on_ipv4, on_ipv6; /* whether 127.0.0.1 and ::1 may lead to a listener */
	bool foreign;	       /* one of them belongs to another person */
} Listeners;

static bool is_trusted(guint64 owner)
{
	return owner == geteuid() || owner < FIRST_PERSON ||
	       (owner >= FIRST_DYNAMIC && owner <= LAST_DYNAMIC);
}

/* The kernel prints an address as words of eight digits, each in the machine's byte order. */
static GInetAddress *parse_address(const char *digits, gsize length)
{
	guint32 words[4] = { 0 };

	for (gsize i = 0; i < MIN(length, 32); i++)
		words[i / 8] = words[i / 8] << 4 | g_ascii_xdigit_value(digits[i]);
	return g_inet_address_new_from_bytes((guint8 *)words, length > 8 ? G_SOCKET_FAMILY_IPV6
									 : G_SOCKET_FAMILY_IPV4);
}

static void add_listener(Listeners *listeners, const char *digits, guint64 owner)
{
	g_autoptr(GInetAddress) address = parse_address(digits, strlen(digits));
	g_autofree char *text = g_inet_address_to_string(address);
	bool ipv4 = strv_has(
		STRINGS("127.0.0.1", "0.0.0.0", "::", "::ffff:127.0.0.1", "::ffff:0.0.0.0"), text);
	bool ipv6 = strv_has(STRINGS("::1", "::"), text);

	listeners->on_ipv4 |= ipv4;
	listeners->on_ipv6 |= ipv6;
	listeners->foreign |= (ipv4 || ipv6) && !is_trusted(owner);
}

static Listeners find_listeners(const char *table, guint port)
{
	g_autofree char *pattern = g_strdup_printf(
		"^ *\\d+: ([0-9A-F]+):%04X \\S+ %02X \\S+ \\S+ \\S+ +(\\d+)", port, TCP_LISTEN);
	g_autoptr(GRegex) row = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	Listeners listeners = { 0 };

	for (g_regex_match(row, table, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_auto(GStrv) fields = g_match_info_fetch_all(match);

		add_listener(&listeners, fields[1], g_ascii_strtoull(fields[2], NULL, 10));
	}
	return listeners;
}

static char *read_sockets(void)
{
	g_autofree char *ipv4 = NULL, *ipv6 = NULL;

	g_file_get_contents("/proc/net/tcp", &ipv4, NULL, NULL);
	g_file_get_contents("/proc/net/tcp6", &ipv6, NULL, NULL);
	return g_strconcat(ipv4 ? ipv4 : "", ipv6, NULL);
}

/* Whether a model is loaded there. `idle` gets the first server without one. */
static char *try_address(const char *host, guint port, GCancellable *cancel, char **idle,
			 GString *notes)
{
	g_autofree char *url = g_strdup_printf("http://%s:%u/v1", host, port);
	ModelChoice choice = { .backend = &(BackendConfig){ .url = url } };
	g_autoptr(GError) problem = NULL;
	g_auto(Target) target = { 0 };

	if (backend_probe(&choice, cancel, &target, &problem))
		return g_steal_pointer(&url);
	if (error_is(problem, ERR_NO_MODEL) && !*idle)
		*idle = g_steal_pointer(&url);
	else if (error_is(problem, ERR_DENIED))
		g_string_append_printf(notes, " (%s wants an API key)", url);
	return NULL;
}

char *backend_discover(GCancellable *cancel, GError **error)
{
	g_autofree char *table = read_sockets(), *idle = NULL;
	g_autoptr(GString) notes = g_string_new(NULL);
	char *url = NULL;

	for (gsize i = 0; i < G_N_ELEMENTS(ports) && !url; i++) {
		Listeners listeners = find_listeners(table, ports[i]);

		if (listeners.foreign) {
			g_string_append_printf(notes, " (port %u belongs to another user)",
					       ports[i]);
			continue;
		}
		if (listeners.on_ipv4)
			url = try_address("127.0.0.1", ports[i], cancel, &idle, notes);
		if (listeners.on_ipv6 && !url)
			url = try_address("[::1]", ports[i], cancel, &idle, notes);
	}
	if (url || idle)
		return url ? url : g_steal_pointer(&idle);
	error_set(error, ERR_UNAVAILABLE,
		  "no model server was found on this machine%s; start LM Studio's server, "
		  "llama-server or Ollama, or set backends.local.url",
		  notes->str);
	return NULL;
}
