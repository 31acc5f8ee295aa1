/*-------------------------------------------------------------------------
 *
 * hooks.c
 *	  Every place where the server calls us.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <dlfcn.h>

#include "access/xact.h"
#include "clocksweep_batch.h"
#include "miscadmin.h"
#include "shared.h"
#include "storage/buf_internals.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

typedef const char *(*RegisterSweepFunction) (int api_version,
											  const BufferSweepRoutine *routine);

static int	report_progress(int buf_id, uint32 *complete_passes,
							uint32 *num_buf_alloc);

/* "enabled" points into shared memory, so it is set when that is created */
static BufferSweepRoutine sweep_routine = {
	.name = "clocksweep_batch",
	.find_victim = csb_find_victim,
	.report_progress = report_progress,
};

/* Why our sweep is not registered, or NULL if it is */
static const char *refusal = "the library was not loaded via \"shared_preload_libraries\"";

static shmem_request_hook_type prev_shmem_request_hook;
static shmem_startup_hook_type prev_shmem_startup_hook;

/*
 * Tell the background writer where the hand is and how much was allocated.
 * The arguments hold the figures of the server's own sweep.
 *
 * There are two hands, and the writer must never see a step back when we
 * switch between them.  So we add up the passes of both, and one more for each
 * switch, which outweighs any difference in position.  The server expects the
 * count to wrap around.
 */
static int
report_progress(int buf_id, uint32 *complete_passes, uint32 *num_buf_alloc)
{
	uint32		switches = pg_atomic_read_u32(&csb_shared->switches);
	uint64		hand = pg_atomic_read_u64(&csb_shared->hand);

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

static void
xact_callback(XactEvent event, void *arg)
{
	switch (event)
	{
		case XACT_EVENT_COMMIT:
		case XACT_EVENT_ABORT:
		case XACT_EVENT_PREPARE:
		case XACT_EVENT_PARALLEL_COMMIT:
		case XACT_EVENT_PARALLEL_ABORT:
			if (csb_abandon_at_xact_end)
				csb_abandon_batch();
			break;
		case XACT_EVENT_PRE_COMMIT:
		case XACT_EVENT_PRE_PREPARE:
		case XACT_EVENT_PARALLEL_PRE_COMMIT:
			break;
	}
}

static void
shmem_request(void)
{
	if (prev_shmem_request_hook)
		prev_shmem_request_hook();

	csb_request_shared();
}

/* Runs again after a crash, with fresh shared memory. */
static void
shmem_startup(void)
{
	csb_place_pool();

	if (refusal == NULL)
	{
		csb_create_shared();
		csb_assign_enabled(csb_enabled, NULL);
		sweep_routine.enabled = &csb_shared->enabled;
	}

	if (prev_shmem_startup_hook)
		prev_shmem_startup_hook();
}

/*
 * Register our sweep, or warn and leave the server to its own.
 */
void
csb_install_hooks(void)
{
	RegisterSweepFunction register_sweep;

	/* Placing the pool needs no patch, so it does not depend on the rest. */
	prev_shmem_startup_hook = shmem_startup_hook;
	shmem_startup_hook = shmem_startup;

	/* With a plain reference, a stock server would fail to load us. */
	register_sweep = (RegisterSweepFunction) dlsym(RTLD_DEFAULT, "StrategyRegisterSweep");
	if (register_sweep == NULL)
		refusal = "the server was built without the buffer sweep hook patch";
	else
		refusal = register_sweep(BUFFER_SWEEP_API_VERSION, &sweep_routine);

	if (refusal != NULL)
	{
		ereport(WARNING,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("clocksweep_batch is inactive: %s", refusal),
				 errdetail("Buffers are evicted as they would be without the library.")));

		/* It may be in PostmasterContext, which child processes delete. */
		refusal = MemoryContextStrdup(TopMemoryContext, refusal);
		return;
	}

	prev_shmem_request_hook = shmem_request_hook;
	shmem_request_hook = shmem_request;

	RegisterXactCallback(xact_callback, NULL);
}

/*
 * Why the server is not using our sweep right now, or NULL if it is.
 */
const char *
csb_inactive_reason(void)
{
	if (refusal != NULL)
		return refusal;
	if (!csb_shared->enabled)
		return "\"clocksweep_batch.enabled\" is off";
	return NULL;
}
