/*-------------------------------------------------------------------------
 *
 * shared.c
 *	  Creating, reading and resetting shared memory.
 *
 * The locking rules are in shared.h.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "compat.h"
#include "shared.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#ifdef EXEC_BACKEND
#error "clocksweep_batch does not support servers built with EXEC_BACKEND"
#endif

SweepShared *csb_shared = NULL;

void
csb_request_shared(void)
{
	RequestAddinShmemSpace(csb_shared_size());
	RequestNamedLWLockTranche(SHARED_NAME, 1);
}

/*
 * We rely on fork(), so this runs only before there are other processes.
 */
void
csb_create_shared(void)
{
	bool		found;

	/* The result is aligned to a cache line. */
	csb_shared = ShmemInitStruct(SHARED_NAME, csb_shared_size(), &found);
	Assert(!found);

	memset(csb_shared, 0, csb_shared_size());
	pg_atomic_init_u32(&csb_shared->switches, 0);
	pg_atomic_init_u64(&csb_shared->longest_sweep, 0);
	pg_atomic_init_u64(&csb_shared->hand, 0);
	csb_shared->reset_lock = &GetNamedLWLockTranche(SHARED_NAME)->lock;
	csb_shared->stats_reset = GetCurrentTimestamp();

	for (int i = 0; i < csb_num_slots(); i++)
	{
		SweepSlot  *slot = &csb_shared->slots[i];

		for (int c = 0; c < NUM_COUNTERS; c++)
			pg_atomic_init_u64(&slot->counters[c], 0);
		pg_atomic_init_u64(&slot->last_claim, 0);
		pg_atomic_init_u64(&slot->waiting, 0);
	}
}

/*
 * Become the owner of this process's slot.  The caller gives it back by
 * clearing its pid.  Whatever the last owner abandoned is left in place.
 */
SweepSlot *
csb_take_slot(int limit)
{
	SweepSlot  *slot;

	Assert(MyProcNumber >= 0 && MyProcNumber < csb_num_slots());
	slot = &csb_shared->slots[MyProcNumber];
	Assert(slot->pid == 0);

	slot->limit = limit;
	slot->backend_type = MyBackendType;
	pg_atomic_write_u64(&slot->last_claim, 0);
	for (int c = 0; c < NUM_COUNTERS; c++)
		slot->at_attach[c] = pg_atomic_read_u64(&slot->counters[c]);

	pg_write_barrier();			/* pairs with copy_slot() */
	slot->pid = MyProcPid;

	return slot;
}

/*
 * Return the number of allocations that the background writer has not heard
 * of yet.  Any beyond "most" are kept for its next call.
 */
uint32
csb_take_allocations(uint32 most)
{
	uint64		total = 0;
	uint32		result;

	for (int i = 0; i < csb_num_slots(); i++)
		total += pg_atomic_read_u64(&csb_shared->slots[i].counters[COUNT_ALLOCATIONS]);

	/* Only possible if some other library asks for progress too */
	if (total < csb_shared->reported_allocations)
		return 0;

	result = Min(total - csb_shared->reported_allocations, most);
	csb_shared->reported_allocations += result;

	return result;
}

/* Caller must hold reset_lock. */
static void
copy_slot(SweepSlot *slot, SlotSnapshot *copy)
{
	TickRange	waiting;

	copy->pid = slot->pid;
	pg_read_barrier();			/* pairs with csb_take_slot() */

	copy->limit = slot->limit;
	copy->backend_type = slot->backend_type;
	copy->last_claim = pg_atomic_read_u64(&slot->last_claim);
	for (int c = 0; c < NUM_COUNTERS; c++)
	{
		uint64		now = pg_atomic_read_u64(&slot->counters[c]);

		/* Counters only grow, so the later baseline is the larger. */
		copy->by_owner[c] = now - Max(slot->at_attach[c], slot->at_reset[c]);
		copy->by_all[c] = now - slot->at_reset[c];
	}

	waiting = pg_atomic_read_u64(&slot->waiting);
	copy->abandoned = slot->abandoned ? waiting : 0;
	copy->held = waiting - copy->abandoned;

	/* If the owner has left meanwhile, we may have some of its successor. */
	if (slot->pid != copy->pid)
		copy->pid = 0;
}

/*
 * Copy the hand and all slots.  Nothing in here can allocate a buffer, so the
 * copy adds up exactly unless another process does.
 */
SweepSnapshot *
csb_take_snapshot(void)
{
	SweepSnapshot *snapshot = palloc(offsetof(SweepSnapshot, slots) +
									 csb_num_slots() * sizeof(SlotSnapshot));

	LWLockAcquire(csb_shared->reset_lock, LW_SHARED);
	snapshot->stats_reset = csb_shared->stats_reset;
	for (int i = 0; i < csb_num_slots(); i++)
		copy_slot(&csb_shared->slots[i], &snapshot->slots[i]);
	LWLockRelease(csb_shared->reset_lock);

	/*
	 * Last, and behind the barrier of that release, so that no range is ahead
	 * of it
	 */
	snapshot->hand = pg_atomic_read_u64(&csb_shared->hand);

	return snapshot;
}

/*
 * Make the counters appear to be zero.  Really zeroing them would race with
 * their owners, and hide allocations from the background writer.
 */
void
csb_reset_counters(void)
{
	LWLockAcquire(csb_shared->reset_lock, LW_EXCLUSIVE);
	for (int i = 0; i < csb_num_slots(); i++)
	{
		SweepSlot  *slot = &csb_shared->slots[i];

		for (int c = 0; c < NUM_COUNTERS; c++)
			slot->at_reset[c] = pg_atomic_read_u64(&slot->counters[c]);
	}
	pg_atomic_write_u64(&csb_shared->longest_sweep, 0);
	csb_shared->stats_reset = GetCurrentTimestamp();
	LWLockRelease(csb_shared->reset_lock);
}
