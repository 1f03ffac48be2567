/* Whether an agent may use a tool of its own. The cage holds whatever the answer is. */
#pragma once

#include "runners/agent/client.h"
#include "runners/agent/hooks.h"

/* By the job's rights, or else by asking its owner, if the job does that. */
bool acp_permit(const RunnerHost *host, const AcpDeed *deed);
