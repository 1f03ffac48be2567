#include "web/dom.h"

#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/processor.h"

#define BLOCK_BYTES 65536
#define MAX_BYTES (256 << 20)

/*
 * What gumbo allocates shows how far it has come, and earns it processor time: several times what
 * sound HTML takes, and more for long texts, which it reads a character at a time. A parse that
 * overdraws this credit has gone quadratic.
 */
#define GRACE_NS 200000000
#define NS_PER_BYTE 40
#define NS_PER_TEXT_BYTE 300
#define LONG_TEXT_BYTES 256

/* All of gumbo's memory is ours, so that a parse can be abandoned anywhere, and freed at once. */
struct Dom {
	GPtrArray *blocks;
	char *next;
	gsize left, total;
	GumboOutput *output;

	gint64 credit_ns; /* what this thread's processor clock may reach */
	gint64 deadline;
	GCancellable *cancel;
	GError *error;
	jmp_buf escape;
};

static _Thread_local Dom *parsing;

G_NORETURN static void abandon(Dom *dom, ErrorCode code, const char *problem)
{
	error_set(&dom->error, code, "%s", problem);
	longjmp(dom->escape, 1);
}

/*
 * Distributions build gumbo with its assertions, and a page can trip them. This takes the place of
 * the C library's handler, and differs from it only on a thread that is inside gumbo.
 */
void __assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
	if (parsing)
		abandon(parsing, ERR_INVALID, "its tags are misnested beyond repair");
	fprintf(stderr, "%s:%u: %s: assertion '%s' failed\n", file, line, function, assertion);
	abort();
}

static void check_bounds(Dom *dom)
{
	if (g_cancellable_is_cancelled(dom->cancel))
		abandon(dom, ERR_CANCELLED, "the request was cancelled");
	if (dom->total > MAX_BYTES || g_get_monotonic_time() > dom->deadline)
		abandon(dom, ERR_LIMIT, "its HTML is too large to read");
	if (processor_microseconds() * 1000 > dom->credit_ns)
		abandon(dom, ERR_LIMIT, "its HTML is nested too deeply or too tangled");
}

static void *allocate(void *data, size_t size)
{
	Dom *dom = data;

	size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
	dom->credit_ns += size * (size > LONG_TEXT_BYTES ? NS_PER_TEXT_BYTE : NS_PER_BYTE);
	if (size > dom->left) {
		dom->left = MAX(size, BLOCK_BYTES);
		dom->total += dom->left;
		check_bounds(dom);
		dom->next = g_malloc(dom->left);
		g_ptr_array_add(dom->blocks, dom->next);
	}
	dom->left -= size;
	dom->next += size;
	return dom->next - size;
}

static void release(void *data, void *memory)
{
}

static bool fits_depth(const GumboNode *node, int levels)
{
	if (node->type != GUMBO_NODE_ELEMENT)
		return true;
	if (levels == 0)
		return false;
	for (guint i = 0; dom_nth(node, i); i++) {
		if (!fits_depth(dom_nth(node, i), levels - 1))
			return false;
	}
	return true;
}

static void run_gumbo(Dom *dom, const GString *html)
{
	GumboOptions options = kGumboDefaultOptions;

	options.allocator = allocate;
	options.deallocator = release;
	options.userdata = dom;
	options.max_errors = 0;
	parsing = dom;
	if (setjmp(dom->escape) == 0)
		dom->output = gumbo_parse_with_options(&options, html->str, html->len);
	parsing = NULL;
}

Dom *dom_parse(const GString *html, gint64 deadline, GCancellable *cancel, GError **error)
{
	g_autoptr(Dom) dom = g_new0(Dom, 1);

	dom->blocks = g_ptr_array_new_with_free_func(g_free);
	dom->credit_ns = processor_microseconds() * 1000 + GRACE_NS;
	dom->deadline = deadline;
	dom->cancel = cancel;
	run_gumbo(dom, html);
	if (!dom->error && !fits_depth(dom_root(dom), DOM_MAX_DEPTH))
		error_set(&dom->error, ERR_LIMIT, "its HTML is nested more than %d levels deep",
			  DOM_MAX_DEPTH);
	if (!dom->error)
		return g_steal_pointer(&dom);
	g_propagate_error(error, dom->error);
	return NULL;
}

void dom_free(Dom *dom)
{
	g_ptr_array_unref(dom->blocks);
	g_free(dom);
}

const GumboNode *dom_root(const Dom *dom)
{
	return dom->output->root;
}

const GumboNode *dom_child(const GumboNode *parent, GumboTag tag)
{
	for (guint i = 0; parent && dom_nth(parent, i); i++) {
		const GumboNode *child = dom_nth(parent, i);

		if (child->type == GUMBO_NODE_ELEMENT && child->v.element.tag == tag)
			return child;
	}
	return NULL;
}

const char *dom_attribute(const GumboNode *element, const char *name)
{
	const GumboVector *attributes = &element->v.element.attributes;

	for (guint i = 0; i < attributes->length; i++) {
		const GumboAttribute *attribute = attributes->data[i];

		if (attribute->name[0] == name[0] && g_str_equal(attribute->name, name))
			return attribute->value;
	}
	return NULL;
}
