/*-------------------------------------------------------------------------
 *
 * hand_counts.h
 *	  What the sweep in use has done to its hand.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_HAND_COUNTS_H
#define CSB_HAND_COUNTS_H

#include "datatype/timestamp.h"

/* Over some time */
typedef struct HandCounts
{
	uint64		allocations;
	uint64		ticks;
	uint64		writes;			/* to a hand */
	uint64		stalls;
	uint64		longest_stall;	/* in ticks */
} HandCounts;

/* The counters that those come from, at one moment */
typedef struct HandReading
{
	uint64		all_allocations;	/* as the background writer has heard */
	uint64		servers_ticks;
	HandCounts	ours;
	TimestampTz ours_since;		/* their last reset */
} HandReading;

static inline void
add_hand_counts(HandCounts *total, const HandCounts *more)
{
	total->allocations += more->allocations;
	total->ticks += more->ticks;
	total->writes += more->writes;
	total->stalls += more->stalls;
	total->longest_stall = Max(total->longest_stall, more->longest_stall);
}

extern void csb_count_hands(HandCounts *total, HandReading *last);

#endif							/* CSB_HAND_COUNTS_H */
