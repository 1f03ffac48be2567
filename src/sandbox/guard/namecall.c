/*
 * A call that is judged and then left to the kernel would read its path a second time, when another
 * thread may have changed the text or a link on the way. So each is made here, on the folder that
 * was judged, and with a last name that is not followed.
 */
#include "sandbox/guard/namecall.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/fd.h"
#include "base/lock.h"
#include "sandbox/system/filter.h"

#define TTY_MAJOR 5

typedef struct Form Form;

typedef struct {
	NameCall *call;
	Names *names;
	const Form *form;
} Task;

/* Which of a call's arguments is what, counted from 1; 0 where it has none. */
struct Form {
	int number;
	int (*perform)(const Task *task);
	int start, path, source_start, source, flags, mode, device;
	int fixed_flags;
};

static int argument(const Task *task, int position, int otherwise)
{
	return position ? (int)task->call->data.args[position - 1] : otherwise;
}

static int flags_of(const Task *task)
{
	return argument(task, task->form->flags, task->form->fixed_flags);
}

static mode_t mode_of(const Task *task)
{
	return (guint16)argument(task, task->form->mode, 0);
}

static int outcome(int returned)
{
	return returned < 0 ? -errno : returned;
}

static int find_path(const Task *task, bool follow, CallerPlace *place)
{
	return caller_find(task->call->thread, argument(task, task->form->start, AT_FDCWD),
			   task->call->path, follow, place);
}

static int find_source(const Task *task, bool follow, CallerPlace *place)
{
	return caller_find(task->call->thread, argument(task, task->form->source_start, AT_FDCWD),
			   task->call->source, follow, place);
}

/* With its slash, which tells the kernel that only a folder will do. */
static char *spell(const CallerPlace *place)
{
	return g_strconcat(place->name, place->slash ? "/" : "", NULL);
}

/* Judges a new name, and takes on the caller's umask. */
static int prepare(const Task *task, const CallerPlace *place, unsigned char type)
{
	int result;

	if (place->file >= 0)
		return -EEXIST;
	if (place->slash && type != DT_DIR)
		return -ENOENT;
	if ((result = names_check_create(task->names, place, type)) < 0 ||
	    (result = caller_umask(task->call->thread)) < 0)
		return result;
	umask(result);
	return 0;
}

static int find_new(const Task *task, unsigned char type, CallerPlace *place)
{
	int result = find_path(task, false, place);

	return result < 0 ? result : prepare(task, place, type);
}

/* /dev/tty would be the gateway's own terminal. */
static int find_terminal(const Task *task, CallerPlace *place)
{
	int number = caller_terminal(task->call->thread);
	g_autofree char *path = g_strdup_printf("/dev/pts/%d", number);

	place_clear(place);
	return number < 0 ? number : caller_find(task->call->thread, AT_FDCWD, path, false, place);
}

/* Never blocks, as on a FIFO that nobody reads yet: all other calls would wait with it. */
static int open_existing(const Task *task, CallerPlace *place, int flags)
{
	const struct statx *status = &place->status;
	g_autofree char *link = NULL;
	int fd;

	if (S_ISDIR(status->stx_mode))
		return -EISDIR;
	if (S_ISCHR(status->stx_mode) && status->stx_rdev_major == TTY_MAJOR &&
	    status->stx_rdev_minor == 0 && (fd = find_terminal(task, place)) < 0)
		return fd;
	link = g_strdup_printf("/proc/self/fd/%d", place->file);
	fd = outcome(open(link, (flags & ~(O_CREAT | O_NOFOLLOW)) | O_NONBLOCK));
	if (flags & O_NONBLOCK)
		return fd;
	if (fd >= 0)
		fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
	return fd == -EAGAIN || (fd == -ENXIO && S_ISFIFO(status->stx_mode)) ? NAMECALL_WAIT : fd;
}

static int open_or_create(const Task *task, int flags)
{
	g_auto(CallerPlace) place = PLACE_INIT;
	int result = find_path(task, !(flags & (O_EXCL | O_NOFOLLOW)), &place);

	if (result < 0)
		return result;
	if (place.slash)
		return -EISDIR;
	if (place.file >= 0 && !(flags & O_EXCL))
		return open_existing(task, &place, flags);
	if ((result = prepare(task, &place, DT_REG)) < 0)
		return result;
	result = outcome(openat(place.folder, place.name, flags | O_EXCL, mode_of(task)));
	/* Someone outside was quicker. */
	return result == -EEXIST && !(flags & O_EXCL) ? NAMECALL_WAIT : result;
}

static int perform_open(const Task *task)
{
	int flags = flags_of(task), fd;

	if (flags & O_PATH)
		return NAMECALL_PROCEED;
	if (flags & O_DIRECTORY)
		return -EINVAL;
	if ((fd = open_or_create(task, flags | O_CLOEXEC | O_NOCTTY)) < 0)
		return fd;
	task->call->fd = fd;
	task->call->close_on_exec = flags & O_CLOEXEC;
	return 0;
}

static int perform_mkdir(const Task *task)
{
	g_auto(CallerPlace) place = PLACE_INIT;
	int result = find_new(task, DT_DIR, &place);

	return result < 0 ? result : outcome(mkdirat(place.folder, place.name, mode_of(task)));
}

static int perform_mknod(const Task *task)
{
	g_auto(CallerPlace) place = PLACE_INIT;
	int result = find_new(task, IFTODT(mode_of(task)), &place);
	guint device = argument(task, task->form->device, 0);

	return result < 0 ? result
			  : outcome(mknodat(place.folder, place.name, mode_of(task), device));
}

static int perform_symlink(const Task *task)
{
	g_auto(CallerPlace) place = PLACE_INIT;
	int result = find_new(task, DT_LNK, &place);

	return result < 0 ? result
			  : outcome(symlinkat(task->call->source, place.folder, place.name));
}

/* Returns a descriptor of what is to get a further name. */
static int open_link_source(const Task *task)
{
	g_auto(CallerPlace) place = PLACE_INIT;
	int result;

	if (flags_of(task) & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
		return -EINVAL;
	if (flags_of(task) & AT_EMPTY_PATH && !*task->call->source)
		return caller_open(task->call->thread,
				   argument(task, task->form->source_start, AT_FDCWD));
	if ((result = find_source(task, flags_of(task) & AT_SYMLINK_FOLLOW, &place)) < 0)
		return result;
	return place.file < 0 ? -ENOENT : g_steal_fd(&place.file);
}

static int perform_link(const Task *task)
{
	g_auto(CallerPlace) place = PLACE_INIT;
	auto_fd int source = open_link_source(task);
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", source);
	struct stat status;
	int result = source < 0 ? source : outcome(fstat(source, &status));

	if (result < 0 || (result = find_new(task, IFTODT(status.st_mode), &place)) < 0)
		return result;
	return outcome(linkat(AT_FDCWD, link, place.folder, place.name, AT_SYMLINK_FOLLOW));
}

static int check_rename(Names *names, const CallerPlace *from, const CallerPlace *to, int flags)
{
	int result;

	if (from->file < 0 || (flags & RENAME_EXCHANGE && to->file < 0))
		return -ENOENT;
	if (flags & RENAME_NOREPLACE && to->file >= 0)
		return -EEXIST;
	if ((result = names_check_remove(names, from)) < 0 ||
	    (result = names_check_remove(names, to)) < 0 ||
	    (result = names_check_arrival(names, from, to)) < 0)
		return result;
	return flags & RENAME_EXCHANGE ? names_check_arrival(names, to, from) : 0;
}

static int perform_rename(const Task *task)
{
	g_auto(CallerPlace) from = PLACE_INIT, to = PLACE_INIT;
	g_autofree char *old = NULL, *new = NULL;
	int result;

	if ((result = find_source(task, false, &from)) < 0 ||
	    (result = find_path(task, false, &to)) < 0 ||
	    (result = check_rename(task->names, &from, &to, flags_of(task))) < 0)
		return result;
	old = spell(&from);
	new = spell(&to);
	return outcome(renameat2(from.folder, old, to.folder, new, flags_of(task)));
}

static int perform_unlink(const Task *task)
{
	g_auto(CallerPlace) place = PLACE_INIT;
	g_autofree char *name = NULL;
	int result;

	if (flags_of(task))
		return NAMECALL_PROCEED; /* it removes an empty folder, or is invalid */
	if ((result = find_path(task, false, &place)) < 0 ||
	    (result = names_check_remove(task->names, &place)) < 0)
		return result;
	name = spell(&place);
	return outcome(unlinkat(place.folder, name, 0));
}

/*
 * The one call that is left to the kernel after it was judged: a socket remembers the path that it
 * was bound by. What a command can win by changing the path holds no content.
 */
static int perform_bind(const Task *task)
{
	const NameCall *call = task->call;
	g_auto(CallerPlace) place = PLACE_INIT;
	struct sockaddr_un address = { 0 };
	g_autofree char *path = NULL;

	caller_read(call->thread, call->data.args[1], &address,
		    (int)MIN((guint)call->data.args[2], sizeof address));
	path = g_strndup(address.sun_path, sizeof address.sun_path);
	if (address.sun_family == AF_UNIX && *path &&
	    caller_find(call->thread, AT_FDCWD, path, false, &place) == 0 && place.file < 0 &&
	    names_check_create(task->names, &place, DT_SOCK) < 0)
		return -EACCES;
	return NAMECALL_PROCEED;
}

static const Form forms[] = {
	{ SYS_openat, perform_open, .start = 1, .path = 2, .flags = 3, .mode = 4 },
	{ SYS_mkdirat, perform_mkdir, .start = 1, .path = 2, .mode = 3 },
	{ SYS_mknodat, perform_mknod, .start = 1, .path = 2, .mode = 3, .device = 4 },
	{ SYS_symlinkat, perform_symlink, .source = 1, .start = 2, .path = 3 },
	{ SYS_linkat, perform_link, .source_start = 1, .source = 2, .start = 3, .path = 4,
	  .flags = 5 },
	{ SYS_renameat2, perform_rename, .source_start = 1, .source = 2, .start = 3, .path = 4,
	  .flags = 5 },
	{ SYS_unlinkat, perform_unlink, .start = 1, .path = 2, .flags = 3 },
	{ SYS_bind, perform_bind },
#ifdef SYS_renameat
	{ SYS_renameat, perform_rename, .source_start = 1, .source = 2, .start = 3, .path = 4 },
#endif
#ifdef SYS_open
	{ SYS_open, perform_open, .path = 1, .flags = 2, .mode = 3 },
	{ SYS_creat, perform_open, .path = 1, .mode = 2,
	  .fixed_flags = O_WRONLY | O_CREAT | O_TRUNC },
	{ SYS_mkdir, perform_mkdir, .path = 1, .mode = 2 },
	{ SYS_mknod, perform_mknod, .path = 1, .mode = 2, .device = 3 },
	{ SYS_symlink, perform_symlink, .source = 1, .path = 2 },
	{ SYS_link, perform_link, .source = 1, .path = 2 },
	{ SYS_rename, perform_rename, .source = 1, .path = 2 },
	{ SYS_unlink, perform_unlink, .path = 1 },
#endif
};

GBytes *namecall_filter(bool removals)
{
	GByteArray *program = filter_begin();

	for (const Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
		FilterRule rule = { form->number };

		if (form->perform == perform_open && form->flags)
			rule = (FilterRule){ form->number, .argument = form->flags - 1,
					     .mask = O_CREAT, .value = O_CREAT };
		if (form->perform != perform_unlink || removals)
			filter_add(program, &rule);
	}
	return filter_end(program);
}

/* The filter reports no other calls than these. */
static const Form *form_of(const NameCall *call)
{
	const Form *form = forms;

	while (form->number != call->data.nr)
		form++;
	return form;
}

static void copy_path(NameCall *call, int position, char **path)
{
	if (position && call->result == 0)
		call->result = caller_read_path(call->thread, call->data.args[position - 1], path);
}

NameCall *namecall_new(const struct seccomp_notif *notice)
{
	NameCall *call = g_new(NameCall, 1);

	*call = (NameCall){ notice->id, (pid_t)notice->pid, notice->data, .fd = -1 };
	copy_path(call, form_of(call)->path, &call->path);
	copy_path(call, form_of(call)->source, &call->source);
	return call;
}

void namecall_free(NameCall *call)
{
	fd_close(&call->fd);
	g_free(call->path);
	g_free(call->source);
	g_free(call);
}

bool namecall_repeats(const NameCall *call, const NameCall *earlier)
{
	return memcmp(&call->data, &earlier->data, sizeof call->data) == 0 &&
	       g_strcmp0(call->path, earlier->path) == 0 &&
	       g_strcmp0(call->source, earlier->source) == 0;
}

void namecall_perform(NameCall *call, Names *names)
{
	/* Across all commands, or one could move a folder between another's check and its call. */
	static GMutex mutex;
	LOCK_MUTEX(&mutex);
	Task task = { call, names, form_of(call) };

	call->result = task.form->perform(&task);
}
