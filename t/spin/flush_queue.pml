/*
 * The flush queue (xlogflushqueue.c) beside the stock protocol (XLogFlush).
 *
 * Each request picks its protocol afresh, as a reload at any moment would make
 * it, and each leader picks any plan.  Spin checks that no request returns
 * before its record is flushed, and that every process finishes: a lost wake-up
 * is an invalid end state.  Memory is sequentially consistent here; the barriers
 * are argued in the C file.
 *
 * A compare-and-swap loop is one atomic step.  The lists are sets, and any
 * member may be the oldest.
 *
 * Faults that the check must catch:
 *   LOSE_LATE_FOLLOWER   a leader leaves without noticing a late follower
 *   KEEPER_DESERTS       a keeper whose own record is flushed just returns
 *   RELEASE_ALL          a leader releases followers that it did not flush, and
 *                        they trust it
 */
#ifndef PROCESSES
#define PROCESSES 3
#endif
#ifndef REQUESTS
#define REQUESTS 4				/* among all the processes */
#endif
#define NOBODY 255
#define BIT(p) (1 << (p))

byte inserted, flushed;
byte record[PROCESSES];
byte semaphore[PROCESSES];

bool write_locked;
byte write_waiters;

/* The state word, without the count and the hurry flag, which only decide when. */
bool led;
byte keeper = NOBODY;
byte listed;

byte carried;
byte asleep;
byte leaders;					/* for an assertion only */

hidden byte i;

inline await_semaphore()
{
	d_step { semaphore[_pid] > 0; semaphore[_pid]-- }
}

inline pick_from(set, p)
{
	if
	:: set & BIT(0) -> p = 0
	:: set & BIT(1) -> p = 1
	:: set & BIT(2) -> p = 2
	:: set & BIT(3) -> p = 3
	fi;
	set = set & ~BIT(p)
}

/* The loop that both protocols end in: LWLockAcquireOrWait and XLogWrite. */
inline flush_own_record()
{
	do
	:: record[_pid] <= flushed -> break
	:: atomic {
			record[_pid] > flushed;
			/* Later records may or may not be completely inserted. */
			if
			:: target = record[_pid]
			:: target = inserted
			fi
		}
		if
		:: d_step { write_locked; write_waiters = write_waiters | BIT(_pid); target = 0 }
			await_semaphore()
		:: d_step { !write_locked; write_locked = true }
			d_step { flushed = (target > flushed -> target : flushed); target = 0 }
			d_step {
				write_locked = false;
				for (i : 0 .. PROCESSES - 1) {
					semaphore[i] = semaphore[i] + ((write_waiters >> i) & 1)
				}
				write_waiters = 0
			}
			break
		fi
	od
}

inline sort_followers(set)
{
	for (i : 0 .. PROCESSES - 1) {
		if
		:: !(set & BIT(i))
#ifdef RELEASE_ALL
		:: else -> released = released | BIT(i)
#else
		:: (set & BIT(i)) && record[i] <= target -> released = released | BIT(i)
		:: else -> carried = carried | BIT(i)
#endif
		fi
	}
	set = 0
}

inline wake(p)
{
	d_step {
		assert(asleep & BIT(p));
		asleep = asleep & ~BIT(p);
		semaphore[p]++;
		p = NOBODY
	}
}

inline leave()
{
	target = flushed;
	d_step { listed = listed | carried; carried = 0; sort_followers(listed) }
	do
#ifndef LOSE_LATE_FOLLOWER
	:: d_step { listed != 0 && carried == 0; sort_followers(listed) }
#endif
	:: atomic {
#ifndef LOSE_LATE_FOLLOWER
			listed == 0 || carried != 0;
#endif
			if
			:: carried != 0 -> pick_from(carried, other)
			:: else
			fi;
			keeper = other;
			led = false;
			leaders--;
			target = 0;
			break
		}
	od;
	if
	:: other != NOBODY -> wake(other)
	:: else
	fi;
	do
	:: atomic { released != 0; pick_from(released, other); wake(other) }
	:: released == 0 -> break
	od
}

inline flush_through_queue()
{
	skip;
enter:
	was_flushed = record[_pid] <= flushed;
	atomic {
		if
#ifdef KEEPER_DESERTS
		:: was_flushed -> goto done
#else
		:: was_flushed && keeper != _pid -> goto done
#endif
		:: else
		fi;
		if
		:: led -> goto follow
		/* The group is complete, or the deadline has passed. */
		:: !led -> led = true; keeper = NOBODY; leaders++; assert(leaders == 1); goto lead
		:: !led && !was_flushed && keeper != NOBODY && keeper != _pid -> goto follow
		:: !led && !was_flushed && (keeper == NOBODY || keeper == _pid) && !gathered ->
			keeper = _pid;
			gathered = true;
			goto enter
		fi;
follow:
		listed = listed | BIT(_pid);
		asleep = asleep | BIT(_pid);
		was_flushed = false
	}
	await_semaphore();
	assert(!(asleep & BIT(_pid)));
#ifdef RELEASE_ALL
	if
	:: keeper != _pid -> goto done
	:: else
	fi;
#endif
	goto enter;

lead:
	flush_own_record();
	leave();
done:
	atomic { gathered = false; was_flushed = false }
}

active [PROCESSES] proctype backend()
{
	byte target, released;
	byte other = NOBODY;
	bool was_flushed, gathered;

	do
	:: d_step { inserted < REQUESTS; inserted++; record[_pid] = inserted }
		if
		:: flush_own_record()
		:: flush_through_queue()
		fi;
		atomic {
			assert(record[_pid] <= flushed);
			assert(semaphore[_pid] == 0 && keeper != _pid);
			record[_pid] = 0
		}
	/* A client may stop at any time, so nobody can count on a later arrival. */
	:: break
	od
}
