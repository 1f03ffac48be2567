/* Namespaces do nearly all the confining. This closes the few gaps that they leave open. */
#include "sandbox/system/filter.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/btrfs.h>
#include <linux/falloc.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>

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

static const FilterRule rules[] = {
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
	/* The host's network includes its abstract Unix sockets, such as the desktop's. */
	{ SYS_socket, EACCES, .mask = ~0U, .value = AF_UNIX, .networked = true },
	/* SOCK_DGRAM and SOCK_RAW: such a pair can still send to any address. */
	{ SYS_socketpair, EACCES, .argument = 1, .mask = 0xe, .value = SOCK_DGRAM,
	  .networked = true },
};

/* An ioctl's type and number, whatever the size of its argument. */
#define IOCTL(request)                                                                             \
	{ SYS_ioctl, EPERM, .argument = 1, .mask = 0xffff, .value = (request) & 0xffff }
#define BCACHEFS_SUBVOLUME_CREATE _IO(0xbc, 16)

static const FilterRule guarded_rules[] = {
	/* Its flags lie in memory, where no filter can see O_CREAT. */
	{ SYS_openat2, ENOSYS },
	/* Between the gateway's death and its own, a command could answer its calls itself. */
	{ SYS_seccomp, EBUSY, .argument = 1, .mask = SECCOMP_FILTER_FLAG_NEW_LISTENER,
	  .value = SECCOMP_FILTER_FLAG_NEW_LISTENER },
	/* A subvolume or a snapshot is a new folder of any name. */
	IOCTL(BTRFS_IOC_SUBVOL_CREATE),
	IOCTL(BTRFS_IOC_SUBVOL_CREATE_V2),
	IOCTL(BTRFS_IOC_SNAP_CREATE),
	IOCTL(BTRFS_IOC_SNAP_CREATE_V2),
	IOCTL(BCACHEFS_SUBVOLUME_CREATE),
};

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)

void filter_add(GByteArray *program, const FilterRule *rule)
{
	const struct sock_filter test[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->call, 0, 4),
		LOAD(offsetof(struct seccomp_data, args) + rule->argument * sizeof(guint64)),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, rule->mask),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rule->value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K,
			 rule->error ? SECCOMP_RET_ERRNO | rule->error : SECCOMP_RET_USER_NOTIF),
	};

	g_byte_array_append(program, (const guint8 *)test, sizeof test);
}

/* The calls of other architectures have other numbers, and would pass the rules. */
GByteArray *filter_begin(void)
{
	const struct sock_filter first[] = {
		LOAD(offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE, 0, 2),
		LOAD(offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, X32_CALLS, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
	};
	GByteArray *program = g_byte_array_new();

	g_byte_array_append(program, (const guint8 *)first, sizeof first);
	return program;
}

GBytes *filter_end(GByteArray *program)
{
	const struct sock_filter last = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	g_byte_array_append(program, (const guint8 *)&last, sizeof last);
	return g_byte_array_free_to_bytes(program);
}

GBytes *filter_for_command(bool network, bool guarded)
{
	GByteArray *program = filter_begin();

	for (guint i = 0; i < G_N_ELEMENTS(rules); i++) {
		if (network || !rules[i].networked)
			filter_add(program, &rules[i]);
	}
	for (guint i = 0; guarded && i < G_N_ELEMENTS(guarded_rules); i++)
		filter_add(program, &guarded_rules[i]);
	return filter_end(program);
}
