/* Locks that release themselves. g_mutex_lock() is for one that ends before its scope does. */
#pragma once

#include <glib.h>

/* Hold a GMutex, or `owner->lock`, until the end of the scope. */
#define LOCK_MUTEX(mutex) g_autoptr(GMutexLocker) locked = g_mutex_locker_new(mutex)
#define LOCK(owner) LOCK_MUTEX(&(owner)->lock)
