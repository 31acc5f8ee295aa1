/*-------------------------------------------------------------------------
 *
 * hand_counts.h
 *	  Counts of the sweep's work, and which sweep and policy were in use.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_HAND_COUNTS_H
#define CSB_HAND_COUNTS_H

#include "datatype/timestamp.h"

/* The states that a switch has been in.  If it was switched, it has both. */
typedef enum SwitchStates
{
	WAS_OFF = 1 << 0,
	WAS_ON = 1 << 1,
	WAS_SWITCHED = WAS_OFF | WAS_ON,
} SwitchStates;

/* The work of the server's sweep and of ours, together, over some time */
typedef struct HandCounts
{
	SwitchStates our_sweep;		/* was it in use? */
	SwitchStates probation;
	uint64		allocations;
	uint64		ticks;
	uint64		writes;			/* atomic updates of a clock hand */
	uint64		stalls;
	uint64		longest_stall;	/* in ticks */
} HandCounts;

/* The counters that HandCounts come from, as read at one moment */
typedef struct HandReading
{
	uint64		all_allocations;	/* buffers_alloc of pg_stat_bgwriter */
	uint64		servers_ticks;
	HandCounts	ours;
	TimestampTz ours_since;		/* when our counters were last reset */
	uint32		sweep_switches; /* odd while our sweep is in use */
	uint32		probation_switches; /* odd while probation is */
} HandReading;

static inline void
add_hand_counts(HandCounts *total, const HandCounts *more)
{
	total->our_sweep |= more->our_sweep;
	total->probation |= more->probation;
	total->allocations += more->allocations;
	total->ticks += more->ticks;
	total->writes += more->writes;
	total->stalls += more->stalls;
	total->longest_stall = Max(total->longest_stall, more->longest_stall);
}

extern void csb_count_hands(HandCounts *total, HandReading *last);

#endif							/* CSB_HAND_COUNTS_H */
