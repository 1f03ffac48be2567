#include "commands/vault.h"

#include "base/error.h"
#include "config/disk/secrets.h"

#define MAX_NAMES 32
#define MAX_SECRETS 500

/* Variables by which programs are found, started or steered. */
static const char *const reserved[] = { "PATH",	 "HOME",   "USER",    "SHELL*",	  "BASH*", "ENV",
					"IFS",	 "LD_*",   "LANG",    "LC_*",	  "TERM",  "PWD",
					"XDG_*", "TMPDIR", "SCRATCH", "REVERT_*", "SSH_*", NULL };

/* The deed to a generated secret is an empty file. Its name fits one maker, and one value. */
static char *locate_deed(const Config *config, const Caller *caller, const char *name,
			 const char *value)
{
	g_autofree char *facts = g_strjoin("\n", caller->user, caller->endpoint,
					   caller->proven ? "proven" : "", name, value, NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);

	return g_build_filename(config->state_dir, "deeds", hash, NULL);
}

static bool may_have(const Config *config, const Caller *caller, const char *name)
{
	const char *value = config_secret(config, name, NULL);
	g_autofree char *deed = value ? locate_deed(config, caller, name, value) : NULL;

	return strv_has((Strings)caller->secrets, name) ||
	       (deed && g_file_test(deed, G_FILE_TEST_EXISTS));
}

static bool check_wanted(const Config *config, const Caller *caller, const char *name,
			 GError **error)
{
	g_autofree char *listed = strv_join((Strings)caller->secrets, ", ");

	if (may_have(config, caller, name))
		return config_secret(config, name, error);
	return error_set(
		error, ERR_DENIED,
		"this connection has no secret '%s'%s%s; generate one with new_secrets, or "
		"have the owner list it under the endpoint's 'secrets'",
		name, *listed ? ", only " : "", listed);
}

/* A name that the configuration waits for is not free either: a model would plant its value. */
static bool check_fresh(const Config *config, const Caller *caller, const char *name,
			GError **error)
{
	if (may_have(config, caller, name))
		return true;
	if (strv_matches(reserved, name) || config_secret(config, name, NULL) ||
	    config_names_secret(config, name))
		return error_set(error, ERR_DENIED,
				 "the name '%s' is taken; choose another for the new secret", name);
	return g_hash_table_size(config->secrets) < MAX_SECRETS ||
	       error_set(error, ERR_LIMIT,
			 "there are %d secrets already; have the owner remove some", MAX_SECRETS);
}

bool vault_check(const Config *config, const Caller *caller, Strings wanted, Strings fresh,
		 GError **error)
{
	if ((wanted ? g_strv_length((GStrv)wanted) : 0) +
		    (fresh ? g_strv_length((GStrv)fresh) : 0) >
	    MAX_NAMES)
		return error_set(error, ERR_LIMIT, "a command takes at most %d secrets; name fewer",
				 MAX_NAMES);
	strv_foreach(name, fresh) {
		if (!secrets_check_name(*name, error) || !check_fresh(config, caller, *name, error))
			return false;
	}
	strv_foreach(name, wanted) {
		if (!strv_has(fresh, *name) && (!secrets_check_name(*name, error) ||
						!check_wanted(config, caller, *name, error)))
			return false;
	}
	return true;
}

/* 64 hex digits, which also pass for Base64 and need no quoting anywhere. */
bool vault_generate(const Config *config, const Caller *caller, const char *name, GError **error)
{
	g_autofree char *noise = text_random(64);
	g_autofree char *value = g_compute_checksum_for_string(G_CHECKSUM_SHA256, noise, -1);
	g_autofree char *deed = locate_deed(config, caller, name, value);
	g_autofree char *deeds = g_path_get_dirname(deed);
	g_autofree char *file = secrets_locate(config->path);

	g_mkdir_with_parents(deeds, 0700);
	return g_file_set_contents_full(
		       deed, "", 0, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
		       0600, error) &&
	       secrets_change(file, name, value, false, error);
}

void vault_export(const Config *config, const Caller *caller, Strings names, GStrv *env)
{
	strv_foreach(name, names) {
		const char *value = config_secret(config, *name, NULL);

		if (value && may_have(config, caller, *name))
			*env = g_environ_setenv(*env, *name, value, TRUE);
	}
}

bool vault_covers(const Config *config, const Caller *caller, const Caller *other)
{
	GHashTableIter iter;
	void *name;

	g_hash_table_iter_init(&iter, config->secrets);
	while (g_hash_table_iter_next(&iter, &name, NULL)) {
		if (may_have(config, other, name) && !may_have(config, caller, name))
			return false;
	}
	return true;
}
