/* For jobs/ alone: the job that does the work of `each` on one file. */
#pragma once

#include "jobs/record/job.h"

#define ITEM_PLACEHOLDER "{file}"

/* The variable in which an item's check finds the file's name. */
#define ITEM_VARIABLE "GESELLE_FILE"

/* The job for an item of `parent`, not yet stored. It has the item's id. */
Job *item_draft(const Job *parent, const Item *item, GError **error);

/* The entries of `list` that do not depend on the file. May be NULL. */
GStrv item_list_fixed(Strings list);
