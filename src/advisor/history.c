/*-------------------------------------------------------------------------
 *
 * history.c
 *	  The advisor's totals, interval by interval.
 *
 * An interval holds raw counts, so that several can be added up and judged as
 * one.  The intervals lie in a plain array, in order of time.  Shifting part of
 * it every ten seconds costs little, and a reader can copy it with memcpy().
 *
 * This file works on plain values, and leaves locking to its callers.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/history.h"

static void
remove_interval(History *history, int index)
{
	history->count--;
	memmove(&history->intervals[index], &history->intervals[index + 1],
			(history->count - index) * sizeof(HistoryInterval));
}

static void
forget_oldest(History *history)
{
	remove_interval(history, 0);
	history->num_long--;
}

/*
 * Merge the oldest short interval into the newest long one.  If that is full,
 * the short one becomes the start of a new long one.
 *
 * We merge across resets, or frequent resets would fill the array and push old
 * intervals out.  The latest reset is the exception: a report begins there by
 * default, so an interval must begin there too.
 */
static void
retire_short(History *history)
{
	HistoryInterval *next = &history->intervals[history->num_long];
	HistoryInterval *last = history->num_long > 0 ? next - 1 : NULL;

	if (last != NULL && next->start != history->last_reset &&
		last->totals.seconds + next->totals.seconds < LONG_SECONDS + SHORT_SECONDS / 2)
	{
		csb_add_totals(&last->totals, &next->totals);
		add_hand_counts(&last->hand, &next->hand);
		last->worker_caveats |= next->worker_caveats;
		csb_add_peaks(&last->peaks, next, SHORT_SECONDS);
		remove_interval(history, history->num_long);
	}
	else
	{
		csb_add_peaks(&next->peaks, next, SHORT_SECONDS);
		next->merged = true;
		if (++history->num_long > MAX_LONG)
			forget_oldest(history);
	}
}

/*
 * Begin an interval.  The caller must have extended the last one up to "now".
 */
void
csb_begin_interval(History *history, double now)
{
	double		hour_ago = now - SECS_PER_HOUR;

	while (history->count - history->num_long == MAX_SHORT ||
		   (history->count > history->num_long &&
			interval_end(&history->intervals[history->num_long]) <= hour_ago))
		retire_short(history);

	while (history->num_long > 0 &&
		   interval_end(&history->intervals[0]) <= hour_ago - HISTORY_HOURS * SECS_PER_HOUR)
		forget_oldest(history);

	memset(&history->intervals[history->count++], 0, sizeof(HistoryInterval));
	current_interval(history)->start = now;
}
