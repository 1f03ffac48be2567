/* The usage and storage figures as tables for a person. */
#pragma once

#include "store/storage.h"
#include "usage/usage.h"

/* Each appends to `out`. The first has the tools and the ledger. */
bool report_totals(Usage *usage, const UsageFilter *filter, GString *out, GError **error);
bool report_calls(Usage *usage, const UsageFilter *filter, GString *out, GError **error);
bool report_errors(Usage *usage, const UsageFilter *filter, GString *out, GError **error);
void report_storage(Storage *storage, GString *out);
