/* Locks that release themselves. */
#pragma once

#include <glib.h>

/* Holds the GMutex `owner->lock` until the end of the scope. */
#define LOCK(owner) g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&(owner)->lock)
