/*
 * lwlock.pml
 *	  lwlock.c with patches/18/optional/lwlock-contention.patch applied.
 *
 * PROCESSES processes make CALLS calls in all, of their choice, on one lock:
 * LWLockAcquire in either mode, LWLockAcquireOrWait or LWLockWaitForVar.  Since
 * all of them then stop, no later release can make up for a lost wake-up: it
 * leaves a process asleep, which Spin calls an invalid end state.
 *
 * The inlines are named after the functions that they follow.  Each step makes
 * at most one access to the lock word or the variable.  The spin may have any
 * length.  Not modelled: stray semaphore wake-ups, whose handling the patch
 * leaves alone, and memory that is not sequentially consistent.
 *
 * must pass: -DPROCESSES=3 -DCALLS=4
 * must pass: -DPROCESSES=2 -DCALLS=6
 * must fail with "invalid end state": -DPROCESSES=2 -DCALLS=2 -DFLAG_IN_OWN_STEP
 * must fail with "invalid end state": -DPROCESSES=2 -DCALLS=2 -DNO_SECOND_READ
 * must fail with "invalid end state": -DPROCESSES=2 -DCALLS=2 -DSTORE_AFTER_WAKING
 * must fail with "wakeup": -DPROCESSES=3 -DCALLS=4 -DALWAYS_CLEAR_WAITERS
 * must fail with "invalid end state": -DPROCESSES=3 -DCALLS=4 -DREQUEUE_WITHOUT_OK
 * must fail with "var_waiters": -DPROCESSES=3 -DCALLS=4 -DWATCH_WITHOUT_OK
 * must fail with "writers": -DPROCESSES=2 -DCALLS=2 -DIGNORE_READERS
 */

/* The lock word */
#define VAL_SHARED		1
#define VAL_EXCLUSIVE	8
#define LOCK_MASK		15
#define LOCKED			16
#define RELEASE_OK		32
#define HAS_WAITERS		64

/* LWLockMode */
#define EXCLUSIVE		1
#define SHARED			2
#define UNTIL_FREE		3

#define HOLD(mode)		(mode == EXCLUSIVE -> VAL_EXCLUSIVE : VAL_SHARED)
#ifdef IGNORE_READERS
#define CONFLICTS(mode) VAL_EXCLUSIVE
#else
#define CONFLICTS(mode) (mode == EXCLUSIVE -> LOCK_MASK : VAL_EXCLUSIVE)
#endif

#define ME				(1 << _pid)

byte		word = RELEASE_OK;
bit			variable;
byte		queue[PROCESSES];
byte		queued;
byte		wait_mode[PROCESSES];	/* lwWaitMode, while in the queue */
byte		asleep;				/* set of those not LW_WS_NOT_WAITING */

/* Only for checking */
byte		calls;
byte		readers, writers;
byte		var_waiters;		/* set of those that LWLockWaitForVar queued */
byte		want_update;		/* set of those in it with an oldval of 0 */

/* Scratch variables, used only within a d_step */
hidden byte i, kept, waiter, woke_locker, no_more;

/* Sets "ok".  A state that is no longer needed is zeroed, to save memory. */
inline compare_exchange(desired)
{
	d_step {
		ok = (word == state);
		if
		:: ok -> word = desired; state = 0
		:: else -> state = word
		fi
	}
}

inline WaitListLock()
{
	d_step { !(word & LOCKED) -> word = word | LOCKED }
}

inline unlock_and_clear(also)
{
	d_step { assert(word & LOCKED); word = word & ~(LOCKED | also) }
}

/* Move waiters to "wakeup": those of LWLockWakeup, or of LWLockUpdateVar. */
inline collect(lockers_too)
{
	assert(word & LOCKED);
	kept = 0; woke_locker = false; no_more = false;
	for (i : 0 .. queued - 1) {
		waiter = queue[i];
		queue[i] = 0;
		no_more = no_more || (!lockers_too && wait_mode[waiter] != UNTIL_FREE);
		if
		:: no_more || (woke_locker && wait_mode[waiter] == EXCLUSIVE) ->
			queue[kept] = waiter; kept++
		:: else ->
			wakeup = wakeup | (1 << waiter);
			woke_locker = woke_locker || wait_mode[waiter] != UNTIL_FREE;
			no_more = (wait_mode[waiter] == EXCLUSIVE);
			wait_mode[waiter] = 0
		fi
	}
	queued = kept;
	var_waiters = var_waiters & ~wakeup
}

/* Wake them one by one. */
inline awaken()
{
	do
	:: d_step {
			wakeup ->
			asleep = asleep & ~(wakeup & ~(wakeup - 1));
			wakeup = wakeup & (wakeup - 1)
		}
	:: else -> break
	od;
	skip						/* Spin cannot jump to a d_step */
}

inline sleep()
{
	!(asleep & ME)
}

inline Wakeup()
{
	WaitListLock();
	d_step {
		collect(true);
		assert(!wakeup || (word & HAS_WAITERS));
		ok = !woke_locker
	}
	d_step {
		word = (ok -> word | RELEASE_OK : word & ~RELEASE_OK);
		word = word & ~(queued -> LOCKED : LOCKED | HAS_WAITERS)
	}
	awaken()
}

/* Sets "ok". */
inline PrepareToQueue(conflicts, extra)
{
	if
	:: d_step { state = word; ok = false }
	:: state & LOCKED ->
		d_step { !(word & LOCKED) || !(word & conflicts) -> state = word; ok = false }
	:: !(state & LOCKED) ->
#ifdef FLAG_IN_OWN_STEP
		compare_exchange(state | LOCKED | extra);
		word = (ok -> word | HAS_WAITERS : word)
#else
		compare_exchange(state | LOCKED | HAS_WAITERS | extra)
#endif
	fi
}

inline QueueSelf(how, on_variable)
{
	d_step {
		assert((word & LOCKED) && (word & HAS_WAITERS) && !(asleep & ME));
		asleep = asleep | ME;
		wait_mode[_pid] = how;
		var_waiters = var_waiters | (on_variable -> ME : 0);
		i = queued;
		do
		:: how == UNTIL_FREE && i > 0 -> queue[i] = queue[i - 1]; i--
		:: else -> break
		od;
		queue[i] = _pid;
		queued++
	}
	unlock_and_clear(0)
}

/* Sets "mustwait". */
inline AttemptLockOrQueue(how)
{
	state = word;
	do
	:: !(state & CONFLICTS(mode)) ->
		compare_exchange((state + HOLD(mode)) | flags);
		if
		:: ok -> mustwait = false; break
		:: else
		fi
	:: else ->
#ifdef REQUEUE_WITHOUT_OK
		PrepareToQueue(CONFLICTS(mode), 0);
#else
		PrepareToQueue(CONFLICTS(mode), flags);
#endif
		if
		:: ok -> QueueSelf(how, false); mustwait = true; break
		:: else
		fi
	od
}

/* Sets "mustwait". */
inline CheckVarOrQueue()
{
	state = word;
	do
	:: mustwait = (state & VAL_EXCLUSIVE) && variable == oldval;
		if
		:: !mustwait -> state = 0; break
		:: else
		fi;
#ifdef WATCH_WITHOUT_OK
		PrepareToQueue(VAL_EXCLUSIVE, 0);
#else
		PrepareToQueue(VAL_EXCLUSIVE, RELEASE_OK);
#endif
		if
		:: ok ->
#ifndef NO_SECOND_READ
			mustwait = (variable == oldval);
#endif
			if
			:: mustwait -> QueueSelf(UNTIL_FREE, true)
#ifdef ALWAYS_CLEAR_WAITERS
			:: else -> unlock_and_clear(HAS_WAITERS)
#else
			:: else -> unlock_and_clear((queued -> 0 : HAS_WAITERS))
#endif
			fi;
			break
		:: else
		fi
	od
}

inline UpdateVar()
{
#ifndef STORE_AFTER_WAKING
	variable = 1;
#endif
	WaitListLock();
	d_step { collect(false) }
	unlock_and_clear(0);
	awaken();
#ifdef STORE_AFTER_WAKING
	variable = 1
#endif
}

inline Release()
{
	d_step {
		if
		:: mode == EXCLUSIVE -> writers--
		:: else -> readers--
		fi;
		word = word - HOLD(mode);
		ok = (word & (HAS_WAITERS | RELEASE_OK | LOCK_MASK)) == (HAS_WAITERS | RELEASE_OK);

		/* A waiter on the variable is not left to some later release. */
		assert(ok || mode == SHARED || !var_waiters);
		mode = 0
	}
	if
	:: ok -> Wakeup()
	:: else
	fi
}

inline hold_and_release()
{
	d_step {
		if
		:: mode == EXCLUSIVE -> writers++
		:: else -> readers++
		fi;
		assert(writers == 0 || (writers == 1 && readers == 0));
		flags = 0
	}

	/*
	 * As a WAL inserter may, update the variable and then keep the lock until
	 * those who waited for that have gone on.  Otherwise the release would
	 * make up for a missed update.
	 */
	if
	:: mode == EXCLUSIVE -> UpdateVar(); !want_update
	:: true
	fi;
	if
	:: mode == EXCLUSIVE -> variable = 0	/* LWLockReleaseClearVar */
	:: true
	fi;
	Release()
}

active [PROCESSES] proctype backend()
{
	byte		mode, state, flags, wakeup;
	bit			ok, mustwait, oldval;

	do
	:: d_step { calls < CALLS -> calls++ };
		if
		:: /* LWLockAcquire */
			if
			:: mode = EXCLUSIVE
			:: mode = SHARED
			fi;
			do
			:: AttemptLockOrQueue(mode);
				if
				:: mustwait -> sleep(); flags = RELEASE_OK
				:: else -> break
				fi
			od
		:: /* LWLockAcquireOrWait */
			mode = EXCLUSIVE;
			AttemptLockOrQueue(UNTIL_FREE);
			if
			:: mustwait -> mode = 0; sleep()
			:: else
			fi
		:: /* LWLockWaitForVar */
			if
			:: want_update = want_update | ME
			:: oldval = 1
			fi;
			do
			:: CheckVarOrQueue();
				if
				:: mustwait -> sleep()
				:: else -> break
				fi
			od;
			want_update = want_update & ~ME
		fi;
		if
		:: mode -> hold_and_release()
		:: else
		fi;
		d_step { ok = 0; mustwait = 0; oldval = 0 }
	:: calls == CALLS -> break
	od
}
