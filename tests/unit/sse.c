#include "base/sse.h"

#include "base/error.h"

static bool collect(void *data, const char *name, const char *text, gsize length)
{
	g_string_append_printf(data, "[%s|%.*s]", name, (int)length, text);
	return !g_str_equal(text, "stop");
}

static void test_every_cut(void)
{
	const char *stream = "\xef\xbb\xbf"
			     "data: a\n\n: ping\n\nevent: e\r\ndata:b\r\ndata:  c\r\n\r\n"
			     "id: 1\rdata: d\r\rerror: f\n\ndata: last";

	for (gsize cut = 0; cut <= strlen(stream); cut++) {
		g_autoptr(GString) seen = g_string_new(NULL);
		g_autoptr(SseReader) reader = sse_new(100, collect, seen);

		g_assert_true(sse_feed(reader, stream, cut, NULL));
		g_assert_true(sse_feed(reader, stream + cut, strlen(stream) - cut, NULL));
		sse_flush(reader);
		g_assert_cmpstr(seen->str, ==, "[|a][e|b\n c][|d][error|f][|last]");
	}
}

static void test_stops(void)
{
	const char *stream = "data: stop\n\ndata: more\n\n";
	g_autoptr(GString) seen = g_string_new(NULL);
	g_autoptr(SseReader) roomy = sse_new(100, collect, seen), tight = sse_new(8, collect, seen);
	g_autoptr(GError) error = NULL;

	g_assert_false(sse_feed(roomy, stream, strlen(stream), &error));
	g_assert_no_error(error);
	g_assert_false(sse_feed(tight, stream, strlen(stream), &error));
	g_assert_error(error, ERR_DOMAIN, ERR_LIMIT);
	g_assert_cmpstr(seen->str, ==, "[|stop]");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/sse/every-cut", test_every_cut);
	g_test_add_func("/sse/stops", test_stops);
	return g_test_run();
}
