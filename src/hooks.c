/*-------------------------------------------------------------------------
 *
 * hooks.c
 *	  Every place where the server calls us.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "advisor/advisor.h"
#include "clock.h"
#include "executor/executor.h"
#include "hook_api.h"
#include "hooks.h"
#include "numa/placement.h"
#include "scans.h"
#include "settings.h"
#include "storage/ipc.h"
#include "sweep/sweep.h"

/* Child processes must inherit our pointers into shared memory. */
#ifdef EXEC_BACKEND
#error "clocksweep_batch does not support servers built with EXEC_BACKEND"
#endif

static int	report_progress(int buf_id, uint32 *complete_passes, uint32 *num_buf_alloc);

static SweepRoutine sweep_routine = {
	.name = "clocksweep_batch",
	.find_victim = csb_find_victim,
	.report_progress = report_progress,
};

/* A library that is loaded after us can fail to pass either hook on. */
static bool shmem_requested = false;
static shmem_request_hook_type prev_shmem_request_hook;
static shmem_startup_hook_type prev_shmem_startup_hook;

static ExecutorStart_hook_type prev_executor_start_hook;
static ExecutorFinish_hook_type prev_executor_finish_hook;

/*
 * Amend what the server is about to tell the background writer about its own
 * sweep.  Either pointer can be NULL.
 */
static int
report_progress(int buf_id, uint32 *complete_passes, uint32 *num_buf_alloc)
{
	if (!csb_have_sweep)
		return buf_id;

	if (num_buf_alloc)
		*num_buf_alloc += csb_take_allocations(PG_UINT32_MAX - *num_buf_alloc);

	return csb_report_hand(buf_id, complete_passes);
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

static inline bool
scans_are_wanted(void)
{
	return (csb_advisor && csb_have_advisor) ||
		(csb_probation != PROBATION_OFF && csb_have_sweep);
}

static void
executor_start(QueryDesc *query, int eflags)
{
	if (prev_executor_start_hook)
		prev_executor_start_hook(query, eflags);
	else
		standard_ExecutorStart(query, eflags);

	if (scans_are_wanted() && !(eflags & EXEC_FLAG_EXPLAIN_ONLY))
		csb_watch_scans(query->planstate);
}

static void
executor_finish(QueryDesc *query)
{
	/* The server is about to reset this. */
	ScanDirection direction = query->estate->es_direction;

	if (prev_executor_finish_hook)
		prev_executor_finish_hook(query);
	else
		standard_ExecutorFinish(query);

	if (scans_are_wanted())
		csb_report_scans(query->estate, direction);
}

static void
shmem_request(void)
{
	if (prev_shmem_request_hook)
		prev_shmem_request_hook();

	csb_request_tick_count();
	if (csb_sweep_registered())
	{
		csb_request_clock();
		csb_request_slots();
		csb_request_probation();
		if (csb_advisor_at_start)
			csb_request_marks();
	}
	if (csb_advisor_at_start)
		csb_request_advisor();
	shmem_requested = true;
}

/*
 * This runs before there are other processes, and again after a crash, with
 * fresh shared memory.
 */
static void
shmem_startup(void)
{
	csb_place_pool();
	csb_measure_tick();

	csb_attach_tick_count();
	if (shmem_requested && csb_advisor_at_start)
		csb_create_advisor();
	if (shmem_requested && csb_sweep_registered())
	{
		csb_create_clock();
		csb_create_slots();
		csb_create_probation();
		if (csb_advisor_at_start)
			csb_create_marks();
		csb_plan_mapping();
		csb_have_sweep = true;
		csb_switch_hands(csb_enabled);
		csb_switch_probation(csb_probation != PROBATION_OFF);
		sweep_routine.enabled = &csb_clock->enabled;
	}

	if (prev_shmem_startup_hook)
		prev_shmem_startup_hook();
}

/*
 * Start what needs no patch, and register our sweep if the server lets us.
 */
void
csb_install_hooks(void)
{
	RegisterSweepFunction register_sweep = find_sweep_hook();
	const char *refusal;

	prev_shmem_request_hook = shmem_request_hook;
	shmem_request_hook = shmem_request;
	prev_shmem_startup_hook = shmem_startup_hook;
	shmem_startup_hook = shmem_startup;
	prev_executor_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = executor_start;
	prev_executor_finish_hook = ExecutorFinish_hook;
	ExecutorFinish_hook = executor_finish;
	if (csb_advisor_at_start)
		csb_register_advisor();

	/* Until our shared memory exists, and if it never does, this is false. */
	sweep_routine.enabled = &csb_clock->enabled;

	if (register_sweep != NULL)
		refusal = register_sweep(SWEEP_API_VERSION, &sweep_routine);
	else
		refusal = "the server was built without the buffer sweep hook patch";
	csb_set_refusal(refusal);

	if (refusal == NULL)
		RegisterXactCallback(xact_callback, NULL);
	else if (csb_enabled)
		ereport(WARNING,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("clocksweep_batch is inactive: %s", refusal),
				 errdetail("Buffers are evicted as they would be without the library."),
				 errhint("If you only want to observe the server's own sweep, turn \"clocksweep_batch.enabled\" off.")));
}
