#include "config/disk/logins.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/mask.h"
#include "base/textfile.h"
#include "config/disk/layers.h"
#include "json/record.h"

#define MAX_FILE_BYTES (1 << 20)
#define SUFFIX ".json"

/* clang-format off */
static const Record record = RECORD(Login,
	FIELD(Login, url, STRING, .required = true),
	FIELD(Login, id, STRING, .required = true),
	FIELD(Login, resource, STRING, .required = true),
	FIELD(Login, issuer, STRING, .required = true),
	FIELD(Login, token_endpoint, STRING, .required = true),
	FIELD(Login, revocation_endpoint, STRING, .required = false),
	FIELD(Login, client_id, STRING, .required = true),
	FIELD(Login, client_secret, STRING, .required = false),
	FIELD(Login, auth_method, STRING, .required = true),
	FIELD(Login, scopes, STRINGS, .required = false),
	FIELD(Login, access_token, STRING, .required = true),
	FIELD(Login, refresh_token, STRING, .required = false),
	FIELD(Login, renew_at, TIME, .required = false));
/* clang-format on */

void login_clear(Login *login)
{
	record_clear(&record, login);
}

char *logins_locate(const char *config_path, const char *upstream)
{
	g_autofree char *folder = layers_locate_folder(config_path, LOGINS_FOLDER);

	return g_strconcat(folder, "/", upstream, SUFFIX, NULL);
}

bool logins_read(const char *path, Login *login, GError **error)
{
	g_autofree char *text = NULL;
	g_auto(Login) found = { 0 };
	struct stat status = { 0 };

	if (stat(path, &status) < 0 && errno == ENOENT)
		return error_set(error, ERR_NOT_FOUND, "it is not logged in");
	if (status.st_mode & (S_IRWXG | S_IRWXO))
		return error_set(error, ERR_DENIED, "other users can read %s; run: chmod 600 %s",
				 path, path);
	text = textfile_read(path, MAX_FILE_BYTES, error);
	if (!text)
		return false;
	/* The parser's own message might quote a token. */
	if (!record_parse(&record, textfile_skip_mark(text), &found, NULL))
		return error_set(error, ERR_INVALID,
				 "%s is damaged; log in again with 'geselle login'", path);
	login_clear(login);
	*login = found;
	found = (Login){ 0 };
	return true;
}

int logins_lock(const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
	g_autofree char *file = g_strdup_printf("%s/.%s.lock", folder, name);
	auto_fd int lock = -1;

	g_mkdir_with_parents(folder, 0700);
	lock = open(file, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	if (lock >= 0 && TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0)
		return g_steal_fd(&lock);
	error_set_errno(error, "cannot write to '%s'", folder);
	return -1;
}

bool logins_write(const char *path, const Login *login, GError **error)
{
	g_autofree char *text = record_print(&record, login);

	chmod(path, 0600); /* or a file that was refused for its mode would keep that */
	return textfile_write(path, text, error);
}

static void add_secret(GHashTable *secrets, const char *file, const char *kind, const char *value)
{
	g_autofree char *name = g_path_get_basename(file);

	if (value && mask_can_hide(value))
		g_hash_table_insert(secrets,
				    g_strdup_printf("%.*s.%s", (int)strcspn(name, "."), name, kind),
				    g_strdup(value));
}

void logins_add_secrets(const char *config_path, GHashTable *secrets)
{
	g_auto(GStrv) files = layers_list_folder(config_path, LOGINS_FOLDER);

	strv_foreach(file, files) {
		g_auto(Login) login = { 0 };

		if (!g_str_has_suffix(*file, SUFFIX) || !logins_read(*file, &login, NULL))
			continue;
		add_secret(secrets, *file, "token", login.access_token);
		add_secret(secrets, *file, "refresh", login.refresh_token);
		add_secret(secrets, *file, "client", login.client_secret);
	}
}
