/*-------------------------------------------------------------------------
 *
 * tick.h
 *	  The clock's step on one buffer, and how a long search lowers its sights.
 *
 * The server takes only a buffer whose usage count is zero, so where all are
 * hot, one search ages the whole pool up to five times.  A bounded search does
 * the same for the first half of its ticks, and notes the lowest count that it
 * sees.  Then it settles for a clean buffer that is no higher, in the last
 * quarter for any clean one, and at the bound for any at all.  A hot, dirty
 * page is the last resort because writing it is likely to need a WAL flush.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_TICK_H
#define CSB_TICK_H

#include "storage/buf_internals.h"

/* As a number, these bits rank all clean buffers before all dirty ones. */
#define RANK_MASK (BM_DIRTY | BUF_USAGECOUNT_MASK)

StaticAssertDecl(BM_DIRTY > BUF_USAGECOUNT_MASK, "dirty buffers must rank last");

typedef enum TickResult
{
	TICK_VICTIM,				/* its header is locked */
	TICK_AGED,
	TICK_PINNED,
	TICK_BUSY,					/* another process has the header locked */
} TickResult;

/* So many ticks are as the server's.  Unsigned, so that 0 gives very many. */
static inline uint32
ticks_before_settling(int bound)
{
	return (uint32) (bound - 1) / 2;
}

/*
 * The highest rank to accept, beside a usage count of zero.  "aged" counts the
 * unpinned buffers passed over, and "lowest" has the least of their usage bits.
 */
static inline uint32
acceptable_rank(uint64 aged, uint32 lowest, int bound)
{
	if (likely(aged < bound / 2 || bound == 0))
		return 0;
	if (aged + 1 >= bound)
		return RANK_MASK;
	return aged >= bound - bound / 4 ? BUF_USAGECOUNT_MASK : lowest;
}

static inline TickResult
judge(uint32 state, uint32 acceptable)
{
	if (BUF_STATE_GET_REFCOUNT(state) != 0)
		return TICK_PINNED;
	if (BUF_STATE_GET_USAGECOUNT(state) == 0 || (state & RANK_MASK) <= acceptable)
		return TICK_VICTIM;
	return TICK_AGED;
}

/*
 * Age a buffer or lock it as the victim, with one compare-and-swap.  In the
 * other two cases it is only read.  *usage receives the usage bits that it had.
 */
static pg_attribute_always_inline TickResult
try_tick(BufferDesc *buf, uint32 acceptable, uint32 *usage)
{
	uint32		state = pg_atomic_read_u32(&buf->state);

	/* Unlocking is a plain store, which would undo a swap made meanwhile. */
	while (likely(!(state & BM_LOCKED)))
	{
		TickResult	result = judge(state, acceptable);

		*usage = state & BUF_USAGECOUNT_MASK;
		if (result == TICK_PINNED)
			return TICK_PINNED;
		if (result == TICK_VICTIM)
		{
			if (pg_atomic_compare_exchange_u32(&buf->state, &state, state | BM_LOCKED))
				return TICK_VICTIM;
		}
		else if (pg_atomic_compare_exchange_u32(&buf->state, &state,
												state - BUF_USAGECOUNT_ONE))
			return TICK_AGED;
	}
	return TICK_BUSY;
}

/*
 * The same, but wait for a busy header as the server does.
 */
static pg_attribute_always_inline TickResult
tick(BufferDesc *buf, uint32 acceptable, uint32 *usage)
{
	TickResult	result = try_tick(buf, acceptable, usage);

	if (unlikely(result == TICK_BUSY))
	{
		uint32		state = LockBufHdr(buf);

		*usage = state & BUF_USAGECOUNT_MASK;
		result = judge(state, acceptable);
		if (result != TICK_VICTIM)
			UnlockBufHdr(buf, result == TICK_AGED ? state - BUF_USAGECOUNT_ONE : state);
	}
	return result;
}

#endif							/* CSB_TICK_H */
