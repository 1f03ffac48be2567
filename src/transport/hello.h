/*
 * How a subcommand opens a connection on the Unix socket. It sends one byte, with or without
 * descriptors, and a Hello as a line. The gateway answers with a line: HELLO_WELCOME, or why not.
 * Without descriptors, MCP then runs on the socket. With them it runs on those, and the socket
 * stays silent until HELLO_GOODBYE, or until it closes because the gateway went away.
 */
#pragma once

#include "dispatch/session.h"
#include "mcp/lines.h"
#include "json/record.h"

#define HELLO_WELCOME "welcome"
#define HELLO_GOODBYE "goodbye"

typedef struct {
	char *config; /* the path of the configuration that it expects; NULL for any */
	char *endpoint, *directory;
	GStrv env;
	int wait_seconds; /* for a call, or WAIT_UNSTATED */
} Hello;

/* The descriptors of `geselle stdio`. The journal is a memory file that outlives gateways. */
enum {
	PASSED_INPUT,
	PASSED_OUTPUT,
	PASSED_JOURNAL,
	PASSED_COUNT,
};

void hello_clear(Hello *hello);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hello, hello_clear)

/* `passed` holds PASSED_COUNT descriptors, or is NULL. Returns false when the gateway is gone. */
bool hello_send(int socket, const Hello *hello, const int *passed);

/* Fills the zeroed `hello`, and `passed` if descriptors came, which even a failure leaves open. */
bool hello_receive(int socket, Hello *hello, int passed[PASSED_COUNT], GError **error);

/* Waits for a line on the socket, through `lines`. NULL when the other side has gone. */
const char *hello_read_line(int socket, Lines *lines);
