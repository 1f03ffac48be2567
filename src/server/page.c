#include "server/page.h"

static const char style[] =
	":root { color-scheme: light dark; font: 15px/1.55 system-ui, sans-serif;\n"
	"  --page: #f6f5f2; --card: #fff; --ink: #1d1c1a; --soft: #66625b; --line: #d9d6cf;\n"
	"  --accent: #a8500e; --bad: #b3261e }\n"
	"@media (prefers-color-scheme: dark) { :root {\n"
	"  --page: #151413; --card: #1f1e1c; --ink: #ecebe7; --soft: #a6a29a; --line: #3b3935;\n"
	"  --accent: #f0a35c; --bad: #ff9288 } }\n"
	"* { box-sizing: border-box }\n"
	"body { margin: 0; min-height: 100vh; display: grid; place-items: center; padding: 1rem;\n"
	"  background: var(--page); color: var(--ink) }\n"
	"main { width: min(32rem, 100%); padding: 2rem; background: var(--card);\n"
	"  border: 1px solid var(--line); border-radius: .75rem; overflow-wrap: anywhere }\n"
	"header { color: var(--accent); font-weight: 650 }\n"
	"h1 { margin: .25rem 0 1rem; font-size: 1.4rem }\n"
	"label, dt, small { color: var(--soft) }\n"
	"dl { display: grid; grid-template-columns: max-content 1fr; gap: .25rem 1rem }\n"
	"dd { margin: 0; font-weight: 600 }\n"
	"pre, input, button, .button { display: block; width: 100%; margin: .4rem 0 1rem;\n"
	"  padding: .6rem .8rem; border: 1px solid var(--line); border-radius: .4rem;\n"
	"  background: var(--page); color: inherit; font: inherit }\n"
	"pre { font: .9rem/1.5 ui-monospace, monospace; white-space: pre-wrap; user-select: all }\n"
	"button, .button { border: 0; background: var(--accent); color: var(--card);\n"
	"  font-weight: 600; text-align: center; text-decoration: none; cursor: pointer }\n"
	"nav { text-align: center }\n"
	"nav a { color: var(--accent) }\n"
	":focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }\n"
	"[role=alert] { color: var(--bad) }\n"
	"[role=alert]::first-letter { text-transform: uppercase }\n"
	"[role=alert]:empty { display: none }\n";

enum MHD_Result page_style(Arrival *arrival)
{
	return exchange_send(&arrival->exchange,
			     &(Response){ MHD_HTTP_OK, "text/css; charset=utf-8",
					  g_bytes_new_static(style, strlen(style)) });
}

enum MHD_Result page_send(const Arrival *arrival, guint status, const char *title,
			  const char *format, ...)
{
	g_autofree char *content = NULL;
	GString *html = g_string_new(NULL);
	va_list args;

	va_start(args, format);
	content = g_markup_vprintf_escaped(format, args);
	va_end(args);
	g_string_printf(html,
			"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
			"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
			"<title>%s · Geselle</title>\n<link rel=\"icon\" href=\"data:,\">\n"
			"<link rel=\"stylesheet\" href=\"" PAGE_STYLE "\">\n"
			"<main>\n<header>Geselle</header>\n<h1>%s</h1>\n%s\n</main>\n",
			title, title, content);
	return exchange_send(&arrival->exchange, &(Response){ status, "text/html; charset=utf-8",
							      g_string_free_to_bytes(html) });
}

enum MHD_Result page_redirect(const Arrival *arrival, const char *location, const char *cookie)
{
	return exchange_send(
		&arrival->exchange,
		&(Response){ MHD_HTTP_SEE_OTHER,
			     .headers = STRINGS("Location", location, "Set-Cookie", cookie) });
}
