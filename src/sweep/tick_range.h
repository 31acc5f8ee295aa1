/*-------------------------------------------------------------------------
 *
 * tick_range.h
 *	  A run of ticks, packed into a word that can change hands atomically.
 *
 * The low 11 bits are the length, and the rest are the low 53 bits of the
 * tick just past the end.  A range of length zero is empty, whatever its end.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_TICK_RANGE_H
#define CSB_TICK_RANGE_H

#include "settings.h"

#define RANGE_LENGTH_BITS	11

StaticAssertDecl(MAX_BATCH_SIZE < (1 << RANGE_LENGTH_BITS),
				 "a batch's length must fit in a TickRange");

typedef uint64 TickRange;

static inline TickRange
range_make(uint64 end, int length)
{
	return (end << RANGE_LENGTH_BITS) + (uint32) length;
}

static inline int
range_length(TickRange range)
{
	return range & ((1 << RANGE_LENGTH_BITS) - 1);
}

/* What is left of a range after its first so many ticks */
static inline TickRange
range_without_first(TickRange range, int count)
{
	return range - count;
}

/*
 * The range's first tick, with its high bits restored from a reading of the
 * hand.  Any reading within 2^52 ticks will do, even one that is older than
 * the range, so callers need no barrier between the two.
 */
static inline uint64
range_start(TickRange range, uint64 hand)
{
	int			length = range_length(range);
	int64		distance = (int64) (range - range_make(hand, length));

	return hand + distance / (1 << RANGE_LENGTH_BITS) - length;
}

#endif							/* CSB_TICK_RANGE_H */
