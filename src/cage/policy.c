/* The one list of protected paths. Case is ignored, as some file systems ignore it. */
#include "base/spelling.h"
#include "cage/inside.h"

/* clang-format off */

/* Closed, but for a root beneath one. */
static const char *const system_folders[] = {
	"/etc", "/root", "/var/log", "/boot", "/sys", "/dev", "/run/user", "/run/secrets", NULL
};

/* Likewise, within the home folder. */
static const char *const home_secrets[] = {
	".azure", ".cargo/credentials", ".cargo/credentials.toml", ".codex/auth.json",
	".config/chromium", ".config/gcloud", ".config/gh", ".config/google-chrome", ".docker",
	".kube", ".local/share/keyrings", ".local/share/opencode", ".mozilla", ".npmrc",
	".password-store", ".gemini/oauth_creds.json", ".cache/huggingface/token", NULL
};

/* Read-only within the home folder, but for a root beneath one. */
static const char *const home_programs[] = { ".config", ".local", ".cargo/bin", "bin", NULL };

/* Patterns of names are lower case, and may have a star at one end. */
static const char *const secret_names[] = {
	".env", ".env.*", ".env-*", ".env_*", ".env *", "*.env", ".envrc", ".envrc.*", ".dev.vars",
	"*.pem", "*.key", "*.p12", "*.pfx", "*.p8", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
	".ssh", ".gnupg", ".aws", ".netrc", "_netrc", ".pgpass", ".mylogin.cnf", ".pypirc", ".s3cfg",
	".dockercfg", ".git-credentials", ".credentials.json", "credentials.tfrc.json", ".vault-token",
	".kube", ".my.cnf", ".htpasswd", ".terraformrc", "*.tfstate", "credentials.toml",
	".bash_history", ".zsh_history", ".psql_history", ".mysql_history", NULL
};

/* Secret in one folder, whose other files are not. */
static const char *const secret_ends[] = {
	"/.docker/config.json", "/.git/credentials", "/.gem/credentials", NULL
};

/* Composer and others keep log-ins in "auth.json". In these, it has the texts of a log-in page. */
static const char *const translation_folders[] = {
	"locale", "locales", "i18n", "l10n", "lang", "langs", "languages", "translations", "messages",
	NULL
};
static const char *const placed_names[] = { "auth.json", "config.json", "credentials", NULL };

/* People add what they like to the name of an SSH key, but never the ending of a program or page. */
static const char *const key_names[] = { "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", NULL };
static const char *const source_names[] = {
	"*.c", "*.h", "*.cc", "*.cpp", "*.hpp", "*.cs", "*.go", "*.rs", "*.java", "*.kt", "*.swift",
	"*.py", "*.pyi", "*.pyc", "*.rb", "*.php", "*.pl", "*.lua", "*.sh", "*.js", "*.mjs", "*.cjs",
	"*.jsx", "*.ts", "*.tsx", "*.o", "*.class", "*.md", "*.rst", "*.html", NULL
};

/* What editors, patch and people put after the name of a copy, beside numbers, '~' and '#'. */
static const char *const copy_words[] = {
	"bak", "backup", "old", "orig", "save", "copy", "kopie", "alt", "new", "tmp", "rej", "swp",
	"swo", NULL
};

/* What looks like one of those and is meant for all to see, or declares types and no values. */
static const char *const public_names[] = {
	"*.example", "*.sample", "*.template", "*.dist", "*.pub", "example.env", "sample.env",
	"*cert.pem", "*chain.pem", "ca.pem", "*.pub.pem", "public.pem", "*.d.ts", "*.d.mts",
	"*.d.cts", NULL
};

/* What makes a program run code merely because it is there. */
static const char *const protected_names[] = {
	/* Git ("git~1" is its short name on Windows drives) and its hook managers */
	".git", "git~1", ".gitmodules", ".gitconfig", ".githooks", ".husky", ".hg",
	".pre-commit-config.yaml", "lefthook.yml", "lefthook-local.yml", ".lefthook*",
	/* agents */
	".mcp.json", ".claude", ".claude.json", ".codex", ".opencode", "opencode.json",
	"opencode.jsonc", ".cursor", ".gemini", ".qwen", ".windsurf", ".continue", ".roo", ".kiro",
	".pi", ".hermes", ".agents", ".aider.conf.yml", ".crush.json", "crush.json",
	/* editors */
	".vscode", "*.code-workspace", ".idea", ".zed", ".helix", ".devcontainer",
	".devcontainer.json", ".vim", ".vimrc", ".exrc", ".nvimrc", ".nvim.lua", ".lazy.lua",
	".emacs", ".emacs.d", ".dir-locals.el", ".gdbinit", ".lldbinit",
	/* shells */
	".envrc", ".direnv", "mise.toml", ".mise.toml", "mise.local.toml", ".profile", ".bashrc*",
	".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".zshrc", ".zshenv",
	".zprofile", ".zlogin", ".zlogout", ".oh-my-zsh", ".kshrc", ".cshrc", ".tcshrc", ".login",
	".xprofile", ".xinitrc", ".xsession", ".tmux.conf", ".ripgreprc", NULL
};

/* clang-format on */

typedef enum {
	RULE_OUTSIDE,
	RULE_WITHHELD,
	RULE_GATEWAY,
	RULE_SYSTEM,
	RULE_SECRET,
	RULE_READ_ROOT,
	RULE_PROTECTED,
	RULE_FREE,
} Rule;

static const struct {
	Access access;
	const char *reason;
} rules[] = {
	[RULE_OUTSIDE] = { ACCESS_NONE, "leads outside the roots" },
	[RULE_WITHHELD] = { ACCESS_NONE, "is closed: it belongs to a local_only project, open only "
					 "to jobs that start in it; work without it" },
	[RULE_GATEWAY] = { ACCESS_NONE, "is closed: it belongs to the gateway; work without it" },
	[RULE_SYSTEM] = { ACCESS_NONE, "is closed: it is a system or private folder; only a "
				       "project folder beneath it can be a root" },
	[RULE_SECRET] = { ACCESS_NONE, "is closed: it may hold secrets; work without it, or have "
				       "the user list its name in 'files.readable'" },
	[RULE_READ_ROOT] = { ACCESS_READ,
			     "is read-only: it lies in a read root; leave it as it is" },
	[RULE_PROTECTED] = { ACCESS_READ, PROTECTED },
	[RULE_FREE] = { ACCESS_WRITE },
};

enum {
	NAME_SECRET = 1,
	NAME_PUBLIC = 2,
	NAME_PROTECTED = 4,
	NAME_KEY = 8,
	NAME_SOURCE = 16,
	NAME_PLACED = 32, /* its folder says whether it is secret */
};

typedef struct {
	const char *text; /* without the star */
	gsize length;
	bool open; /* it had one */
	guint kind;
} Pattern;

/* A walk asks about every name in a tree, and should try few patterns on each. */
typedef struct {
	GSList *by_first[256], *by_last[256];
} Index;

static void index_add(Index *index, Strings patterns, guint kind)
{
	strv_foreach(text, patterns) {
		bool is_suffix = **text == '*', open = strchr(*text, '*');
		Pattern *pattern = g_new(Pattern, 1);
		GSList **list;

		*pattern = (Pattern){ *text + is_suffix, strlen(*text) - open, open, kind };
		list = is_suffix ? &index->by_last[(guchar)pattern->text[pattern->length - 1]]
				 : &index->by_first[(guchar)pattern->text[0]];
		*list = g_slist_prepend(*list, pattern);
	}
}

static void *build_index(void *unused)
{
	Index *index = g_new0(Index, 1);

	index_add(index, secret_names, NAME_SECRET);
	index_add(index, placed_names, NAME_PLACED);
	index_add(index, key_names, NAME_KEY);
	index_add(index, source_names, NAME_SOURCE);
	index_add(index, public_names, NAME_PUBLIC);
	index_add(index, protected_names, NAME_PROTECTED);
	return index;
}

static guint match_kinds(const GSList *list, const char *name, gsize length, bool at_end)
{
	guint kinds = 0;

	for (; list; list = list->next) {
		const Pattern *pattern = list->data;

		if ((pattern->open ? pattern->length <= length : pattern->length == length) &&
		    g_ascii_strncasecmp(name + (at_end ? length - pattern->length : 0),
					pattern->text, pattern->length) == 0)
			kinds |= pattern->kind;
	}
	return kinds;
}

static guint kinds_of(const char *name, gsize length)
{
	static GOnce once = G_ONCE_INIT;
	const Index *index = g_once(&once, build_index, NULL);
	guchar first = g_ascii_tolower(name[0]), last = g_ascii_tolower(name[length - 1]);

	return match_kinds(index->by_first[first], name, length, false) |
	       match_kinds(index->by_last[last], name, length, true);
}

static char *fold_name(const char *name, gsize length)
{
	g_autofree char *own = g_strndup(name, length);
	char *folded = spelling_convert(own, G_NORMALIZE_NFC);

	for (char *at = folded; *at; at++)
		*at = g_ascii_tolower(*at);
	return folded;
}

static bool listed(GStrv patterns, const char *name, gsize length)
{
	g_autofree char *lower = patterns ? fold_name(name, length) : NULL;

	strv_foreach(pattern, patterns) {
		g_autofree char *wanted = fold_name(*pattern, strlen(*pattern));

		if (g_pattern_match_simple(wanted, lower))
			return true;
	}
	return false;
}

static bool is_secret(guint kinds)
{
	return !(kinds & NAME_PUBLIC) &&
	       (kinds & NAME_SECRET || (kinds & NAME_KEY && !(kinds & NAME_SOURCE)));
}

static bool is_copy_word(const char *word, gsize length)
{
	strv_foreach(known, copy_words) {
		if (**known == g_ascii_tolower(*word) && strlen(*known) == length &&
		    g_ascii_strncasecmp(word, *known, length) == 0)
			return true;
	}
	return length > 0 && strspn(word, G_CSET_DIGITS) >= length;
}

/* The length of a name less the last mark of a copy, as in "x~", "x.bak" or "x (2)"; else 0. */
static gsize drop_copy_mark(const char *name, gsize length)
{
	gsize word = length;

	if (strchr("~#()._- ", name[length - 1]))
		return length - 1;
	while (word > 0 && g_ascii_isalnum(name[word - 1]))
		word--;
	return is_copy_word(name + word, length - word) ? word : 0;
}

/* Vim and Emacs also put a character before the name. */
static bool is_copy_of_secret(const FilesConfig *files, const char *name, gsize length)
{
	while ((length = drop_copy_mark(name, length)) > 1) {
		for (gsize lead = 0; lead <= (*name == '.' || *name == '#'); lead++) {
			if (is_secret(kinds_of(name + lead, length - lead)))
				return !listed(files->readable, name + lead, length - lead);
		}
	}
	return false;
}

static Rule judge_name(const Cage *cage, const char *name, gsize length)
{
	const FilesConfig *files = &cage->config->files;
	guint kinds;

	/* Windows drives drop dots and spaces from the end of a name. */
	while (length > 0 && (name[length - 1] == '.' || name[length - 1] == ' '))
		length--;
	kinds = length > 0 ? kinds_of(name, length) : 0;
	if (length > 0 && (is_secret(kinds) || is_copy_of_secret(files, name, length)) &&
	    !listed(files->readable, name, length))
		return RULE_SECRET;
	if (kinds & NAME_PROTECTED || listed(files->protected, name, length))
		return RULE_PROTECTED;
	return RULE_FREE;
}

/* Whether the folder or the one above it is for translations, as in "locales/de/NAME". */
static bool is_translation(const char *path)
{
	g_auto(GStrv) names = g_strsplit(path, "/", -1);
	guint count = g_strv_length(names);

	return count >= 3 && (strv_has(translation_folders, names[count - 2]) ||
			      strv_has(translation_folders, names[count - 3]));
}

static bool is_secret_by_folder(const Cage *cage, const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	gsize length = strlen(name);
	g_autofree char *lower = NULL;

	if (length == 0 || !(kinds_of(name, length) & NAME_PLACED) ||
	    listed(cage->config->files.readable, name, length))
		return false;
	lower = g_ascii_strdown(path, -1);
	strv_foreach(end, secret_ends) {
		if (g_str_has_suffix(lower, *end))
			return true;
	}
	return g_str_has_suffix(lower, "/auth.json") && !is_translation(lower);
}

/* What follows `folder` in `path`: "" or "/...". NULL when it lies elsewhere. */
static const char *beyond(const char *path, const char *folder)
{
	gsize length = strlen(folder);

	if (strncasecmp(path, folder, length) != 0)
		return NULL;
	return !path[length] || path[length] == '/' ? path + length : NULL;
}

/* Whether `folder` holds `path`, whose root ends at `root_end` and is not beneath that folder. */
static bool encloses(const char *folder, const char *path, const char *root_end)
{
	const char *rest = beyond(path, folder);

	return rest && rest >= root_end;
}

static bool any_encloses(Strings folders, const char *path, const char *root_end)
{
	strv_foreach(folder, folders) {
		if (encloses(*folder, path, root_end))
			return true;
	}
	return false;
}

static Rule judge_place(const Cage *cage, const char *path, const char *root_end)
{
	const char *in_home = beyond(path, cage->home);

	if (any_encloses((Strings)cage->closed, path, path))
		return any_encloses((Strings)cage->config->withheld, path, path) ? RULE_WITHHELD
										 : RULE_GATEWAY;
	if (beyond(path, "/proc") || any_encloses(system_folders, path, root_end) ||
	    encloses(cage->ssh, path, root_end))
		return RULE_SYSTEM;
	if (in_home && *in_home && any_encloses(home_secrets, in_home + 1, root_end))
		return RULE_SYSTEM;
	if (in_home && *in_home && any_encloses(home_programs, in_home + 1, root_end))
		return RULE_PROTECTED;
	return strstr(path, "/.git/") ? RULE_PROTECTED : RULE_FREE;
}

const char *policy_root(const Cage *cage, const char *path, Access *access)
{
	const char *inner = NULL;

	for (Access kind = ACCESS_WRITE; kind >= ACCESS_READ; kind--) {
		strv_foreach(root, kind == ACCESS_WRITE ? cage->roots : cage->read_roots) {
			if (path_is_within(path, *root) &&
			    (!inner || path_is_within(*root, inner))) {
				inner = *root;
				*access = kind;
			}
		}
	}
	return inner;
}

/* Names count from the root's own on: a project may well lie in ".claude/worktrees". */
static Rule judge(const Cage *cage, const char *path)
{
	Access access;
	const char *root = policy_root(cage, path, &access);
	Rule rule;

	if (!root)
		return RULE_OUTSIDE;
	rule = judge_place(cage, path, path + strlen(root));
	if (access == ACCESS_READ)
		rule = MIN(rule, RULE_READ_ROOT);
	for (const char *end = path + (strrchr(root, '/') - root); *end;) {
		const char *name = end + 1;
		Rule own;

		end = strchrnul(name, '/');
		own = judge_name(cage, name, end - name);
		rule = MIN(rule, own);
	}
	return is_secret_by_folder(cage, path) ? MIN(rule, RULE_SECRET) : rule;
}

Access cage_judge(const Cage *cage, const char *path)
{
	return rules[judge(cage, path)].access;
}

bool policy_require(const Cage *cage, const char *path, const char *named, Access wanted,
		    GError **error)
{
	Rule rule = judge(cage, path);
	const char *name = cage_shorten(cage, named);
	g_autofree char *roots = NULL;

	if (rules[rule].access >= wanted)
		return true;
	if (rule != RULE_OUTSIDE)
		return error_set(error, ERR_DENIED, "'%s' %s", name, rules[rule].reason);
	if (!*cage->roots && !*cage->read_roots)
		return error_advise(error, ERR_DENIED, ADD_ROOT, "no folder is granted");
	roots = strv_join((Strings)(*cage->roots ? cage->roots : cage->read_roots), ", ");
	return error_set(error, ERR_DENIED, "'%s' %s; use a %spath within %s", name,
			 rules[rule].reason, cage->start ? "relative path, or a " : "", roots);
}

bool policy_trusts_links(const Cage *cage, const char *path, const struct stat *status)
{
	const char *name = strrchr(path, '/') + 1;
	bool packaged = strstr(path, "/node_modules/") || strstr(path, "/site-packages/") ||
			path_is_within(path, "/nix/store") || path_is_within(path, "/usr");

	return (packaged && status->st_mode & S_IROTH) ||
	       listed(cage->config->files.readable, name, strlen(name));
}

bool policy_guards_name(const Cage *cage, const char *name)
{
	return judge_name(cage, name, strlen(name)) != RULE_FREE;
}

Strings cage_secret_patterns(void)
{
	return secret_names;
}

Strings cage_public_patterns(void)
{
	return public_names;
}
