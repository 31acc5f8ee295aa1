/*-------------------------------------------------------------------------
 *
 * audit.c
 *	  Log the sweep's totals whenever a server gives up its shared memory.
 *
 * For tests only.  This shows what the sweep did under tests that know nothing
 * of it, and after the last process has gone.  It can also make a new server
 * look like one that has run for long.  Preload it after clocksweep_batch.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/ipc.h"
#include "sweep/probation.h"
#include "test_sweep.h"
#include "utils/guc.h"

static bool empty_freelist = true;
static double first_tick = 0;	/* settings have no 64-bit integers */
static char *cut_hook;
static ClockShared *sweep_clock;
static shmem_startup_hook_type prev_shmem_startup_hook;

static void
log_totals(int code, Datum arg)
{
	SweepShared *shared = (SweepShared *) DatumGetPointer(arg);
	int64		hand = pg_atomic_read_u64(&sweep_clock->hand);
	int64		totals[NUM_COUNTERS] = {0};
	int64		waiting = 0;
	const char *verdict = NULL;

	for (int i = 0; i < csb_num_slots(); i++)
	{
		SweepSlot  *slot = &shared->slots[i];

		/* A process that was killed has taken its ticks with it. */
		if (slot->pid != 0)
			verdict = "crashed";
		waiting += range_length(pg_atomic_read_u64(&slot->waiting));
		for (int c = 0; c < NUM_COUNTERS; c++)
			totals[c] += pg_atomic_read_u64(&slot->counters[c]);
	}
	if (verdict == NULL)
		verdict = hand == totals[COUNT_TICKS] + waiting ? "exact" : "wrong";

	elog(LOG, "sweep audit: %s passes %lld ticks %lld claims %lld adoptions %lld probation %s",
		 verdict, (long long) (hand / NBuffers), (long long) totals[COUNT_TICKS],
		 (long long) totals[COUNT_CLAIMS], (long long) totals[COUNT_ADOPTIONS],
		 probation_is_on(pg_atomic_read_u32(&shared->probation)) ? "on" : "off");
}

static void
shmem_startup(void)
{
	SweepShared *shared;

	if (prev_shmem_startup_hook)
		prev_shmem_startup_hook();

	shared = find_shared();
	sweep_clock = find_clock();
	on_shmem_exit(log_totals, PointerGetDatum(shared));

	pg_atomic_write_u64(&sweep_clock->hand, (uint64) first_tick);
	slot_count(&shared->slots[0], COUNT_TICKS, (uint64) first_tick);

	if (empty_freelist)
		use_up_freelist();
}

void
_PG_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		return;

	DefineCustomBoolVariable("test_sweep.empty_freelist",
							 "Makes even the first allocations use the sweep.",
							 NULL, &empty_freelist, true, PGC_POSTMASTER, 0,
							 NULL, NULL, NULL);
	DefineCustomRealVariable("test_sweep.first_tick",
							 "Starts the hand as if so many ticks had been walked.",
							 NULL, &first_tick, 0, 0, 1e18, PGC_POSTMASTER, 0,
							 NULL, NULL, NULL);
	DefineCustomStringVariable("test_sweep.cut_hook",
							   "Drops the shared memory \"request\" or \"startup\" hooks instead.",
							   NULL, &cut_hook, "", PGC_POSTMASTER, 0,
							   NULL, NULL, NULL);

	prev_shmem_startup_hook = shmem_startup_hook;
	if (strcmp(cut_hook, "request") == 0)
		shmem_request_hook = NULL;
	else if (strcmp(cut_hook, "startup") == 0)
		shmem_startup_hook = NULL;
	else
		shmem_startup_hook = shmem_startup;
}
