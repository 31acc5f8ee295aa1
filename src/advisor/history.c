/*-------------------------------------------------------------------------
 *
 * history.c
 *	  The advisor's totals, interval by interval.
 *
 * An interval keeps counts, not conclusions, so that any of them can be added
 * up and judged like one.  They lie in a plain array.  Moving a part of that
 * every ten seconds costs little, and readers need no more than memcpy().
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
 * Add the oldest short interval to the newest long one, or make it the next.
 *
 * A long interval can span a reset, or else frequent resets would push the old
 * ones out.  But the last reset is where reports begin, so it stays a boundary.
 * It is an hour old by the time that it gets here.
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
		last->worker_doubts |= next->worker_doubts;
		remove_interval(history, history->num_long);
	}
	else if (++history->num_long > MAX_LONG)
		forget_oldest(history);
}

/*
 * Begin an interval.  The one before it, if any, must have got as far as "now".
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
