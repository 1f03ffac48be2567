/*
 * The parts behind command.h, in the order in which a run uses them: a survey of the roots and the
 * list of toolchains fill in the mounts; bubblewrap builds them; a guard keeps the command from
 * creating protected names, and a meter keeps it within its limits.
 */
#pragma once

#include <dirent.h>

#include "sandbox/spawn.h"
#include "sandbox/stage.h"

/* The descriptors that a first process starts with. Those from FD_ARGS on are bubblewrap's. */
enum {
	FD_GREETING,
	FD_OUTPUT,
	FD_ERRORS,
	FD_INPUT,
	FD_ARGS,
	FD_FILTER,
	FD_CONTENTS, /* and one more for each further entry of mounts_contents() */
};

/* ---- mounts.c: the file system that a command sees ---- */

/* Of two mounts on one path, the later kind in this list wins. */
typedef enum {
	MOUNT_LINK,    /* a symbolic link to `source` */
	MOUNT_SCRATCH, /* an empty folder in memory */
	MOUNT_WRITE,
	MOUNT_READ,
	MOUNT_HIDDEN, /* an empty, read-only file or folder */
	MOUNT_SHOWN,  /* read-only, and visible even within what is hidden */
} MountKind;

typedef struct Mounts Mounts;

/* The file `empty` stands in for hidden ones. `tmpfs_bytes` is each MOUNT_SCRATCH's size, or 0. */
Mounts *mounts_new(const char *empty, gint64 tmpfs_bytes);
void mounts_free(Mounts *mounts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mounts, mounts_free)

/* In any order. A NULL `source` is the canonical `path` itself. */
void mounts_add(Mounts *mounts, MountKind kind, const char *path, const char *source);

/* A read-only file with this content. A text is MOUNT_SHOWN. */
void mounts_add_file(Mounts *mounts, MountKind kind, const char *path, GBytes *content);
void mounts_add_text(Mounts *mounts, const char *path, const char *text);

/* Once they are printed: the GBytes that bubblewrap reads from its descriptors. */
const GPtrArray *mounts_contents(const Mounts *mounts);

/* Gives the writable mount on `root` another source; with `work`, as an overlay on `root`. */
void mounts_replace(Mounts *mounts, const char *root, const char *source, const char *work);

/* Whether a read-only or hidden mount is right on `path`. */
bool mounts_cover(const Mounts *mounts, const char *path);

/* Once they are printed: whether a command finds something at the canonical `path`. */
bool mounts_show(const Mounts *mounts, const char *path);

/* Whether the canonical `path` lies in a read-only mount. */
bool mounts_read(const Mounts *mounts, const char *path);

/* The paths of all hidden mounts, printed or not. */
GStrv mounts_list_hidden(const Mounts *mounts);

/* Keeps `folder` and those above it from being renamed or removed. */
void mounts_pin(Mounts *mounts, const char *folder);

/* Whether it was. Case is ignored, as some file systems ignore it. */
bool mounts_is_pinned(const Mounts *mounts, const char *folder);

/* Appends bubblewrap's options to `args`. Refuses more mounts than it can take. */
bool mounts_print(Mounts *mounts, GString *args, GError **error);

/* The paths at which mounts of `kind` were printed. */
GStrv mounts_list(const Mounts *mounts, MountKind kind);

/* Whether process `pid` got what was printed: a path may have become a link in the meantime. */
bool mounts_verify(const Mounts *mounts, pid_t pid, GError **error);

/* Appends each of `words` and a NUL. */
void sandbox_append(GString *args, Strings words);

/* ---- substitutes.c ---- */

/* Starts with its first two members. */
typedef struct {
	const Config *config;
	Mounts *mounts;
	GStrv env;    /* variables that point programs to them */
	char *folder; /* NULL until there is one */
	int held;
	guint count;
} Substitutes;

/* A free path for a file or a folder, which lasts until substitutes_clear(). */
char *substitutes_name(Substitutes *substitutes);

/* Gets a link that was found in `folder`, and when it was made. */
typedef void (*MirrorVisit)(void *data, const char *folder, const char *link, gint64 time);

/*
 * Makes `to` a cache that can be added to: `levels` of the folders of `from`, with links to all
 * else in them, unpacked sources included. Takes time for each entry. `visit` may be NULL.
 */
void substitutes_mirror(const char *from, const char *to, int levels, MirrorVisit visit,
			void *data);

void substitutes_set(Substitutes *substitutes, const char *name, const char *value);
void substitutes_clear(Substitutes *substitutes);

/* ---- command.c, stage.c ---- */

/* Its line, or its arguments as one. */
char *sandbox_print_command(const Command *command);

struct Stage {
	const Config *config;
	const Command *command;
	const char *start;
	char *cache;
	int held;   /* the cache, against sweeps */
	Cage *cage; /* with the toolchains as further read roots */
	Mounts *mounts;
	Substitutes substitutes;
	GStrv hidden, tracked;	/* the paths of hidden mounts, and those of them that Git tracks */
	GHashTable *known;	/* as sandbox_survey() returns it */
	GPtrArray *inventories; /* NULL for a command that runs in place */
	gint64 time;
};

/* ---- tools.c: the system, toolchains and the environment ---- */

/* Mounts them, and returns further folders that may be shown once they are surveyed. */
GStrv sandbox_mount_tools(Stage *stage, const Cage *cage);

/* ---- programs.c ---- */

/* Whether it is an executable script or binary. On some disks every file has the mode of one. */
bool sandbox_is_program(const char *path);

/* ---- environment.c ---- */

/* All the variables of a command, caged or not. */
GStrv sandbox_build_environment(const Command *command);

/* Appends the options that set them, and mounts the build cache and the scratch folder. */
void sandbox_set_environment(const Stage *stage, GString *args);

/* ---- recipes.c ---- */

/* The command's words, and the text of the scripts and makefiles that they name. */
char *recipes_read(const Cage *cage, const Command *command, const char *start);

/* The text of a file that the cage lets be read; or NULL. */
char *recipes_read_file(const Cage *cage, const char *folder, const char *name);

/* ---- npm.c, uv.c: their `cache` is canonical ---- */

/* Whether `recipes` install something, or run what is not installed. */
bool npm_needs_cache(const char *recipes, const char *start);
void npm_share_cache(Substitutes *substitutes, const char *cache);

/* A text that names the packages that a command may need; NULL if nothing says that it uses uv. */
char *uv_read_needs(const Cage *cage, const char *recipes, const char *start);
void uv_share_cache(Substitutes *substitutes, const char *cache, const char *needs);

/* ---- git.c ---- */

/* The repository that `folder` belongs to, if `cage` does not reach it; else NULL. */
char *git_find_unseen(const Cage *cage, const char *folder);

/* Has Git take those of the `hidden` paths that it tracks for unchanged, and returns them. */
GStrv git_overlook_hidden(Substitutes *substitutes, const Cage *cage, Strings hidden);

/* ---- obstacle.c ---- */

/* Fills the `obstacle` and `doubts` of a command that has failed, and may add to its notes. */
void sandbox_find_obstacle(const Stage *stage, CommandResult *result);

/* ---- walk.c ---- */

typedef struct {
	int folder; /* a descriptor of the folder that holds it */
	const char *name, *path;
	unsigned char type; /* DT_REG and so on */
	Access outer;	    /* of that folder */
	Access access;	    /* for commands; never more than `outer` */
} SandboxEntry;

/* Returns whether to go into a folder. */
typedef bool (*SandboxVisit)(void *data, const SandboxEntry *entry);

/* Visits all beneath `top`, which has `access`, except other roots. Follows no links. */
void sandbox_walk(const Cage *cage, const char *top, Access access, SandboxVisit visit, void *data);

/* The same for the folder `files`, as if it lay at the writable root `top`. */
void sandbox_walk_as(const Cage *cage, const char *files, const char *top, SandboxVisit visit,
		     void *data);

/* Whether Git takes the entry's folder for a repository, whatever its name, because of it. */
bool sandbox_is_git_head(const SandboxEntry *entry);

/* The `access` that a walk would find for an entry in a writable folder. It need not exist. */
Access sandbox_judge(const Cage *cage, const SandboxEntry *entry);

/* DT_REG and so on, also where the file system's listing leaves it open. */
unsigned char sandbox_type_of(int folder, const struct dirent *found);

/* ---- survey.c ---- */

/* What a survey knows of a path: one of these, and for a link its target after it. */
#define KNOWN_MOUNTED "="
#define KNOWN_ABSENT "-"
#define KNOWN_LINK ">"

/*
 * Mounts the roots, less what is protected. Returns a table of paths and KNOWN_ texts. Adds an
 * Inventory of each writable root to `inventories`, which may be NULL.
 */
GHashTable *sandbox_survey(Mounts *mounts, const Config *config, const Cage *cage,
			   GPtrArray *inventories);

/* ---- quarantine.c: only for systems where guard_is_available() is false ---- */

/* One command's debt of a search. A note in the state directory makes it outlive the gateway. */
typedef struct Watch Watch;

/* Keeps a reference to `known`, and changes it. */
Watch *watch_begin(const Config *config, const Cage *cage, GHashTable *known, GError **error);

/* Notes that the command still runs. */
void watch_renew(const Watch *watch);

/* Quarantines what the command created, adds a line for each to `report`, and frees `watch`. */
void watch_end(Watch *watch, GStrv *report);

/* The same for the commands of gateways that died. Logs the lines. */
void watch_settle_orphans(const Config *config);

/* ---- advice.c ---- */

/* Sets an error with the fix for what bubblewrap said when it gave up. Returns false. */
bool sandbox_explain(const char *complaint, GError **error);

/* ---- output.c ---- */

/* One pipe from a command, and what came through it. */
typedef struct {
	int fd; /* -1 after its end */
	GString *text;
	gint64 limit; /* what comes past this is dropped */
	bool keep_all;
	gint64 received, cut;
} Capture;

/* Reads once. Returns whether anything came. */
bool capture_read(Capture *capture);

/* Takes what is in the pipe, closes it, and marks the text where it was cut. */
void capture_finish(Capture *capture);

/* ---- process.c ---- */

typedef struct {
	const Config *config;
	const Command *command;
	GBytes *args;	      /* bubblewrap's options; this and the next are NULL uncaged */
	const Mounts *mounts; /* as printed into them */

	/* What was surveyed, and the survey's table; only for a caged command in the real tree. */
	const Cage *cage;
	GHashTable *known;

	const char *folder; /* of an uncaged command */
} Launch;

/* The size for a folder in memory; 0 where bubblewrap cannot set one, and watching must do. */
gint64 sandbox_tmpfs_bytes(const SandboxConfig *limits);

/* Runs the command, and fills `result`. As command_run() otherwise. */
bool sandbox_launch(const Launch *launch, CommandResult *result, GError **error);
