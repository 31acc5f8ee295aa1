/*-------------------------------------------------------------------------
 *
 * hand_counts.c
 *	  What the sweep in use has done to its hand.
 *
 * A reading visits every process's slot, so the worker takes one only at the
 * end of an interval.  The stalls of the server's own sweep are not counted
 * here, since only a round can infer them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/hand_counts.h"
#include "sweep/sweep.h"
#include "utils/pgstat_internal.h"

static HandReading
take_reading(void)
{
	/* A reset of the statistics leaves this word alone, and stores an offset. */
	const volatile PgStat_BgWriterStats *bgwriter = &pgStatLocal.shmem->bgwriter.stats;
	HandReading reading = {
		.all_allocations = bgwriter->buf_alloc,
		.servers_ticks = csb_servers_hand(),
	};

	if (csb_have_sweep)
	{
		SweepSnapshot *snapshot = csb_take_snapshot();

		reading.ours.allocations = snapshot->counters[COUNT_ALLOCATIONS];
		reading.ours.ticks = snapshot->counters[COUNT_TICKS];
		reading.ours.writes = snapshot->counters[COUNT_CLAIMS];
		reading.ours.stalls = snapshot->searches.stalls;
		reading.ours.longest_stall = snapshot->searches.longest;
		reading.ours_since = snapshot->searches.since;
		pfree(snapshot);
	}
	return reading;
}

/* The count of the server's hand can fall; see csb_servers_hand(). */
static uint64
growth(uint64 before, uint64 now)
{
	return now - Min(before, now);
}

/*
 * Add to *total what has happened since the reading *last, and replace that.
 */
void
csb_count_hands(HandCounts *total, HandReading *last)
{
	HandReading now = take_reading();
	uint64		servers_ticks = growth(last->servers_ticks, now.servers_ticks);
	HandCounts	more = {0};

	if (now.ours_since != last->ours_since)
		memset(&last->ours, 0, sizeof(HandCounts));

	/* Our own count is exact and prompt, so prefer it where it has them all. */
	if (servers_ticks == 0 && csb_inactive_reason() == NULL)
		more.allocations = growth(last->ours.allocations, now.ours.allocations);
	else
		more.allocations = growth(last->all_allocations, now.all_allocations);

	more.ticks = servers_ticks + growth(last->ours.ticks, now.ours.ticks);
	more.writes = servers_ticks + growth(last->ours.writes, now.ours.writes);
	more.stalls = growth(last->ours.stalls, now.ours.stalls);

	/* Our sweep knows only its longest search since the last reset. */
	if (more.stalls > 0)
		more.longest_stall = now.ours.longest_stall;

	add_hand_counts(total, &more);
	*last = now;
}
