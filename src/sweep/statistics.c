/*-------------------------------------------------------------------------
 *
 * statistics.c
 *	  Adding up, copying and resetting the sweep's counters.
 *
 * The locking rules are in slots.h.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "sweep/statistics.h"
#include "utils/timestamp.h"

/*
 * Count a search that took more than STALL_TICKS.
 *
 * We may be holding the victim's header lock, but reading the clock is brief
 * and cannot fail.  The add is a barrier, so whoever sees the stall also sees a
 * time.
 */
void
csb_count_stall(void)
{
	pg_atomic_write_u64(&csb_shared->last_stall, GetCurrentTimestamp());
	pg_atomic_fetch_add_u64(&csb_shared->stalls, 1);
}

/*
 * Record a search that is the longest since the last reset.  Returns its victim.
 */
BufferDesc *
csb_count_longest_search(uint64 ticks, BufferDesc *victim)
{
	uint64		longest = pg_atomic_read_u64(&csb_shared->longest_search);

	/* A swap that fails leaves the other process's figure in "longest". */
	while (longest < ticks)
	{
		if (pg_atomic_compare_exchange_u64(&csb_shared->longest_search, &longest, ticks))
			break;
	}
	return victim;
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

	if (AmBackgroundWriterProcess())
		csb_shared->writer_latch = MyLatch;

	for (int i = 0; i < csb_num_slots(); i++)
		total += pg_atomic_read_u64(&csb_shared->slots[i].counters[COUNT_ALLOCATIONS]);

	/* This can happen only if some other library asks for allocations too. */
	if (total < csb_shared->reported_allocations)
		return 0;

	result = Min(total - csb_shared->reported_allocations, most);
	csb_shared->reported_allocations += result;

	return result;
}

/*
 * Copy a slot, and add its counters to the totals.  The caller must hold
 * reset_lock.
 */
static void
copy_slot(SweepSlot *slot, SlotSnapshot *copy, uint64 *totals)
{
	uint64		hand = csb_our_hand();
	TickRange	last_claim;
	TickRange	waiting;

	copy->pid = slot->pid;
	pg_read_barrier();			/* pairs with the second in csb_take_slot() */

	copy->limit = slot->limit;
	copy->backend_type = slot->backend_type;
	last_claim = pg_atomic_read_u64(&slot->last_claim);
	copy->last_claim_size = range_length(last_claim);
	copy->last_claim_start = range_start(last_claim, hand);

	for (int c = 0; c < NUM_COUNTERS; c++)
	{
		uint64		now = pg_atomic_read_u64(&slot->counters[c]);

		/* Counters only grow, so the later baseline is the larger. */
		copy->counters[c] = now - Max(slot->at_attach[c], slot->at_reset[c]);
		totals[c] += now - slot->at_reset[c];
	}

	waiting = pg_atomic_read_u64(&slot->waiting);
	copy->abandoned = slot->abandoned ? range_length(waiting) : 0;
	copy->held = range_length(waiting) - copy->abandoned;
	copy->first_waiting = range_start(waiting, hand);

	/*
	 * If the owner has exited while we were reading, some of the fields may
	 * already describe the next one.  Report the slot as having no owner.
	 */
	pg_read_barrier();			/* pairs with the first in csb_take_slot() */
	if (slot->pid != copy->pid)
		copy->pid = 0;
}

/*
 * Copy the hand and all slots.
 *
 * Nothing in here can allocate a buffer, so the copy adds up exactly unless
 * another process allocates one meanwhile.
 */
SweepSnapshot *
csb_take_snapshot(void)
{
	SweepSnapshot *snapshot;

	snapshot = palloc0(offsetof(SweepSnapshot, slots) +
					   csb_num_slots() * sizeof(SlotSnapshot));
	snapshot->num_slots = csb_num_slots();

	LWLockAcquire(csb_shared->reset_lock, LW_SHARED);
	snapshot->searches.since = csb_shared->stats_reset;
	snapshot->searches.longest = pg_atomic_read_u64(&csb_shared->longest_search);
	snapshot->searches.stalls = pg_atomic_read_u64(&csb_shared->stalls);
	pg_read_barrier();			/* pairs with csb_count_stall() */
	snapshot->searches.last_stall = pg_atomic_read_u64(&csb_shared->last_stall);
	for (int i = 0; i < snapshot->num_slots; i++)
		copy_slot(&csb_shared->slots[i], &snapshot->slots[i], snapshot->counters);
	LWLockRelease(csb_shared->reset_lock);

	/*
	 * Read the hand last, so that no range that we copied is ahead of it.
	 * Releasing the lock was a barrier.
	 */
	snapshot->hand = csb_our_hand();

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
	pg_atomic_write_u64(&csb_shared->longest_search, 0);
	pg_atomic_write_u64(&csb_shared->stalls, 0);
	csb_shared->stats_reset = GetCurrentTimestamp();
	LWLockRelease(csb_shared->reset_lock);
}
