/* Namespaces do nearly all the confining. This closes the few gaps that they leave open. */
#include <errno.h>
#include <linux/audit.h>
#include <linux/falloc.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "sandbox/sandbox.h"

#if defined(__x86_64__)
#define NATIVE AUDIT_ARCH_X86_64
#elif defined(__aarch64__) && G_BYTE_ORDER == G_LITTLE_ENDIAN
#define NATIVE AUDIT_ARCH_AARCH64
#elif defined(__riscv) && __riscv_xlen == 64
#define NATIVE AUDIT_ARCH_RISCV64
#else
#error "the sandbox's system call filter knows x86-64, arm64 and riscv64"
#endif

#define X32_CALLS 0x40000000

/* A call fails with `error` when the masked low half of its argument equals `value`. */
typedef struct {
	int call, error;
	int argument;
	guint32 mask, value;
	bool networked; /* only for commands that share the host's network */
} Rule;

static const Rule rules[] = {
	/* In a user namespace of its own, a command could rename what our mounts hold in place. */
	{ SYS_unshare, EPERM, .mask = CLONE_NEWUSER, .value = CLONE_NEWUSER },
	{ SYS_clone, EPERM, .mask = CLONE_NEWUSER, .value = CLONE_NEWUSER },
	/* No filter can read these calls' arguments; libraries fall back on the older calls. */
	{ SYS_clone3, ENOSYS },
	{ SYS_io_uring_setup, ENOSYS },
	/* The session's keyring is inherited. */
	{ SYS_keyctl, ENOSYS },
	{ SYS_add_key, ENOSYS },
	{ SYS_request_key, ENOSYS },
	/* It fills a disk at once and uncounted. posix_fallocate() falls back on writing. */
	{ SYS_fallocate, EOPNOTSUPP, .argument = 1, .mask = FALLOC_FL_PUNCH_HOLE, .value = 0 },
	/* Sockets to a virtual machine's host know no namespaces. */
	{ SYS_socket, EAFNOSUPPORT, .mask = ~0U, .value = AF_VSOCK },
	/* The host's network includes its abstract Unix sockets, such as those of the queue's
	   locktop. */
	{ SYS_socket, EACCES, .mask = ~0U, .value = AF_UNIX, .networked = true },
	/* SOCK_DGRAM and SOCK_RAW: such a pair can still send to any address. */
	{ SYS_socketpair, EACCES, .argument = 1, .mask = 0xe, .value = SOCK_DGRAM,
	  .networked = true },
};

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define FAIL(number) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (number))

GBytes *sandbox_filter(bool network)
{
	/* The calls of other architectures have other numbers, and would pass the rules. */
	const struct sock_filter first[] = {
		LOAD(offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE, 0, 2),
		LOAD(offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, X32_CALLS, 0, 1),
		FAIL(ENOSYS),
	};
	const struct sock_filter last = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	GByteArray *program = g_byte_array_new();

	g_byte_array_append(program, (const guint8 *)first, sizeof first);
	for (const Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
		const struct sock_filter test[] = {
			LOAD(offsetof(struct seccomp_data, nr)),
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->call, 0, 4),
			LOAD(offsetof(struct seccomp_data, args) +
			     rule->argument * sizeof(guint64)),
			BPF_STMT(BPF_ALU | BPF_AND | BPF_K, rule->mask),
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->value, 0, 1),
			FAIL(rule->error),
		};

		if (network || !rule->networked)
			g_byte_array_append(program, (const guint8 *)test, sizeof test);
	}
	g_byte_array_append(program, (const guint8 *)&last, sizeof last);
	return g_byte_array_free_to_bytes(program);
}
