/* What the owner of a slow server can do about it. */
#pragma once

#include "model/profile.h"

/*
 * Sentences without a final stop, each with one remedy that the server says it does not use yet.
 * NULL for a model that is fast or not measured. `extra` is as in SlaveConfig. Loads no model.
 */
GStrv advice_on_speed(const Target *target, const Profile *profile, const char *extra,
		      GCancellable *cancel);
