/* What saving an item would destroy beside the change that is meant. */
#pragma once

#include "sites/item.h"
#include "sites/place.h"

/*
 * Fails if making the item `to` would lose something that an undo could not put back. Changes
 * nothing on the site.
 */
bool loss_check(const SitePlace *place, const SiteItem *from, const SiteItem *to, GError **error);
