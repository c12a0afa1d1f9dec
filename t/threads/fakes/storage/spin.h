#pragma once

#include <pthread.h>

typedef pthread_mutex_t slock_t;

#define SpinLockInit(lock) pthread_mutex_init(lock, NULL)
#define SpinLockAcquire pthread_mutex_lock
#define SpinLockRelease pthread_mutex_unlock
