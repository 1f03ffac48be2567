/* The address and URL rules of web_fetch, as pure functions: nothing here opens a socket. */
#include <gio/gio.h>

#include "base/error.h"
#include "web/address.h"
#include "web/url.h"

static void assert_public(const char *addresses, bool expected)
{
	g_auto(GStrv) list = g_strsplit(addresses, " ", -1);

	strv_foreach(text, list) {
		g_autoptr(GSocketAddress) address =
			g_inet_socket_address_new_from_string(*text, 80);
		struct sockaddr_storage native;

		g_assert_true(g_socket_address_to_native(address, &native, sizeof native, NULL));
		if (address_is_public((struct sockaddr *)&native) != expected)
			g_error("%s is misjudged", *text);
	}
}

static void test_ipv4(void)
{
	assert_public("0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 "
		      "127.0.0.1 127.255.255.255 168.63.129.16 169.254.0.0 169.254.255.255 "
		      "172.16.0.0 172.31.255.255 192.0.0.1 192.0.2.1 192.88.99.1 192.168.0.0 "
		      "192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 "
		      "224.0.0.1 239.255.255.255 240.0.0.0 255.255.255.255",
		      false);
	assert_public("1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 "
		      "128.0.0.0 168.63.129.17 169.253.255.255 169.255.0.0 172.15.255.255 "
		      "172.32.0.0 192.0.1.1 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 "
		      "223.255.255.255",
		      true);
}

static void test_ipv6(void)
{
	assert_public(":: ::1 ::11.0.0.1 100::1 fc00::1 fd12:3456::1 fe80::1 febf::1 fec0::1 "
		      "ff02::1 ff0e::1 2001::1 2001:1ff::1 2001:db8::1 3fff::1 1fff::1 4000::1",
		      false);
	assert_public("2000::1 2001:200::1 2001:db9::1 2003::1 2a00::1 3fff:1000::1", true);
}

static void test_ipv4_within_ipv6(void)
{
	assert_public("::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:0.0.0.0 ::ffff:0:10.0.0.1 "
		      "64:ff9b::127.0.0.1 64:ff9b::100.64.0.1 64:ff9b:1::11.0.0.1 2002:7f00:1::1 "
		      "2002:c0a8:101::1 2002:a9fe:1::1",
		      false);
	assert_public("::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1", true);
	g_assert_false(address_is_public(&(struct sockaddr){ .sa_family = AF_UNIX }));
}

static void test_urls_as_typed(void)
{
	static const char *const cases[][2] = {
		{ " HTTP://Example.ORG\r\n", "http://example.org/" },
		{ "example.org/a?b=c#d", "https://example.org/a?b=c#d" },
		{ "example.org:8080/a", "https://example.org:8080/a" },
		{ "https://bücher.example/größe 1?ä=%20",
		  "https://xn--bcher-kva.example/gr%C3%B6%C3%9Fe%201?%C3%A4=%20" },
		{ "http://[2001:DB8::1]:81/", "http://[2001:db8::1]:81/" },
		{ "http://example.org/a\\b\"c", "http://example.org/a%5Cb%22c" },
		{ "http://example.org/@user?to=a@b", "http://example.org/@user?to=a@b" },
	};

	for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GUri) url = url_parse(cases[i][0], NULL);
		g_autofree char *text = g_uri_to_string(url);

		g_assert_cmpstr(text, ==, cases[i][1]);
	}
}

static void test_urls_that_are_refused(void)
{
	strv_foreach(text, STRINGS("", "two words", "file:///notes", "ftp://example.org/",
				   "javascript:go()", "http:///a", "http:example.org", "/a/b",
				   "http://user:word@example.org/", "http://a.example\\@b.example/",
				   "http://a.example%2f.b.example/", "http://a.example%00.b/",
				   "http://a.example\\.b.example/", "http://example.org:99999/",
				   "http://[fe80::1%25eth0]/", "http://a.example／b.example/")) {
		g_autoptr(GError) error = NULL;

		if (url_parse(*text, &error))
			g_error("'%s' was accepted", *text);
		g_assert_error(error, ERR_DOMAIN, ERR_INVALID);
	}
}

static bool is_listed(const char *text, const char *entry)
{
	g_autoptr(GUri) url = url_parse(text, NULL);

	return url_is_listed(url, STRINGS("no host", entry));
}

static void test_allow_list(void)
{
	g_assert_true(is_listed("http://WIKI.lan:8080/", "Wiki.lan"));
	g_assert_true(is_listed("http://wiki.lan/", "wiki.lan:80"));
	g_assert_true(is_listed("https://wiki.lan/", "wiki.lan:443"));
	g_assert_true(is_listed("http://wiki.lan/page", "http://wiki.lan/"));
	g_assert_true(is_listed("http://[::1]:81/", "::1"));
	g_assert_true(is_listed("http://[::1]:81/", "[::1]:81"));

	g_assert_false(is_listed("http://wiki.lan:81/", "wiki.lan:80"));
	g_assert_false(is_listed("http://wiki.lan:81/", "http://wiki.lan/"));
	g_assert_false(is_listed("http://wiki.lan/", "wiki.lan:443"));
	g_assert_false(is_listed("http://wiki.lan.example/", "wiki.lan"));
	g_assert_false(is_listed("http://a.wiki.lan/", "wiki.lan"));
	g_assert_false(is_listed("http://other.lan/wiki.lan#@wiki.lan", "wiki.lan"));
	g_assert_false(is_listed("http://wiki.lan/", "*"));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/address/ipv4", test_ipv4);
	g_test_add_func("/address/ipv6", test_ipv6);
	g_test_add_func("/address/ipv4-within-ipv6", test_ipv4_within_ipv6);
	g_test_add_func("/url/as-typed", test_urls_as_typed);
	g_test_add_func("/url/refused", test_urls_that_are_refused);
	g_test_add_func("/url/allow-list", test_allow_list);
	return g_test_run();
}
