/*
 * The command's own /proc lists exactly its processes. RLIMIT_AS and RLIMIT_FSIZE are of no use
 * here: runtimes reserve terabytes of addresses, or of a file in memory, that they never touch.
 */
#include "sandbox/meter.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>

#include "base/fd.h"
#include "base/processor.h"
#include "sandbox/system/cgroup.h"
#include "sandbox/system/proc.h"
#include "store/storage.h"

#define THREADS_PER_PROCESS 4

/* What an empty file in memory costs the kernel. */
#define INODE_BYTES 1024

/* After a measurement, this many times its duration passes before the next. */
#define REST_FACTOR 20

typedef struct {
	int fd;
	dev_t device;
	bool own;	 /* in memory, and the command's alone */
	bool is_counted; /* the kernel counts the pages that a process writes to it */
	gint64 before;	 /* bytes in use at the start */
} Volume;

struct Meter {
	const SandboxConfig *limits;
	gint64 memory_bytes;
	char *proc, *cgroup;
	GArray *volumes;
	gint64 next; /* on the monotonic clock */
	bool was_over;
};

static gint64 machine_bytes(void)
{
	return (gint64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

gint64 meter_tmp_bytes(const SandboxConfig *limits)
{
	return limits->tmp_megabytes ? limits->tmp_megabytes * MEGABYTE : machine_bytes() / 8;
}

static gint64 volume_used(const Volume *volume)
{
	struct statfs status;

	if (fstatfs(volume->fd, &status) < 0)
		return volume->before;
	return (gint64)((status.f_blocks - status.f_bfree) * status.f_frsize +
			(volume->own ? (status.f_files - status.f_ffree) * INODE_BYTES : 0));
}

static void volume_clear(void *volume)
{
	fd_close(&((Volume *)volume)->fd);
}

/* An overlay of ours writes to the state directory, which is a volume anyway for the caches. */
static bool counts_pages(int fd)
{
	struct statfs status = { 0 };

	fstatfs(fd, &status);
	return status.f_type == EXT4_SUPER_MAGIC || status.f_type == XFS_SUPER_MAGIC ||
	       status.f_type == BTRFS_SUPER_MAGIC || status.f_type == OVERLAYFS_SUPER_MAGIC;
}

static void add_volume(Meter *meter, pid_t first, const char *path, bool own)
{
	g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", first, path);
	auto_fd int fd = open(inside, O_PATH | O_CLOEXEC);
	Volume volume = { .own = own };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return;
	for (guint i = 0; i < meter->volumes->len; i++) {
		if (g_array_index(meter->volumes, Volume, i).device == status.st_dev)
			return;
	}
	volume.fd = g_steal_fd(&fd);
	volume.device = status.st_dev;
	volume.is_counted = counts_pages(volume.fd);
	volume.before = own ? 0 : volume_used(&volume);
	g_array_append_val(meter->volumes, volume);
}

/* The command's /proc is read-only, so it cannot take this back. */
static bool offer_to_oom_killer(pid_t first)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d", first);

	return proc_write(folder, "oom_score_adj", "1000");
}

Meter *meter_new(const SandboxConfig *limits, const Mounts *mounts, pid_t first)
{
	rlim_t tasks = (rlim_t)limits->processes * THREADS_PER_PROCESS;
	g_auto(GStrv) in_memory = mounts_list(mounts, MOUNT_SCRATCH);
	g_auto(GStrv) on_disk = mounts_list(mounts, MOUNT_WRITE);
	Meter *meter;

	if (!offer_to_oom_killer(first))
		return NULL;
	/* Raising a limit fails, and leaves the lower one. */
	prlimit(first, RLIMIT_NPROC, &(struct rlimit){ tasks, tasks }, NULL);
	prlimit(first, RLIMIT_CORE, &(struct rlimit){ 0, 0 }, NULL);
	meter = g_new0(Meter, 1);
	meter->limits = limits;
	meter->memory_bytes = limits->memory_megabytes ? limits->memory_megabytes * MEGABYTE
						       : machine_bytes() / 4 * 3;
	meter->proc = g_strdup_printf("/proc/%d/root/proc", first);
	meter->cgroup = cgroup_enter(cgroup_delegated(), first, meter->memory_bytes);
	meter->volumes = g_array_new(FALSE, FALSE, sizeof(Volume));
	g_array_set_clear_func(meter->volumes, volume_clear);
	strv_foreach(path, on_disk)
		add_volume(meter, first, *path, false);
	strv_foreach(path, in_memory)
		add_volume(meter, first, *path, true);
	return meter;
}

void meter_free(Meter *meter)
{
	if (meter->cgroup)
		rmdir(meter->cgroup);
	g_array_unref(meter->volumes);
	g_free(meter->cgroup);
	g_free(meter->proc);
	g_free(meter);
}

/* Of the volumes whose pages are not counted. */
static gint64 growth(const Meter *meter, bool own)
{
	gint64 sum = 0;

	for (guint i = 0; i < meter->volumes->len; i++) {
		const Volume *volume = &g_array_index(meter->volumes, Volume, i);

		if (volume->own == own && !volume->is_counted)
			sum += MAX(volume_used(volume) - volume->before, 0);
	}
	return sum;
}

/* The folders of the processes, parents mostly before their children. */
static GPtrArray *list_processes(const Meter *meter)
{
	g_autoptr(GDir) dir = g_dir_open(meter->proc, 0, NULL);
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		if (g_ascii_isdigit(name[0]))
			g_ptr_array_add(folders, g_build_filename(meter->proc, name, NULL));
	}
	return folders;
}

/*
 * Pages of files are left out, since the kernel can drop them. `exact` divides each shared page
 * among those who have it, for which the kernel has to visit every page.
 */
static gint64 memory_used(const GPtrArray *processes, bool exact)
{
	gint64 kibibytes = 0;

	for (guint i = 0; i < processes->len; i++) {
		const char *folder = processes->pdata[i];
		g_autofree char *shares = exact ? proc_read(folder, "smaps_rollup") : NULL;
		g_autofree char *status = shares ? NULL : proc_read(folder, "status");

		kibibytes += proc_sum(shares, STRINGS("Pss_Anon:", "Pss_Shmem:", "SwapPss:")) +
			     proc_sum(status, STRINGS("RssAnon:", "RssShmem:", "VmSwap:"));
	}
	return kibibytes * 1024;
}

/* It takes two readings in a row: between vfork() and exec() two processes show the same memory. */
static bool has_too_much_memory(Meter *meter, const GPtrArray *processes)
{
	bool was_over = meter->was_over;

	meter->was_over = !meter->cgroup && memory_used(processes, false) > meter->memory_bytes &&
			  memory_used(processes, true) > meter->memory_bytes;
	return was_over && meter->was_over;
}

/*
 * A process's counts include those of the children that it has waited for. Some file systems, such
 * as tmpfs and ZFS, count no pages. There the bytes passed to write() stand in, as far as such a
 * disk has filled: alone, the first would include pipes, and the second other programs' files.
 */
static gint64 written(const Meter *meter, const GPtrArray *processes)
{
	gint64 grown = growth(meter, false), paged = 0, passed = 0;

	for (guint i = 0; i < processes->len; i++) {
		g_autofree char *io = proc_read(processes->pdata[i], "io");

		paged += proc_sum(io, STRINGS("write_bytes:")) -
			 proc_sum(io, STRINGS("cancelled_write_bytes:"));
		passed += proc_sum(io, STRINGS("wchar:"));
	}
	return MAX(paged, MIN(passed, grown));
}

static char *describe(gint64 bytes, const char *what, const char *key)
{
	return g_strdup_printf("more than %" G_GINT64_FORMAT " MB %s (sandbox.%s_megabytes)",
			       bytes / MEGABYTE, what, key);
}

char *meter_check_end(const Meter *meter)
{
	if (growth(meter, true) >= meter_tmp_bytes(meter->limits))
		return describe(meter_tmp_bytes(meter->limits),
				"in /tmp and the other folders in memory", "tmp");
	if (meter->cgroup && cgroup_ran_out(meter->cgroup))
		return describe(meter->memory_bytes, "of memory", "memory");
	return NULL;
}

static char *check_processes(Meter *meter, const GPtrArray *processes)
{
	gint64 write_bytes = meter->limits->write_megabytes * MEGABYTE;

	if (has_too_much_memory(meter, processes))
		return describe(meter->memory_bytes, "of memory", "memory");
	if (written(meter, processes) > write_bytes)
		return describe(write_bytes, "written to the disk", "write");
	return NULL;
}

char *meter_check(Meter *meter)
{
	g_autoptr(GPtrArray) processes = list_processes(meter);
	gint64 began = processor_microseconds();
	char *passed;

	if (processes->len > (guint)meter->limits->processes)
		return g_strdup_printf("more than %d processes (sandbox.processes)",
				       meter->limits->processes);
	passed = meter_check_end(meter);
	if (passed || (g_get_monotonic_time() < meter->next && !meter->was_over))
		return passed;
	passed = check_processes(meter, processes);
	meter->next = g_get_monotonic_time() + REST_FACTOR * (processor_microseconds() - began);
	return passed;
}
