/*
 * Scalable waiting on the WAL insertion locks (xloginsertlock.c, and
 * WaitForEarlierInsertions in xlog.c) beside the stock way.
 *
 * Each insertion and each scan picks its way afresh, as a reload would make it.
 * Spin checks that a scan never reports a record as complete that is still
 * being copied, and that every process finishes: a lost wake-up is an invalid
 * end state.  An LWLock is taken as correct, so waiting for one is a guard.  A
 * record is one position long.
 *
 * Left out, and tested in t/commit_insert_locks.pl and t/commit_load.pl: pages
 * and their eviction, progress within a record, the count of locks in use, and
 * holding all the locks.
 *
 * With SCANNER, a process waits for insertions while they go on.
 *
 * Faults that the check must catch:
 *   NO_SECOND_TRY        an inserter sleeps without trying the locks again
 *   STOCK_WAKES_NOBODY   only a scalable inserter looks for sleepers
 *   SWALLOW_WAKEUP       an inserter that needed no wake-up keeps its flag set
 *   PUBLISH_LATE         a record's start is published after the reservation
 */
#ifndef INSERTERS
#define INSERTERS 3
#endif
#ifndef LOCKS
#define LOCKS 2
#endif
#ifndef RECORDS
#define RECORDS 3				/* among all the inserters */
#endif
#define NONE 255
#define BIT(n) (1 << (n))

byte begun, reserved;
byte copied;					/* a bit for each record */

bool held[LOCKS];
byte pending_from[LOCKS] = NONE;
bool wake_pending[LOCKS];

byte listed;					/* a set, whose first may be any member */
byte woken_by[INSERTERS] = NONE;
byte semaphore[INSERTERS];

inline try_locks()
{
	tried = 0;
	do
	:: atomic { tried == LOCKS; tried = 0; break }
	:: d_step { tried < LOCKS && held[(first + tried) % LOCKS]; tried++ }
	:: atomic {
			tried < LOCKS && !held[(first + tried) % LOCKS];
			mine = (first + tried) % LOCKS;
			held[mine] = true;
			tried = 0;
			break
		}
	od
}

inline wake_one(lock)
{
	atomic {
		if
		:: listed != 0 && !wake_pending[lock] ->
			if
			:: listed & BIT(0) -> other = 0
			:: listed & BIT(1) -> other = 1
			:: listed & BIT(2) -> other = 2
			:: listed & BIT(3) -> other = 3
			fi;
			listed = listed & ~BIT(other);
			woken_by[other] = lock;
			wake_pending[lock] = true
		:: else
		fi
	}
	if
	:: d_step { other != NONE; semaphore[other]++; other = NONE }
	:: else
	fi
}

inline await_release()
{
	d_step {
		semaphore[_pid] > 0;
		semaphore[_pid]--;
		first = woken_by[_pid];
		woken_by[_pid] = NONE;
		wake_pending[first] = false
	}
}

inline acquire_any()
{
	try_locks();
	do
	:: mine != NONE -> break
	:: d_step { mine == NONE; listed = listed | BIT(_pid) }
#ifndef NO_SECOND_TRY
		try_locks();
#endif
		if
		:: mine == NONE -> await_release(); try_locks()
		:: atomic { mine != NONE && woken_by[_pid] == NONE; listed = listed & ~BIT(_pid) }
		:: mine != NONE && woken_by[_pid] != NONE ->
#ifdef SWALLOW_WAKEUP
			d_step { semaphore[_pid] > 0; semaphore[_pid]--; woken_by[_pid] = NONE }
#else
			await_release();
			wake_one(first)
#endif
		fi
	od
}

active [INSERTERS] proctype inserter()
{
	byte mine = NONE, other = NONE;
	byte first, tried, start;
	bool scalable;

	do
	:: d_step { begun < RECORDS; begun++; first = _pid % LOCKS }
		if
		:: scalable = true; acquire_any()
		:: skip; d_step { !held[first]; held[first] = true; mine = first }
		fi;
#ifdef SCANNER
#ifdef PUBLISH_LATE
		atomic { start = reserved; reserved++ }
		pending_from[mine] = start;
#else
		atomic { start = reserved; reserved++; pending_from[mine] = start }
#endif
		d_step { copied = copied | BIT(start); start = 0 }
		pending_from[mine] = NONE;
#endif
		atomic { held[mine] = false; first = 0 }
#ifdef STOCK_WAKES_NOBODY
		if
		:: scalable -> wake_one(mine)
		:: else
		fi;
#else
		wake_one(mine);
#endif
		d_step { mine = NONE; scalable = false; assert(semaphore[_pid] == 0) }
	:: break
	od
}

#ifdef SCANNER
active proctype scanner()
{
	byte upto, finished, lock, seen;
	bool scalable;

	atomic {
		finished = reserved;
		select (upto : 0 .. finished);
		if
		:: scalable = true
		:: scalable = false
		fi
	}
	do
	:: lock == LOCKS -> break
	:: lock < LOCKS && !scalable -> d_step { !held[lock]; lock++ }
	:: atomic { lock < LOCKS && scalable; seen = pending_from[lock] }
		if
		:: d_step { seen >= upto; finished = (seen < finished -> seen : finished); lock++; seen = 0 }
		/* LWLockWaitForVar */
		:: seen < upto -> d_step { !held[lock] || pending_from[lock] != seen; seen = 0 }
		fi
	od;
	assert(finished >= upto);
	assert((copied & (BIT(finished) - 1)) == BIT(finished) - 1)
}
#endif
