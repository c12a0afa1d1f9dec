#pragma once

typedef struct LWLock {
    uint16 tranche;
} LWLock;

extern LWLock WALWriteLock[1];

void LWLockRelease(LWLock* lock);
