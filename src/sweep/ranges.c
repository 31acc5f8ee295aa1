/*-------------------------------------------------------------------------
 *
 * ranges.c
 *	  How ticks are claimed, left waiting and adopted.
 *
 * A process claims a range of ticks with one atomic add on the hand, and walks
 * it over as many searches as that takes.  Claims start at one tick, and grow
 * while the process uses them up quickly.
 *
 * A range that is walked late costs hits, because its buffers get their next
 * tick too soon afterwards.  Nobody knows when a process will search again, so
 * after each search it leaves the rest of its range waiting in a word of its
 * slot.  There the owner, or the slot's next owner, takes it back by exchange,
 * unless another process has adopted it by compare-and-swap.  Every tick that
 * the hand has given out is therefore in exactly one state: walked, in a
 * search, or waiting.
 *
 * A waiting range is "held" at first, and "abandoned" once its owner has ended
 * a transaction or exited.  That is only a hint to adopters.  They leave a
 * held range alone for longer, since its owner is likely to come back for it.
 *
 * To find the ranges that wait, we go round the slots as the hand goes round
 * the buffers, but many times in a pass.  Each claim obliges the claimer to
 * check the slots that correspond to its ticks.  A process that has just got
 * a range cannot adopt another, so it makes those checks when it next needs
 * ticks, before it may claim again.  If it exits first, it leaves them to its
 * slot's next owner; otherwise nothing would be adopted where each session
 * claims only once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "settings.h"
#include "storage/ipc.h"
#include "sweep/ranges.h"

/* Claims grow while they last less than this fraction of a pass. */
#define GROW_WITHIN_PASS	16

/*
 * Each slot is checked this many times in a pass, unless there are so many
 * slots that this would take more than MOST_CHECKS_PER_TICK.
 */
#define CHECKS_PER_PASS		64
#define MOST_CHECKS_PER_TICK 2

/* A range is left to its owner until it is this fraction of a pass behind. */
#define ADOPT_HELD_AFTER		256
#define ADOPT_ABANDONED_AFTER	1024

Sweeper		MySweep;

/*
 * Say that we are not about to come back for what is left of our range.
 */
void
csb_abandon_batch(void)
{
	if (range_length(MySweep.range) > 0)
		MySweep.slot->abandoned = true;
}

/*
 * Follow a change of clocksweep_batch.batch_size.  What we hold stays ours.
 */
void
csb_set_batch_size(int batch_size)
{
	if (MySweep.slot == NULL)
		return;

	MySweep.limit_is_for = probation_state();
	MySweep.slot->limit = MySweep.limit = csb_limit(batch_size, NULL);
	if (MySweep.limit > 1 && !csb_shared->batching)
		csb_shared->batching = true;
}

/*
 * Make the given ticks our range.
 */
void
csb_set_range(uint64 start, int length)
{
	/* Division is slow, so do it only when the tick is of another pass. */
	if (unlikely(start - MySweep.pass_start >= NBuffers))
	{
		MySweep.pass = start / NBuffers;
		MySweep.pass_start = start - start % NBuffers;
	}

	MySweep.range = range_make(start + length, length);
	MySweep.position = start - MySweep.pass_start;
	MySweep.stop = Min(MySweep.position + length, NBuffers);
}

static void
leave_sweep(int code, Datum arg)
{
	csb_abandon_batch();
	MySweep.slot->to_check = MySweep.to_check;
	csb_leave_slot(MySweep.slot);

	/* Should a later exit callback read a page, we join all over again. */
	memset(&MySweep, 0, sizeof(MySweep));
}

/*
 * Prepare for this process's first search.
 */
void
csb_join_sweep(void)
{
	uint64		slots = csb_num_slots();
	uint64		rounds;
	TickRange	inherited;

	/*
	 * before_shmem_exit() would be wrong, for two reasons.  Its callbacks
	 * still allocate buffers, to drop temporary tables.  And we may be inside
	 * PG_ENSURE_ERROR_CLEANUP, which expects its own callback to be the last
	 * one registered.
	 */
	on_shmem_exit(leave_sweep, 0);

	MySweep.slot = csb_take_slot(csb_limit(csb_batch_size, NULL));
	csb_set_batch_size(csb_batch_size);
	MySweep.to_check = MySweep.slot->to_check;
	MySweep.pool = GetBufferDescriptor(0);
	MySweep.pool_size = NBuffers;
	MySweep.next_size = 1;
	MySweep.last_start = csb_our_hand();

	/*
	 * A pass goes round the slots a whole number of times, so that no slot is
	 * skipped where one pass ends and the next begins.
	 */
	rounds = Min(CHECKS_PER_PASS, (uint64) MOST_CHECKS_PER_TICK * NBuffers / slots + 1);
	MySweep.checks_per_tick = (rounds * slots << 32) / NBuffers;

	/* Treat a range that the last owner left as if we had left it ourselves. */
	inherited = pg_atomic_read_u64(&MySweep.slot->waiting);
	if (inherited != 0)
		csb_set_range(range_start(inherited, MySweep.last_start), range_length(inherited));
}

/*
 * Check the slots that our last claim obliged us to, until we find a range to
 * adopt.  Returns whether we did.
 */
static bool
adopt_range(void)
{
	uint32		slots = csb_num_slots();
	uint32		next = MySweep.to_check.first % slots;
	uint32		count = MySweep.to_check.count;

	while (count > 0)
	{
		SweepSlot  *slot = &csb_shared->slots[next];
		TickRange	range = pg_atomic_read_u64(&slot->waiting);
		uint64		hand;
		uint64		start;

		count--;
		if (++next == slots)
			next = 0;
		if (likely(range == 0))
			continue;

		hand = pg_atomic_read_u64(&csb_clock->hand);
		start = range_start(range, hand);
		if ((int64) (hand - start) <
			(slot->abandoned ? NBuffers / ADOPT_ABANDONED_AFTER : NBuffers / ADOPT_HELD_AFTER))
			continue;

		CSB_INJECTION_POINT("clocksweep-adopt");

		/*
		 * The word may have been emptied and filled again since we read it.
		 * That does no harm, since an equal word means the very same ticks.
		 */
		if (pg_atomic_compare_exchange_u64(&slot->waiting, &range, 0))
		{
			csb_set_range(start, range_length(range));
			slot_count(MySweep.slot, COUNT_ADOPTIONS, 1);
			break;
		}
	}

	MySweep.to_check.first = next;
	MySweep.to_check.count = count;
	return range_length(MySweep.range) > 0;
}

/*
 * Get a new range, preferring ticks that are waiting to new ones.
 */
static void
get_range(void)
{
	int			size;
	uint64		start;
	uint32		last_slot;

	if (MySweep.to_check.count > 0 && adopt_range())
		return;

	if (unlikely(MySweep.limit_is_for != probation_state()))
		csb_set_batch_size(csb_batch_size);

	size = csb_adaptive ? Min(MySweep.next_size, MySweep.limit) : MySweep.limit;
	start = claim_ticks(size);
	csb_set_range(start, size);
	count_claims(1, start, size);

	/* How far the hand has moved tells how long our last batch lasted. */
	if (start - MySweep.last_start <= (uint32) NBuffers / GROW_WITHIN_PASS)
		MySweep.next_size = size * 2;
	else
		MySweep.next_size = (size + 1) / 2;
	MySweep.last_start = start;

	if (!csb_shared->batching)
		return;

	/* Note which slots to check for leftover ticks before our next claim. */
	last_slot = ((MySweep.position + size) * MySweep.checks_per_tick) >> 32;
	MySweep.to_check.first = (MySweep.position * MySweep.checks_per_tick) >> 32;
	MySweep.to_check.count = Min(last_slot - MySweep.to_check.first, csb_num_slots());
}

/*
 * Make at least one tick ready.
 */
void
csb_get_ticks(void)
{
	int			left = range_length(MySweep.range);

	/* If any are left, our range goes on past the end of the pool. */
	if (left > 0)
		csb_set_range(MySweep.pass_start + NBuffers, left);
	else
		get_range();
}
