#include "calc/expression/calc.h"

#include "base/processor.h"
#include "base/text.h"
#include "calc/number/real.h"

#define MAX_SECONDS 10
#define MAX_BINARY_EXPONENT MIN(1LL << 40, mpfr_get_emax_max())

Calc *calc_new(GCancellable *cancel)
{
	Calc *calc = g_new0(Calc, 1);

	calc->cancel = cancel;
	calc_allow(calc, MAX_SECONDS * G_TIME_SPAN_SECOND);
	/* MPFR keeps its range and its caches for each thread. */
	mpfr_set_emax(MAX_BINARY_EXPONENT);
	mpfr_set_emin(-MAX_BINARY_EXPONENT);
	return calc;
}

Calc *calc_new_part(const Calc *whole)
{
	Calc *calc = g_new(Calc, 1);

	*calc = (Calc){ .cancel = whole->cancel, .deadline = whole->deadline };
	return calc;
}

void calc_allow(Calc *calc, GTimeSpan time)
{
	calc->deadline.by_clock = g_get_monotonic_time() + time;
	calc->deadline.by_processor = processor_microseconds() + time;
}

void calc_free(Calc *calc)
{
	mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
	g_clear_pointer(&calc->nodes, g_ptr_array_unref);
	g_strfreev(calc->notes);
	g_clear_error(&calc->error);
	g_free(calc);
}

bool calc_fail(Calc *calc, ErrorCode code, const char *format, ...)
{
	va_list args;

	if (calc->error)
		return false;
	va_start(args, format);
	calc->error = g_error_new_valist(ERR_DOMAIN, code, format, args);
	va_end(args);
	return false;
}

/* A local model may keep all cores busy, and that must not decide what can be calculated. */
static bool has_time_left(Calc *calc)
{
	gint64 now = g_get_monotonic_time();

	if (now >= calc->deadline.by_clock)
		calc->deadline.by_clock =
			now + calc->deadline.by_processor - processor_microseconds();
	return now < calc->deadline.by_clock;
}

bool calc_proceed(Calc *calc)
{
	if (calc->error || calc->steps++ % 8)
		return !calc->error;
	if (g_cancellable_is_cancelled(calc->cancel))
		return calc_fail(calc, ERR_CANCELLED, "the calculation was cancelled");
	if (!has_time_left(calc))
		return calc_fail(calc, ERR_LIMIT,
				 "the calculation takes more than %d seconds; split it up",
				 MAX_SECONDS);
	return true;
}

void calc_note(Calc *calc, const char *format, ...)
{
	g_autofree char *note = TEXT_FORMAT_REST(format);

	strv_add(&calc->notes, note);
}

bool calc_finish(Calc *calc, GString *out, GError **error)
{
	if (calc->error) {
		g_propagate_error(error, g_steal_pointer(&calc->error));
		return false;
	}
	strv_foreach(note, calc->notes)
		g_string_append_printf(out, "\nnote: %s", *note);
	return true;
}
