/*-------------------------------------------------------------------------
 *
 * clock.c
 *	  The server's hand and ours: switching between them, and reading them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "buffer.h"
#include "clock.h"
#include "portability/instr_time.h"
#include "storage/proc.h"
#include "storage/shmem.h"

static ClockShared stopped_clock;

ClockShared *csb_clock = &stopped_clock;
double		csb_tick_ms = 0;

/* The highest count of the server's hand that csb_total_ticks() has used */
static pg_atomic_uint64 *servers_highest = NULL;

/*
 * The only way to read the server's hand is StrategySyncStart(), and on a
 * patched server that calls csb_report_hand() to amend its answer.  This is set
 * while we ask, since we want the answer as it is.
 */
static bool reading_servers_hand = false;

/*
 * Time the work of a tick: an atomic add, getting past a header's lock, and a
 * swap, here one that changes nothing.  This runs before there are other
 * processes.  Only the fastest of several runs counts, since any of them can
 * be interrupted.
 */
void
csb_measure_tick(void)
{
	const int	runs = 8;
	const int	ticks = 2048;
	pg_atomic_uint32 hand;

	pg_atomic_init_u32(&hand, 0);
	for (int run = 0; run < runs; run++)
	{
		instr_time	start;
		instr_time	duration;

		INSTR_TIME_SET_CURRENT(start);
		for (int i = 0; i < ticks; i++)
		{
			BufferDesc *buf = GetBufferDescriptor(pg_atomic_fetch_add_u32(&hand, 1) % NBuffers);
			BufferState state = buffer_wait_unlocked(buf);

			buffer_try_set_usage(buf, state, state_usage(state));
		}
		INSTR_TIME_SET_CURRENT(duration);
		INSTR_TIME_SUBTRACT(duration, start);

		if (run == 0 || INSTR_TIME_GET_MILLISEC(duration) / ticks < csb_tick_ms)
			csb_tick_ms = INSTR_TIME_GET_MILLISEC(duration) / ticks;
	}
}

void
csb_request_clock(void)
{
	RequestAddinShmemSpace(sizeof(ClockShared));
}

void
csb_create_clock(void)
{
	bool		found;

	/* The result is aligned to a cache line. */
	csb_clock = ShmemInitStruct(CLOCK_SHMEM_NAME, sizeof(ClockShared), &found);
	Assert(!found);

	csb_clock->enabled = false;
	pg_atomic_init_u32(&csb_clock->switches, 0);
	pg_atomic_init_u64(&csb_clock->hand, 0);
}

void
csb_request_tick_count(void)
{
	RequestAddinShmemSpace(sizeof(pg_atomic_uint64));
}

/*
 * Find or create what csb_total_ticks() remembers.  That function works even
 * if the library is not preloaded.  These few bytes then come out of the spare
 * shared memory that the server sets aside for such modules.
 */
void
csb_attach_tick_count(void)
{
	bool		found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	servers_highest = ShmemInitStruct("clocksweep_batch tick count", sizeof(pg_atomic_uint64), &found);
	if (!found)
		pg_atomic_init_u64(servers_highest, 0);
	LWLockRelease(AddinShmemInitLock);
}

/*
 * Switch between the sweeps.
 *
 * Backends notice a reload only between statements, but must not go on with
 * different hands meanwhile.  So only the postmaster's setting counts, or that
 * of a single-user backend.  As the only writer, it needs no lock.
 */
void
csb_switch_hands(bool use_ours)
{
	/* The order matters: the logging collector has no shared memory. */
	if (IsUnderPostmaster || csb_clock->enabled == use_ours)
		return;

	pg_atomic_write_u32(&csb_clock->switches,
						pg_atomic_read_u32(&csb_clock->switches) + 1);
	csb_clock->enabled = use_ours;
}

/*
 * Return the number of ticks that our hand has given out.
 */
uint64
csb_our_hand(void)
{
	return pg_atomic_read_u64(&csb_clock->hand);
}

/*
 * Return the same for the server's hand.
 *
 * This count can fall.  It wraps after 2^32 passes.  Also, the process that
 * takes a pass's first tick is the one to count that pass, and if it is held up
 * until another has counted the next, its pass is missing for the time being.
 */
uint64
csb_servers_hand(void)
{
	uint32		passes;
	int			position;

	/* Asking for allocations too would take them from the background writer. */
	reading_servers_hand = true;
	position = StrategySyncStart(&passes, NULL);
	reading_servers_hand = false;

	return (uint64) passes * NBuffers + position;
}

/*
 * Return the ticks that both hands have given out.  This count never falls.
 */
uint64
csb_total_ticks(void)
{
	uint64		period = (uint64) NBuffers << 32;
	uint64		highest;
	uint64		progress;
	uint64		ticks;

	if (servers_highest == NULL)
		csb_attach_tick_count();

	/* The hand's spinlock keeps these two reads in order. */
	highest = pg_atomic_read_u64(servers_highest);
	progress = (csb_servers_hand() + period - highest % period) % period;

	/*
	 * Each process can be holding up at most one pass.  A count that is
	 * behind by no more than that has dipped, and any other has moved on,
	 * perhaps by wrapping around.
	 */
	if (period - progress <= (uint64) (MaxBackends + NUM_AUXILIARY_PROCS) * NBuffers)
		progress = 0;
	ticks = highest + progress;

	/* A swap that fails leaves the other process's count in "highest". */
	while (highest < ticks)
	{
		if (pg_atomic_compare_exchange_u64(servers_highest, &highest, ticks))
			break;
	}
	return Max(highest, ticks) + csb_our_hand();
}

/*
 * Tell the background writer where the hand is.  The arguments describe the
 * server's hand, and complete_passes can be NULL.
 *
 * The writer must never see a step back when we switch between the hands.  So
 * we add up the passes of both, and one more for each switch, which outweighs
 * any difference in position.  The server expects the count to wrap around.
 */
int
csb_report_hand(int buf_id, uint32 *complete_passes)
{
	uint32		switches;
	uint64		hand;

	if (reading_servers_hand)
		return buf_id;

	switches = pg_atomic_read_u32(&csb_clock->switches);
	hand = csb_our_hand();
	if (complete_passes)
		*complete_passes += (uint32) (hand / NBuffers) + switches;

	/* Go by the count that we read, as "enabled" may have changed since. */
	return switches % 2 == 1 ? (int) (hand % NBuffers) : buf_id;
}
