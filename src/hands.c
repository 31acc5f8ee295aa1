/*-------------------------------------------------------------------------
 *
 * hands.c
 *	  The server's hand and ours: switching between them, and reading them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "clocksweep_batch.h"
#include "shared.h"

/* Set while this process wants the server's figures as they are */
static bool asking_for_servers_hand = false;

/*
 * Tell the background writer where the hand is and how much was allocated.
 * The arguments hold the figures of the server's own sweep.
 *
 * There are two hands, and the writer must never see a step back when we
 * switch between them.  So we add up the passes of both, and one more for each
 * switch, which outweighs any difference in position.  The server expects the
 * count to wrap around.
 */
int
csb_report_progress(int buf_id, uint32 *complete_passes, uint32 *num_buf_alloc)
{
	uint32		switches;
	uint64		hand;

	if (csb_shared == NULL || asking_for_servers_hand)
		return buf_id;

	switches = pg_atomic_read_u32(&csb_shared->switches);
	hand = csb_our_hand();
	if (complete_passes)
		*complete_passes += (uint32) (hand / NBuffers) + switches;
	if (num_buf_alloc)
		*num_buf_alloc += csb_take_allocations(PG_UINT32_MAX - *num_buf_alloc);

	/* Not "enabled", which could be out of step with the count that we read */
	return switches % 2 == 1 ? (int) (hand % NBuffers) : buf_id;
}

/*
 * Switch between the sweeps.
 *
 * Backends notice a reload only between statements, but must not go on with
 * different hands meanwhile.  So it is the postmaster's value that counts (or
 * that of a single-user backend).  Being the only writer, it needs no lock.
 */
void
csb_assign_enabled(bool newval, void *extra)
{
	if (IsUnderPostmaster || csb_shared == NULL || csb_shared->enabled == newval)
		return;

	pg_atomic_write_u32(&csb_shared->switches,
						pg_atomic_read_u32(&csb_shared->switches) + 1);
	csb_shared->enabled = newval;
}

/*
 * The ticks that our hand has given out.
 */
uint64
csb_our_hand(void)
{
	return csb_shared ? pg_atomic_read_u64(&csb_shared->hand) : 0;
}

/*
 * The same for the server's, whose count wraps after 2^32 passes.
 */
uint64
csb_servers_hand(void)
{
	uint32		passes;
	int			position;

	/* Asking for allocations would take them from the background writer. */
	asking_for_servers_hand = true;
	position = StrategySyncStart(&passes, NULL);
	asking_for_servers_hand = false;

	return (uint64) passes * NBuffers + position;
}
