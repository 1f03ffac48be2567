#include "transport/hello.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"

#define HELLO_BYTES (8 << 20)

/* clang-format off */
static const Record hello_record = RECORD(Hello,
	FIELD(Hello, config, STRING),
	FIELD(Hello, endpoint, STRING, .required = true),
	FIELD(Hello, directory, STRING),
	FIELD(Hello, env, STRINGS),
	FIELD(Hello, wait_seconds, INT));
/* clang-format on */

#define PASSED_BYTES (PASSED_COUNT * sizeof(int))

/* One byte, with room for the descriptors. */
typedef struct {
	struct msghdr message;
	struct iovec vector;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(PASSED_BYTES)];
	char byte;
} Envelope;

static struct msghdr *envelope_init(Envelope *envelope)
{
	*envelope = (Envelope){
		.message = { .msg_iov = &envelope->vector,
			     .msg_iovlen = 1,
			     .msg_control = envelope->control,
			     .msg_controllen = sizeof(envelope->control) },
		.vector = { &envelope->byte, 1 },
	};
	return &envelope->message;
}

void hello_clear(Hello *hello)
{
	record_clear(&hello_record, hello);
}

bool hello_send(int socket, const Hello *hello, const int *passed)
{
	g_autofree char *line = record_print(&hello_record, hello);
	Envelope envelope;
	struct msghdr *message = envelope_init(&envelope);
	struct cmsghdr *rights = (struct cmsghdr *)envelope.control;

	if (passed) {
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		rights->cmsg_len = CMSG_LEN(PASSED_BYTES);
		memcpy(CMSG_DATA(rights), passed, PASSED_BYTES);
	} else {
		message->msg_controllen = 0;
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, message, 0)) == 1 && lines_write(socket, line);
}

const char *hello_read_line(int socket, Lines *lines)
{
	const char *line;
	LineStatus status;
	gsize length;

	while ((status = lines_take(lines, HELLO_BYTES, &line, &length)) == LINE_NONE &&
	       !lines->ended)
		lines_read(lines, socket);
	return status == LINE_TAKEN ? line : NULL;
}

bool hello_receive(int socket, Hello *hello, int passed[PASSED_COUNT], GError **error)
{
	Envelope envelope;
	struct msghdr *message = envelope_init(&envelope);
	g_auto(Lines) lines = { 0 };
	const struct cmsghdr *rights;
	const char *line;

	if (TEMP_FAILURE_RETRY(recvmsg(socket, message, MSG_CMSG_CLOEXEC)) != 1)
		return error_set(error, ERR_UNAVAILABLE, "no greeting came");
	rights = CMSG_FIRSTHDR(message);
	if (rights && rights->cmsg_type == SCM_RIGHTS)
		memcpy(passed, CMSG_DATA(rights),
		       MIN(rights->cmsg_len - CMSG_LEN(0), PASSED_BYTES));
	if (message->msg_flags & MSG_CTRUNC)
		return error_set(error, ERR_LIMIT,
				 "the gateway has no descriptors left; close other clients");
	lines_init(&lines, NULL);
	line = hello_read_line(socket, &lines);
	return line ? record_parse(&hello_record, line, hello, error)
		    : error_set(error, ERR_UNAVAILABLE, "no greeting came");
}
