#include "base/log.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/lock.h"
#include "base/text.h"

#define LINE_BYTES 2000
#define FILE_BYTES 1000000
#define KEPT_FILES 50
#define DAY_SECONDS 86400

static GMutex lock;
static Masker *log_masker;
static char *log_path, *log_folder; /* NULL until log_keep() */
static bool log_echoes = true;

void log_set_masker(Masker *masker)
{
	LOCK_MUTEX(&lock);

	g_clear_pointer(&log_masker, mask_unref);
	log_masker = mask_ref(masker);
}

void log_keep(const char *state_dir, bool echo)
{
	LOCK_MUTEX(&lock);

	text_take(&log_path, g_build_filename(state_dir, LOG_NAME, NULL));
	text_take(&log_folder, g_build_filename(state_dir, LOG_FOLDER, NULL));
	log_echoes = echo;
}

static int is_log(const struct dirent *entry)
{
	return g_str_has_suffix(entry->d_name, ".log");
}

/* Sweeps are minutes apart, and a flood of lines must not fill the disk in between. */
static void drop_oldest(void)
{
	g_autofree struct dirent **files = NULL;
	int count = scandir(log_folder, &files, is_log, versionsort);

	for (int i = 0; i < count; i++) {
		g_autofree char *path = g_build_filename(log_folder, files[i]->d_name, NULL);

		if (i < count - KEPT_FILES)
			unlink(path);
		free(files[i]);
	}
}

static void rotate(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *name = g_date_time_format(now, "until-%Y%m%d-%H%M%S-%f.log");
	g_autofree char *aside = g_build_filename(log_folder, name, NULL);

	mkdir(log_folder, 0700);
	rename(log_path, aside);
	drop_oldest();
}

/* Lines are few, so the file is opened for each: it may be swept or deleted at any time. */
static void append(const char *stamp, const char *line)
{
	auto_fd int fd = -1;
	struct stat status;

	if (stat(log_path, &status) == 0 && status.st_size > 0 &&
	    (status.st_size >= FILE_BYTES ||
	     status.st_mtime / DAY_SECONDS < time(NULL) / DAY_SECONDS))
		rotate();
	fd = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return;
	dprintf(fd, "%s %s\n", stamp, line);
	/* What a library says before a crash belongs in the newest part. */
	if (!log_echoes)
		dup2(fd, STDERR_FILENO);
}

void log_line(const char *format, ...)
{
	LOCK_MUTEX(&lock);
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
	if (log_path)
		append(stamp, line);
	if (log_echoes)
		fprintf(stderr, "%s %s\n", stamp, line);
}
