/*
 * Where no guard can be had, as under WSL's mirrored networking, nothing keeps a command from
 * creating a protected name. Such names are found afterwards, whoever made them, and moved to the
 * state directory.
 */
#include "sandbox/guard/quarantine.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "base/log.h"
#include "sandbox/mounts/survey.h"
#include "sandbox/mounts/walk.h"

/* The configuration's path and text, the roots, the read roots, and what the survey knew. */
#define NOTE_TYPE "(ayayaayaaya(ayay))"

/* How long a command may have outlived the last renewal of its note. */
#define GRACE_SECONDS 2

#define MAX_REPORT_LINES 50

struct QuarantineWatch {
	Config *config;
	Cage *cage;
	GHashTable *known;
	char *note;
	int lock;     /* the note's descriptor; an unlocked note is an orphan */
	gint64 until; /* what was made after this Unix time is not the command's */
	char *folder; /* in the quarantine */
	GStrv *report;
	guint moved;
};

/* Commands that run at once see each other's doings, so they share what was put right. */
static GMutex mutex;
static GSList *running;

static QuarantineWatch *watch_new(const Config *config, const Cage *cage, GHashTable *known)
{
	QuarantineWatch *watch = g_new(QuarantineWatch, 1);

	*watch = (QuarantineWatch){ config_ref(config), cage_ref(cage), known, .lock = -1,
				    .until = G_MAXINT64 };
	return watch;
}

static void watch_free(QuarantineWatch *watch)
{
	if (watch->note)
		unlink(watch->note);
	fd_close(&watch->lock);
	config_unref(watch->config);
	cage_unref(watch->cage);
	g_hash_table_unref(watch->known);
	g_free(watch->note);
	g_free(watch->folder);
	g_free(watch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QuarantineWatch, watch_free)

static char *locate_notes(const Config *config)
{
	return g_build_filename(config->state_dir, "sandbox", "running", NULL);
}

static GVariant *print_note(const QuarantineWatch *watch)
{
	g_auto(GVariantBuilder) known = G_VARIANT_BUILDER_INIT((const GVariantType *)"a(ayay)");
	GHashTableIter iter;
	void *path, *what;

	g_hash_table_iter_init(&iter, watch->known);
	while (g_hash_table_iter_next(&iter, &path, &what))
		g_variant_builder_add(&known, "(^ay^ay)", path, what);
	return g_variant_ref_sink(g_variant_new("(^ay^ay^aay^aaya(ayay))", watch->config->path,
						watch->config->source, cage_roots(watch->cage),
						cage_read_roots(watch->cage), &known));
}

QuarantineWatch *watch_begin(const Config *config, const Cage *cage, GHashTable *known,
			     GError **error)
{
	LOCK_MUTEX(&mutex);
	g_autoptr(QuarantineWatch) watch = watch_new(config, cage, g_hash_table_ref(known));
	g_autoptr(GVariant) note = print_note(watch);
	g_autofree char *folder = locate_notes(config);
	g_autofree char *name = text_random(12);
	gssize size = g_variant_get_size(note);

	watch->note = g_build_filename(folder, name, NULL);
	g_mkdir_with_parents(folder, 0700);
	watch->lock = open(watch->note, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	errno = watch->lock < 0 ? errno : ENOSPC; /* which a short write does not set */
	if (watch->lock < 0 || flock(watch->lock, LOCK_EX) < 0 ||
	    write(watch->lock, g_variant_get_data(note), size) != size) {
		error_set_errno(error, "nothing ran: cannot write '%s'", watch->note);
		return NULL;
	}
	running = g_slist_prepend(running, watch);
	return g_steal_pointer(&watch);
}

void watch_renew(const QuarantineWatch *watch)
{
	futimens(watch->lock, NULL);
}

/* A survey made while `path` was wrong must not take that for its proper state. */
static void share(const QuarantineWatch *watch, const char *path)
{
	const char *what = g_hash_table_lookup(watch->known, path);

	for (GSList *other = running; other; other = other->next) {
		GHashTable *known = ((QuarantineWatch *)other->data)->known;

		if (what)
			g_hash_table_insert(known, g_strdup(path), g_strdup(what));
		else
			g_hash_table_remove(known, path);
	}
}

static void tell(QuarantineWatch *watch, const char *path, const char *deed, const char *place)
{
	g_autofree char *short_place = path_abbreviate(place);
	g_autofree char *line =
		g_strconcat(cage_shorten(watch->cage, path), " ", deed, short_place, NULL);
	g_autofree char *shown = text_excerpt(line, 1000);

	share(watch, path);
	if (++watch->moved <= MAX_REPORT_LINES)
		strv_add(watch->report, shown);
}

/* A command can take its owner's permissions away, but not the right to give them back. */
static void permit(int folder, const char *name, int wanted)
{
	struct stat status;

	if (faccessat(folder, name, wanted, 0) < 0 &&
	    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
		fchmodat(folder, name, status.st_mode | S_IRWXU, AT_SYMLINK_NOFOLLOW);
}

static bool move(const char *from, const char *to)
{
	g_autofree char *folder = g_path_get_dirname(to);
	Strings across_file_systems = STRINGS("/bin/mv", "-T", "--", from, to);
	int status;

	if (g_mkdir_with_parents(folder, 0700) < 0)
		return false;
	return rename(from, to) == 0 ||
	       (g_spawn_sync(NULL, (GStrv)across_file_systems, (char *[]){ NULL },
			     G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL, NULL, &status, NULL) &&
		status == 0);
}

/* The first step needs no free space, so the name is harmless even when the second fails. */
static void quarantine(QuarantineWatch *watch, const SandboxEntry *entry)
{
	g_autofree char *id = text_random(8);
	g_autofree char *alias = g_strconcat("quarantined-", id, NULL);
	g_autofree char *parent = g_path_get_dirname(entry->path);
	g_autofree char *aside = g_build_filename(parent, alias, NULL);
	g_autofree char *place = NULL;

	if (!watch->folder)
		watch->folder = g_build_filename(watch->config->state_dir, "quarantine", id, NULL);
	place = g_build_filename(watch->folder, cage_shorten(watch->cage, entry->path), NULL);
	permit(entry->folder, ".", W_OK);
	if (entry->type == DT_DIR)
		permit(entry->folder, entry->name, R_OK | W_OK | X_OK);
	if (renameat(entry->folder, entry->name, entry->folder, alias) < 0)
		tell(watch, entry->path,
		     "is protected, and could not be moved away: ", g_strerror(errno));
	else
		tell(watch, entry->path, "is protected, and was moved to ",
		     move(aside, place) ? place : aside);
}

static bool is_too_young(const QuarantineWatch *watch, const SandboxEntry *entry)
{
	struct statx status;

	if (statx(entry->folder, entry->name, AT_SYMLINK_NOFOLLOW, STATX_BTIME | STATX_CTIME,
		  &status) < 0)
		return false;
	return (status.stx_mask & STATX_BTIME ? status.stx_btime : status.stx_ctime).tv_sec >
	       watch->until;
}

static bool is_as_known(const char *path, const char *what)
{
	g_autofree char *target = g_file_read_link(path, NULL);

	return *what == *KNOWN_MOUNTED ||
	       (*what == *KNOWN_LINK && g_strcmp0(target, what + 1) == 0);
}

static bool visit(void *data, const SandboxEntry *entry)
{
	QuarantineWatch *watch = data;
	const char *what = g_hash_table_lookup(watch->known, entry->path);

	if (what ? !is_as_known(entry->path, what) : entry->access != ACCESS_WRITE) {
		if (!is_too_young(watch, entry))
			quarantine(watch, entry);
		return false;
	}
	if (!what && entry->type == DT_DIR)
		permit(entry->folder, entry->name, R_OK | X_OK);
	return !what;
}

static void restore_link(void *path, void *data, void *watch)
{
	g_autofree char *folder = NULL;
	const char *what = data;

	if (*what != *KNOWN_LINK || is_as_known(path, what))
		return;
	folder = g_path_get_dirname(path);
	permit(AT_FDCWD, folder, W_OK);
	if (symlink(what + 1, path) == 0)
		tell(watch, path, "is protected, and links again to ", what + 1);
}

/* Needs the mutex. */
static void settle(QuarantineWatch *watch, GStrv *report)
{
	watch->report = report;
	strv_foreach(root, cage_roots(watch->cage)) {
		if (cage_judge(watch->cage, *root) != ACCESS_WRITE)
			continue;
		permit(AT_FDCWD, *root, R_OK | X_OK);
		sandbox_walk(watch->cage, *root, ACCESS_WRITE, visit, watch);
	}
	g_hash_table_foreach(watch->known, restore_link, watch);
	if (watch->moved > MAX_REPORT_LINES) {
		g_autofree char *more =
			g_strdup_printf("and %u more", watch->moved - MAX_REPORT_LINES);

		strv_add(report, more);
	}
	watch_free(watch);
}

void watch_end(QuarantineWatch *watch, GStrv *report)
{
	LOCK_MUTEX(&mutex);

	running = g_slist_remove(running, watch);
	settle(watch, report);
}

/* The rules are those that the command ran under, whatever the configuration says by now. */
static QuarantineWatch *parse_note(const Config *today, GBytes *bytes)
{
	g_autoptr(GVariant) note = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE(NOTE_TYPE), bytes, FALSE));
	GHashTable *known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree Strings roots = NULL, read_roots = NULL;
	g_autoptr(GVariantIter) entries = NULL;
	g_autoptr(Config) config = NULL;
	g_autoptr(Cage) cage = NULL;
	const char *config_path, *source;
	char *path, *what;

	g_variant_get(note, "(^&ay^&ay^a&ay^a&aya(ayay))", &config_path, &source, &roots,
		      &read_roots, &entries);
	while (g_variant_iter_next(entries, "(^ay^ay)", &path, &what))
		g_hash_table_insert(known, path, what);
	config = config_parse(config_path, source, NULL);
	/* A note that was cut short belongs to a command that never started. */
	cage = cage_new(config ? config : today, g_variant_is_normal_form(note) ? roots : NULL,
			read_roots, NULL);
	return watch_new(today, cage, known);
}

static void settle_orphan(const Config *config, const char *note)
{
	auto_fd int fd = open(note, O_RDONLY | O_CLOEXEC);
	g_autoptr(GMappedFile) file = NULL;
	g_autoptr(GBytes) bytes = NULL;
	g_auto(GStrv) report = NULL;
	struct stat status;
	QuarantineWatch *watch;

	/* An empty note is one that another process is about to lock. */
	if (fd < 0 || fstat(fd, &status) < 0 || status.st_size == 0 ||
	    flock(fd, LOCK_EX | LOCK_NB) < 0 || !g_file_test(note, G_FILE_TEST_EXISTS) ||
	    !(file = g_mapped_file_new_from_fd(fd, FALSE, NULL)))
		return;
	bytes = g_mapped_file_get_bytes(file);
	watch = parse_note(config, bytes);
	watch->note = g_strdup(note);
	watch->until = status.st_mtime + GRACE_SECONDS;
	settle(watch, &report);
	strv_foreach(line, report)
		log_line("after an interrupted command: %s", *line);
}

void watch_settle_orphans(const Config *config)
{
	LOCK_MUTEX(&mutex);
	g_autofree char *folder = locate_notes(config);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *note = g_build_filename(folder, name, NULL);

		settle_orphan(config, note);
	}
}
