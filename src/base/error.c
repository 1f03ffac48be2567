#include "base/error.h"

#include <errno.h>

#include "base/text.h"

typedef struct {
	const char *wording, *advice, *parameter;
	/* Counted from the message's end, since others put words before it: */
	gsize advice_bytes, located_bytes;
} ErrorPrivate;

static void error_private_init(ErrorPrivate *own)
{
}

static void error_private_copy(const ErrorPrivate *from, ErrorPrivate *to)
{
	*to = *from;
}

static void error_private_clear(ErrorPrivate *own)
{
}

G_DEFINE_EXTENDED_ERROR(Error, error)

/* GLib registers the domain on first use, and takes no lock for that. */
__attribute__((constructor)) static void register_domain(void)
{
	error_quark();
}

static bool set_wording(GError **error, const char *format)
{
	if (error && (*error)->domain == ERR_DOMAIN)
		error_get_private(*error)->wording = format;
	return false;
}

static ErrorPrivate parts_of(const GError *error)
{
	return error->domain == ERR_DOMAIN ? *error_get_private(error) : (ErrorPrivate){ 0 };
}

const char *error_wording(const GError *error)
{
	return parts_of(error).wording;
}

const char *error_advice(const GError *error)
{
	return parts_of(error).advice;
}

const char *error_parameter(const GError *error)
{
	return parts_of(error).parameter;
}

char *error_problem(const GError *error)
{
	ErrorPrivate parts = parts_of(error);
	gsize length = strlen(error->message), wanted = MIN(parts.located_bytes ?: length, length);

	return g_strndup(error->message + length - wanted,
			 wanted - MIN(parts.advice_bytes, wanted));
}

bool error_set(GError **error, ErrorCode code, const char *format, ...)
{
	va_list args;

	if (!error)
		return false;
	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(ERR_DOMAIN, code, format, args));
	va_end(args);
	return set_wording(error, format);
}

bool error_advise(GError **error, ErrorCode code, Advice advice, const char *format, ...)
{
	g_autofree char *problem = TEXT_FORMAT_REST(format), *message = NULL;
	GError *made;

	message = g_strjoin("; ", problem, advice.text, NULL);
	made = g_error_new_literal(ERR_DOMAIN, code, message);
	*error_get_private(made) =
		(ErrorPrivate){ .wording = format,
				.advice = advice.name,
				.advice_bytes = strlen(message) - strlen(problem) };
	g_propagate_error(error, made);
	return false;
}

bool error_locate(GError **error, const char *parameter)
{
	if (error && (*error)->domain == ERR_DOMAIN) {
		error_get_private(*error)->parameter = parameter;
		error_get_private(*error)->located_bytes = strlen((*error)->message);
	}
	g_prefix_error(error, "in '%s': ", parameter);
	return false;
}

static ErrorCode code_of_errno(int number)
{
	if (number == ENOENT)
		return ERR_NOT_FOUND;
	return number == EACCES || number == EPERM ? ERR_DENIED : ERR_IO;
}

bool error_set_errno(GError **error, const char *format, ...)
{
	int number = errno;
	g_autofree char *what = TEXT_FORMAT_REST(format);

	error_set(error, code_of_errno(number), "%s: %s", what, g_strerror(number));
	return set_wording(error, format);
}

bool error_set_unknown(GError **error, const char *kind, const char *name,
		       const char *const *choices)
{
	const char *near = text_nearest(name, choices);
	g_autofree char *hint = near ? g_strdup_printf("did you mean '%s'? ", near) : g_strdup("");
	g_autofree char *list = strv_join(choices, ", ");
	g_autofree char *shown = text_excerpt(name, 80);

	if (!*list)
		return error_set(error, ERR_NOT_FOUND, "unknown %s '%s'; there are none", kind,
				 shown);
	return error_set(error, ERR_NOT_FOUND, "unknown %s '%s'; %schoose from: %s", kind, shown,
			 hint, list);
}
