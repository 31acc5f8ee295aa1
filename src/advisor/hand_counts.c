/*-------------------------------------------------------------------------
 *
 * hand_counts.c
 *	  Counts of the sweep's work, and which sweep and policy were in use.
 *
 * A reading visits every process's slot, so the worker takes one only at the
 * end of an interval.  The stalls of the server's own sweep are not counted
 * here: the worker infers them from the moves of the server's hand.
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
		.sweep_switches = pg_atomic_read_u32(&csb_clock->switches),
		.probation_switches = csb_probation_switches(),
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

static SwitchStates
states_between(uint32 switches_before, uint32 switches_now)
{
	if (switches_now != switches_before)
		return WAS_SWITCHED;
	return switches_now % 2 == 1 ? WAS_ON : WAS_OFF;
}

/*
 * Add to *total what has happened since the reading *last, and store a new
 * reading there.
 */
void
csb_count_hands(HandCounts *total, HandReading *last)
{
	HandReading now = take_reading();
	uint64		servers_ticks = growth(last->servers_ticks, now.servers_ticks);
	HandCounts	more = {
		.our_sweep = states_between(last->sweep_switches, now.sweep_switches),
		.probation = states_between(last->probation_switches, now.probation_switches),
	};

	if (now.ours_since != last->ours_since)
		memset(&last->ours, 0, sizeof(HandCounts));

	/*
	 * The server's count of allocations waits for the background writer's
	 * next round.  Ours is up to date, but has only those of our sweep.
	 */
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
