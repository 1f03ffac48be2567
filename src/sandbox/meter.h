/* Measures what a caged command takes of the machine: processes, memory, /tmp and the disk. */
#pragma once

#include "sandbox/mounts/mounts.h"

typedef struct Meter Meter;

/*
 * For a sandbox that stands and has run nothing yet; `first` is its process 1. Also sets the limits
 * that the kernel keeps. Returns NULL with errno set.
 */
Meter *meter_new(const SandboxConfig *limits, const Mounts *mounts, pid_t first);

/* After the last process has ended. */
void meter_free(Meter *meter);

/* Returns a phrase for the limit that the command has passed, or NULL. Call it on every tick. */
char *meter_check(Meter *meter);

/* The same for the limits that the kernel keeps, which may be why the command ended by itself. */
char *meter_check_end(const Meter *meter);

/* `sandbox.tmp_megabytes` on this machine. */
gint64 meter_tmp_bytes(const SandboxConfig *limits);
