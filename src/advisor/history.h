/*-------------------------------------------------------------------------
 *
 * history.h
 *	  The advisor's totals, interval by interval.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_HISTORY_H
#define CSB_HISTORY_H

#include "advisor/hand_counts.h"
#include "advisor/peaks.h"
#include "advisor/totals.h"

/* Intervals are short for the last hour, and long for eight days before that. */
#define SHORT_SECONDS	10
#define LONG_SECONDS	600
#define HISTORY_HOURS	(8 * HOURS_PER_DAY)

/* Both limits leave room for extra intervals, as each reset begins one. */
#define MAX_SHORT		(SECS_PER_HOUR / SHORT_SECONDS * 3 / 2)
#define MAX_LONG		(HISTORY_HOURS * (SECS_PER_HOUR / LONG_SECONDS + 2))

typedef struct HistoryInterval
{
	double		start;			/* in seconds, by the monotonic clock */
	Totals		totals;			/* totals.seconds is the interval's length */
	HandCounts	hand;
	uint32		worker_caveats; /* CaveatSet, if the worker was absent or
								 * stuck */
	bool		merged;			/* is it one of the long ones? */
	Peaks		peaks;			/* if so, those of its short parts */
} HistoryInterval;

typedef struct History
{
	double		last_reset;		/* when the forecast was last reset */
	int			count;
	int			num_long;		/* how many of the oldest are long */

	/* The oldest first.  Each begins where the one before it ends. */
	HistoryInterval intervals[MAX_LONG + MAX_SHORT];
} History;

StaticAssertDecl(sizeof(History) < 2000000, "the history may take 2 MB");

static inline double
interval_end(const HistoryInterval *interval)
{
	return interval->start + interval->totals.seconds;
}

/* The interval that is under way; there must be one */
static inline HistoryInterval *
current_interval(History *history)
{
	return &history->intervals[history->count - 1];
}

extern void csb_begin_interval(History *history, double now);

#endif							/* CSB_HISTORY_H */
