#include "gateway/state.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/log.h"

#define LOCK_NAME "gateway.lock"
#define SOCKET_NAME "gateway.sock"

struct State {
	char *path;
	int folder, lock;
};

static bool make_private(const State *state, GError **error)
{
	struct stat status;

	if (fstat(state->folder, &status) < 0)
		return error_set_errno(error, "cannot inspect '%s'", state->path);
	if (status.st_uid != geteuid() || (status.st_mode & S_ISVTX))
		return error_set(error, ERR_DENIED,
				 "the state directory '%s' is shared or another user's; set "
				 "'state_dir' to a folder of your own",
				 state->path);
	if ((status.st_mode & (S_IRWXG | S_IRWXO)) && fchmod(state->folder, S_IRWXU) < 0)
		return error_set_errno(error, "cannot close '%s' to other users", state->path);
	return true;
}

static bool open_files(State *state, GError **error)
{
	if (g_mkdir_with_parents(state->path, S_IRWXU) == 0)
		state->folder = open(state->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (state->folder < 0)
		return error_set_errno(error, "cannot use '%s' as 'state_dir'", state->path);
	if (!make_private(state, error))
		return false;
	state->lock = openat(state->folder, LOCK_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return state->lock >= 0 ||
	       error_set_errno(error, "cannot open '%s/" LOCK_NAME "'", state->path);
}

State *state_open(const char *folder, GError **error)
{
	g_autoptr(State) state = g_new(State, 1);

	*state = (State){ .path = g_strdup(folder), .folder = -1, .lock = -1 };
	return open_files(state, error) ? g_steal_pointer(&state) : NULL;
}

void state_free(State *state)
{
	fd_close(&state->lock);
	fd_close(&state->folder);
	g_free(state->path);
	g_free(state);
}

/* Each lock is one byte of the file. Unlike flock(), these can be tested without being taken. */
static struct flock byte_of(StateLock lock)
{
	return (struct flock){
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1
	};
}

bool state_lock(State *state, StateLock lock, bool wait)
{
	struct flock byte = byte_of(lock);

	return TEMP_FAILURE_RETRY(fcntl(state->lock, wait ? F_OFD_SETLKW : F_OFD_SETLK, &byte)) ==
	       0;
}

bool state_is_locked(const State *state, StateLock lock)
{
	struct flock byte = byte_of(lock);

	return fcntl(state->lock, F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

/* An address holds only 107 bytes, so it leads through the folder's descriptor. */
static struct sockaddr_un socket_address(const State *state)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" SOCKET_NAME,
		   state->folder);
	return address;
}

int state_listen(const State *state, GError **error)
{
	struct sockaddr_un address = socket_address(state);
	auto_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	unlinkat(state->folder, SOCKET_NAME, 0);
	if (fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		return g_steal_fd(&fd);
	error_set_errno(error, "cannot listen on '%s/" SOCKET_NAME "'", state->path);
	return -1;
}

int state_connect(const State *state)
{
	struct sockaddr_un address = socket_address(state);
	auto_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return g_steal_fd(&fd);
}

int state_open_log(const State *state, GError **error)
{
	int fd = openat(state->folder, LOG_NAME, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		error_set_errno(error, "cannot open '%s/" LOG_NAME "'", state->path);
	return fd;
}
