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
#include "sweep/slots.h"

/* How many descriptors ahead of the current tick we ask the CPU to fetch */
#define PREFETCH_DISTANCE	8

/* This process's part in the sweep.  It is all zero until the first search. */
typedef struct Sweeper
{
	SweepSlot  *slot;

	/* Our range.  Between searches, another process may have adopted it. */
	uint64		end;			/* the tick just past it */
	int			left;			/* how many of its ticks are not walked yet */
	int			position;		/* the buffer of the first of those */
	uint64		pass_start;		/* first tick of the pass that it began in */

	/* For sizing claims */
	int			limit;
	int			next_size;		/* used if clocksweep_batch.adaptive is on */
	uint64		last_start;		/* first tick of our last claim */

	/* For adopting */
	uint64		checks_per_tick; /* with 32 bits of fraction */
	SlotRun		to_check;		/* before our next claim */
} Sweeper;

extern Sweeper MySweep;

extern void csb_join_sweep(void);
extern void csb_get_range(void);

/*
 * Return the buffer that a tick is for.
 */
static inline int
buffer_of_tick(uint64 tick)
{
	/* Division is slow, so do it only when the tick is of another pass. */
	if (unlikely(tick - MySweep.pass_start >= NBuffers))
		MySweep.pass_start = tick - tick % NBuffers;

	return tick - MySweep.pass_start;
}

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
 * another process has adopted it.
 */
static inline void
resume_range(void)
{
	/* Only we can fill the word, so it holds either our range or nothing. */
	if (MySweep.left > 0)
	{
		CSB_INJECTION_POINT("clocksweep-take-back");
		if (unlikely(pg_atomic_exchange_u64(&MySweep.slot->waiting, 0) == 0))
			MySweep.left = 0;
	}
}

/*
 * Use up one tick of our range, and return its buffer.
 */
static inline int
next_buffer_in_range(void)
{
	int			buf_id;

	if (MySweep.left == 0)
		csb_get_range();

	buf_id = MySweep.position;
	if (unlikely(++MySweep.position == NBuffers))
		MySweep.position = 0;

	/* Beyond our range we would only take cache lines from other sweepers. */
	if (--MySweep.left >= PREFETCH_DISTANCE && buf_id + PREFETCH_DISTANCE < NBuffers)
		buffer_prefetch(GetBufferDescriptor(buf_id + PREFETCH_DISTANCE));

	return buf_id;
}

/*
 * At the end of a search, leave the rest of our range waiting in our slot.
 */
static inline void
suspend_range(void)
{
	/* Others only ever empty the word, so a plain store loses nothing. */
	if (MySweep.left > 0)
	{
		Assert(pg_atomic_read_u64(&MySweep.slot->waiting) == 0);
		MySweep.slot->abandoned = false;
		pg_atomic_write_u64(&MySweep.slot->waiting, range_make(MySweep.end, MySweep.left));
	}
}

#endif							/* CSB_RANGES_H */
