/*
 * Whatever a WordPress site replies, each request succeeds or is refused in words, and the password
 * goes nowhere else. The input is replies, parted by form feeds, which are given in turn. Each has
 * a line with its status and then headers, such as "200 X-WP-Total: 3", before its body.
 */
#include "fuzz.h"

#include "base/error.h"
#include "sites/blocks.h"
#include "sites/loss.h"
#include "sites/swap.h"

#define HOME "https://site.invalid/"

static const SiteConfig settings = { "studio", HOME, "anna", "WP", 1 };

static const char *start, *next, *end;

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
bool __wrap_http_send(const HttpRequest *request, HttpResponse *response, GError **error);

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
bool __wrap_http_send(const HttpRequest *request, HttpResponse *response, GError **error)
{
	const char *reply = next, *stop = memchr(reply, '\f', end - reply) ?: end;
	const char *body = memchr(reply, '\n', stop - reply) ?: stop;
	g_autofree char *line = g_strndup(reply, body - reply);
	char *headers;

	g_assert_true(g_str_has_prefix(request->url, HOME "?rest_route=/") ||
		      g_str_equal(request->url, HOME "xmlrpc.php"));
	g_assert_null(strpbrk(request->url, " #\r\n"));
	next = stop < end ? stop + 1 : start;
	response->status = (int)(g_ascii_strtoull(line, &headers, 10) % 1000);
	response->head = g_string_append(g_string_new("\n"), g_strchug(headers));
	response->body = g_string_new_len(body + (body < stop), stop - body - (body < stop));
	response->location = http_header(response, "Location");
	response->content_type = http_header(response, "Content-Type");
	return response->status || error_set(error, ERR_UNAVAILABLE, "no connection");
}

/* Each check begins with the first reply. */
static Site *open_site(void)
{
	Site site = { &settings, settings.name, "abcd efgh ijkl mnop qrst uvwx",
		      g_strdup("Authorization: Basic x"), .is_thorough = true };

	next = start;
	return g_memdup2(&site, sizeof site);
}

static void open_place(SitePlace *place, const char *type, const char *id)
{
	place->site = open_site();
	place->type = types_find(place->site, type, NULL);
	site_place_set_id(place, id);
}

/* What is stored for an undo reads back as the same item. */
static void check_item(const SiteItem *item)
{
	g_autoptr(GBytes) text = item_print(item);
	g_autoptr(SiteItem) again = item_parse(text);
	g_autoptr(GError) error = NULL;
	bool is_balanced = blocks_check(item->content->str, &error);

	fuzz_check_outcome(is_balanced, error);
	g_assert_true(again && g_string_equal(again->content, item->content));
	g_assert_cmpstr(again->title, ==, item->title);
	g_assert_cmpstr(again->status, ==, item->status);
	g_assert_cmpstr(again->alt, ==, item->alt);
	g_assert_true(item_is_alike(item, again));
}

static bool list_type(void *site, const SiteType *type, GError **error)
{
	SiteListing listing = { type, "a b", .page = 1, .size = 10, .with_content = true };
	g_autoptr(GPtrArray) entries = content_new_list();
	int total = 0;

	if (!content_list(site, &listing, entries, &total, error))
		return false;
	g_assert_cmpint(total, >=, 0);
	for (guint i = 0; i < entries->len; i++)
		check_item(((SiteEntry *)entries->pdata[i])->item);
	return true;
}

static void check_lists(void)
{
	g_autoptr(Site) site = open_site();
	g_autoptr(GError) error = NULL;
	bool is_listed = types_visit_allowed(site, list_type, site, &error);

	fuzz_check_outcome(is_listed, error);
}

static SiteItem *make_item(const char *content)
{
	SiteItem *item = item_new("Hours", "draft", NULL, NULL);

	g_string_assign(item->content, content);
	return item;
}

/* A write succeeds only with an item that has an id, and is silent only if that is as it was sent.
 */
static void check_write(const char *id)
{
	g_auto(Swap) swap = { .from = id ? make_item("nine") : NULL, .to = make_item("ten") };
	g_autoptr(GError) error = NULL;
	bool is_made;

	open_place(&swap.place, "page", id);
	is_made = swap_make(&swap, &error);
	fuzz_check_outcome(is_made, error);
	if (!is_made)
		return;
	g_assert_true(swap.stored && site_place_is_address(swap.place.address));
	g_assert_true(!site_place_is_new(&swap.place));
	g_assert_true(swap.warning || item_equal(swap.to, swap.stored));
	check_item(swap.stored);
}

static void check_loss(void)
{
	g_auto(SitePlace) place = { 0 };
	g_autoptr(SiteItem) from = make_item("nine"), to = make_item("ten");
	g_autoptr(GError) error = NULL;
	bool is_safe;

	open_place(&place, "post", "13");
	is_safe = loss_check(&place, from, to, &error);
	fuzz_check_outcome(is_safe, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	start = size ? (const char *)data : "";
	end = start + size;
	check_lists();
	check_write("13");
	check_write(NULL);
	check_loss();
	return 0;
}
