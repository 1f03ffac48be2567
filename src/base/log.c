#include "base/log.h"

#include "base/text.h"

#define LINE_BYTES 2000

static GMutex lock;
static Masker *log_masker;

void log_set_masker(Masker *masker)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);

	g_clear_pointer(&log_masker, mask_unref);
	log_masker = mask_ref(masker);
}

void log_line(const char *format, ...)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stamp = g_date_time_format(now, "%F %T");
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	g_string_vprintf(text, format, args);
	va_end(args);
	if (log_masker)
		mask_apply(log_masker, text);
	line = text_excerpt(text->str, LINE_BYTES);
	fprintf(stderr, "%s %s\n", stamp, line);
}
