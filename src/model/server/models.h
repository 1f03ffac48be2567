/* Which backends a slave type has, what they run, and what is remembered of their models. */
#pragma once

#include "config/schema/schema.h"
#include "model/profile.h"
#include "store/store.h"

/* The slave type, or an error with those in `choices`, which must hold its name. */
const SlaveConfig *models_find_slave(const Config *config, Strings choices, const char *name,
				     GError **error);

/* BackendConfig, borrowed from `config`; never empty. Under local_only, remote ones are listed
 * only where there is no other, so that models_probe() can say why they are refused. */
GPtrArray *models_list_backends(const Config *config, const SlaveConfig *slave);

/* The model that was last used on the server at `url`, or NULL. */
char *models_last_used(Store *store, const char *url);

/* Under local_only, refuses a model that may run elsewhere than on its server. */
bool models_check_site(const Config *config, const Target *target, GError **error);

/* Fills the zeroed `profile` with what is stored of the target, if anything is. */
void models_recall(Store *store, const Target *target, Profile *profile);

/* Fills the zeroed `target` and `profile` for a slave on one backend. */
bool models_probe(Store *store, const Config *config, const SlaveConfig *slave,
		  const BackendConfig *backend, GCancellable *cancel, Target *target,
		  Profile *profile, GError **error);

/* The same for the first of its backends that can serve it; the error is that of the first. */
bool models_probe_any(Store *store, const Config *config, const SlaveConfig *slave,
		      GCancellable *cancel, Target *target, Profile *profile, GError **error);

/* Stores the profile, and that this model was the last one used on its server. */
bool models_remember(Store *store, const Target *target, const Profile *profile, GError **error);
