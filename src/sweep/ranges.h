/*-------------------------------------------------------------------------
 *
 * ranges.h
 *	  Where a search gets its ticks.
 *
 * ranges.c explains the protocol.  The steps that run for every tick or search
 * are here, so that they can be inlined.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_RANGES_H
#define CSB_RANGES_H

#include "compat.h"
#include "sweep/probation.h"

/* This process's part in the sweep.  It is all zero until the first search. */
typedef struct Sweeper
{
	SweepSlot  *slot;
	bool		may_be_quick;	/* do we have a slot, and a bound that allows
								 * it? */

	/* Copies, which take fewer instructions to reach than the server's own */
	BufferDesc *pool;
	uint64		pool_size;

	/*
	 * The ticks of our range that are not walked yet.  Between searches,
	 * another process may have adopted them.
	 */
	TickRange	range;
	int			position;		/* the buffer of the first of them */
	int			stop;			/* where they end, or the pool if that is
								 * first */
	uint32		pass;			/* the pass that those ticks are of */
	uint64		pass_start;		/* and its first tick */

	/* For sizing claims */
	int			limit;
	ProbationState limit_is_for;	/* the automatic one depends on this */
	int			next_size;		/* used if clocksweep_batch.adaptive is on */
	uint64		last_start;		/* first tick of our last claim */

	/* For adopting */
	uint64		checks_per_tick;	/* with 32 bits of fraction */
	SlotRun		to_check;		/* before our next claim */
} Sweeper;

extern CSB_LOCAL Sweeper MySweep;

extern void csb_join_sweep(void);
extern void csb_set_range(uint64 start, int length);
extern void csb_get_ticks(void);

/*
 * Move the hand by so many ticks, and return the first of them.
 */
static inline uint64
claim_ticks(int size)
{
	return pg_atomic_fetch_add_u64(&csb_clock->hand, size);
}

/*
 * Count claims, the last of which was of the given ticks.
 */
static inline void
count_claims(uint64 claims, uint64 start, int size)
{
	pg_atomic_write_u64(&MySweep.slot->last_claim, range_make(start + size, size));
	slot_count(MySweep.slot, COUNT_CLAIMS, claims);
}

/*
 * At the start of a search, take back the range that we left waiting, unless
 * another process has adopted it.  Returns whether we have a range.
 */
static inline bool
resume_range(void)
{
	if (unlikely(range_length(MySweep.range) == 0))
		return false;

	/* Only we can fill the word, so it holds either our range or nothing. */
	CSB_INJECTION_POINT("clocksweep-take-back");
	if (likely(pg_atomic_exchange_u64(&MySweep.slot->waiting, 0) != 0))
		return true;

	MySweep.range = 0;
	MySweep.stop = MySweep.position;
	return false;
}

/*
 * Return how many ticks we have for the buffers from MySweep.position on.  If
 * there are none, csb_get_ticks() provides some.
 */
static inline int
ticks_ready(void)
{
	return MySweep.stop - MySweep.position;
}

/*
 * Record that so many of those ticks have been walked.
 */
static inline void
use_ticks(int count)
{
	Assert(count <= ticks_ready());
	MySweep.position += count;
	MySweep.range = range_without_first(MySweep.range, count);
}

/*
 * At the end of a search, leave the rest of our range waiting in our slot.
 */
static inline void
suspend_range(void)
{
	SweepSlot  *slot = MySweep.slot;
	TickRange	range = MySweep.range;

	/* Others only ever empty the word, so a plain store loses nothing. */
	if (likely(range_length(range) > 0))
	{
		Assert(pg_atomic_read_u64(&slot->waiting) == 0);
		slot->abandoned = false;
		pg_atomic_write_u64(&slot->waiting, range);
	}
}

#endif							/* CSB_RANGES_H */
