/* The listener on the Unix socket, through which subcommands join. A thread serves each. */
#pragma once

#include "dispatch/channel.h"
#include "gateway/gateway.h"

typedef struct Local Local;

/* Takes over the listening descriptor. */
Local *local_start(Gateway *gateway, Channels *channels, int listener);

/* When the last client left, or the listener opened, in monotonic time; now while one is there. */
gint64 local_last_used(Local *local);

/* After channels_close(): returns when every connection has ended. */
void local_stop(Local *local);
