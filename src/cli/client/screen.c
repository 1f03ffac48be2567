#include "cli/client/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

/* The first prefix that fits gives a line its colour. */
static const struct {
	const char *prefix, *colour;
} colours[] = {
	{ "+++", "1" },	      { "---", "1" },	    { "+", "32" },	  { "-", "31" },
	{ "@@", "36" },	      { "  thinks:", "2" }, { "  result:", "2" }, { "  told:", "33" },
	{ "warning:", "33" }, { "question:", "1" }, { "job ", "1" },	  { "round ", "34" },
};

static bool is_fancy(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static const char *colour_of(const char *line)
{
	if (g_getenv("NO_COLOR") || !is_fancy(STDOUT_FILENO))
		return NULL;
	for (guint i = 0; i < G_N_ELEMENTS(colours); i++) {
		if (g_str_has_prefix(line, colours[i].prefix))
			return colours[i].colour;
	}
	return NULL;
}

/* A control character could hide lines of a diff from the person who is asked to allow it. */
static void print_visibly(const char *line)
{
	g_autofree char *valid = g_utf8_make_valid(line, -1);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar character = g_utf8_get_char(at);
		bool reorders = (character >= 0x202a && character <= 0x202e) ||
				(character >= 0x2066 && character <= 0x2069);

		if (character == '\r' && !at[1])
			break;
		if ((g_unichar_iscntrl(character) && character != '\t') || reorders)
			printf("\\u%04x", character);
		else
			fwrite(at, 1, g_utf8_next_char(at) - at, stdout);
	}
}

static void print_line(const char *line)
{
	const char *colour = colour_of(line);

	if (colour)
		printf("\033[%sm", colour);
	print_visibly(line);
	puts(colour ? "\033[0m" : "");
}

void screen_print(const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	bool to_person = isatty(STDOUT_FILENO);

	screen_status("");
	for (GStrv line = lines; *line && (**line || line[1]); line++) {
		if (to_person)
			print_line(*line);
		else
			puts(*line);
	}
	fflush(stdout);
}

void screen_status(const char *text)
{
	struct winsize size = { 0 };
	g_autofree char *line = NULL;

	if (!is_fancy(STDERR_FILENO))
		return;
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	line = text_excerpt(text, size.ws_col > 4 ? size.ws_col - 4 : 76);
	fprintf(stderr, "\r\033[K%s", line);
}

char *screen_ask(const char *question)
{
	g_autofree char *line = NULL;

	fputs(question, stderr);
	/* A signal ends getline() with the part that was typed so far. */
	if (getline(&line, &(size_t){ 0 }, stdin) < 0 || ferror(stdin))
		return NULL;
	return g_strstrip(g_steal_pointer(&line));
}

void screen_progress(void *unused, const char *text)
{
	screen_status(text);
}
