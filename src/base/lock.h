/*
 * Locks that release themselves. One that ends before its function does gets a block of its own.
 * GLib's calls are only for a lock that is tried, or that outlasts the function that takes it.
 */
#pragma once

#include <glib.h>

/* Hold `owner->lock`, or another GMutex, to the end of the scope. One may be inside the other. */
#define LOCK(owner) g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&(owner)->lock)
#define LOCK_MUTEX(mutex) g_autoptr(GMutexLocker) mutex_locked = g_mutex_locker_new(mutex)
