#include "jobs/worker/spool.h"

#include <fcntl.h>

#include "base/fd.h"
#include "commands/outline.h"

#define RECALLED_BYTES 1000

static char *locate(const Worker *worker)
{
	const Job *job = worker->job;
	g_autofree char *name = g_strdup_printf("%s.%d.part", job->id, job->work.shell.count);

	return storage_place(worker->queue->services->storage, SHARE_DIAGNOSTICS, name);
}

/* Makes the file `text`, of which it has the first `same` bytes. */
static bool store(const Worker *worker, const GString *text, gsize same)
{
	g_autofree char *path = locate(worker);
	gsize size = text->len - same;
	g_auto(Room) room = { 0 };
	auto_fd int fd = -1;

	if (!storage_reserve(worker->queue->services->storage, SHARE_DIAGNOSTICS, (gint64)size,
			     &room, NULL))
		return false;
	room_use(&room, (gint64)size);
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	return fd >= 0 && ftruncate(fd, (off_t)same) == 0 &&
	       pwrite(fd, text->str + same, size, (off_t)same) == (gssize)size;
}

/* All is masked anew each time, since a line of a key is known by the lines before it. */
void spool_update(Spool *spool, const Worker *worker, const GString *output)
{
	gsize end = output->len, same = 0;
	g_autoptr(GString) text = NULL;

	while (end > spool->seen && output->str[end - 1] != '\n' && output->str[end - 1] != '\r')
		end--;
	if (end <= spool->seen)
		return;
	spool->seen = end;
	text = g_string_new_len(output->str, (gssize)end);
	outline_clean(text, worker->job->config->masker);
	spool->stored = spool->stored ?: g_string_new(NULL);
	while (same < spool->stored->len && spool->stored->str[same] == text->str[same])
		same++;
	g_string_truncate(spool->stored, same);
	if (store(worker, text, same))
		g_string_append(spool->stored, text->str + same);
}

void spool_end(Spool *spool, const Worker *worker, bool remove)
{
	g_autoptr(GString) stored = g_steal_pointer(&spool->stored);
	g_autofree char *path = stored && remove ? locate(worker) : NULL;

	if (path)
		unlink(path);
}

GString *spool_take(const Worker *worker)
{
	g_autofree char *path = locate(worker), *text = NULL;
	GString *output = g_string_new(g_file_get_contents(path, &text, NULL, NULL) ? text : "");

	unlink(path);
	outline_clean(output, worker->job->config->masker);
	return output;
}

char *spool_recall(Worker *worker)
{
	Job *job = worker->job;
	g_autoptr(GString) output = NULL;
	g_autofree char *outline = NULL;

	if (job->work.shell.call != job->work.progress.calls + 1)
		return NULL;
	job_warn(job, "a command was interrupted, and not run again");
	output = spool_take(worker);
	outline = outline_shorten(output, RECALLED_BYTES);
	return g_strconcat("interrupted: the command was stopped midway and not run again; look at "
			   "what it did before you repeat it",
			   *outline ? "\n" : "", g_strchomp(outline), NULL);
}
