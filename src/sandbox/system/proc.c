#include "sandbox/system/proc.h"

#include <fcntl.h>

#include "base/fd.h"

char *proc_read(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

bool proc_write(const char *folder, const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, text, strlen(text)) >= 0;
}

const char *proc_field(const char *text, const char *label)
{
	for (const char *at = text; at && (at = strstr(at, label)); at++) {
		if (at == text || at[-1] == '\n')
			return at + strlen(label);
	}
	return NULL;
}

gint64 proc_sum(const char *text, Strings labels)
{
	gint64 sum = 0;

	strv_foreach(label, labels) {
		const char *value = proc_field(text, *label);

		sum += value ? g_ascii_strtoll(value, NULL, 10) : 0;
	}
	return sum;
}
