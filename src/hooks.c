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
#include "advisor.h"
#include "clocksweep_batch.h"
#include "hook_api.h"
#include "shared.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

bool		csb_preloaded = false;

/* "enabled" is pointed into shared memory if and when that is created. */
static const bool never = false;
static SweepRoutine sweep_routine = {
	.name = "clocksweep_batch",
	.enabled = &never,
	.find_victim = csb_find_victim,
	.report_progress = csb_report_progress,
};

/* Why our sweep is not registered, or NULL if it is */
static const char *refusal = "the library was not loaded via \"shared_preload_libraries\"";

/* A library that is loaded after us can fail to pass either hook on. */
static bool shmem_requested = false;
static shmem_request_hook_type prev_shmem_request_hook;
static shmem_startup_hook_type prev_shmem_startup_hook;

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

	if (refusal == NULL)
		csb_request_shared();
	if (csb_advisor)
		csb_request_advisor_shared();
	shmem_requested = true;
}

/* Runs again after a crash, with fresh shared memory. */
static void
shmem_startup(void)
{
	csb_place_pool();

	if (shmem_requested && csb_advisor)
		csb_create_advisor_shared();
	if (shmem_requested && refusal == NULL)
	{
		csb_create_shared();
		csb_assign_enabled(csb_enabled, NULL);
		sweep_routine.enabled = &csb_shared->enabled;
	}

	if (prev_shmem_startup_hook)
		prev_shmem_startup_hook();
}

/* With a plain reference, a stock server would fail to load us. */
static RegisterSweepFunction
find_hook(void)
{
	return (RegisterSweepFunction) dlsym(RTLD_DEFAULT, "StrategyRegisterSweep");
}

bool
csb_server_patched(void)
{
	return find_hook() != NULL;
}

/*
 * Start what needs no patch, and register our sweep if the server lets us.
 */
void
csb_install_hooks(void)
{
	csb_preloaded = true;
	prev_shmem_request_hook = shmem_request_hook;
	shmem_request_hook = shmem_request;
	prev_shmem_startup_hook = shmem_startup_hook;
	shmem_startup_hook = shmem_startup;
	if (csb_advisor)
		csb_register_advisor();

	if (csb_server_patched())
		refusal = find_hook() (SWEEP_API_VERSION, &sweep_routine);
	else
		refusal = "the server was built without the buffer sweep hook patch";

	if (refusal == NULL)
	{
		RegisterXactCallback(xact_callback, NULL);
		return;
	}

	if (csb_enabled)
		ereport(WARNING,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("clocksweep_batch is inactive: %s", refusal),
				 errdetail("Buffers are evicted as they would be without the library."),
				 errhint("If you only want to observe the server's own sweep, turn \"clocksweep_batch.enabled\" off.")));

	/* It may be in PostmasterContext, which child processes delete. */
	refusal = MemoryContextStrdup(TopMemoryContext, refusal);
}

/*
 * Why the server is not using our sweep right now, or NULL if it is.
 */
const char *
csb_inactive_reason(void)
{
	if (refusal != NULL)
		return refusal;
	if (csb_shared == NULL)
		return "another library did not pass on the shared memory hooks";
	if (!csb_shared->enabled)
		return "\"clocksweep_batch.enabled\" is off";
	return NULL;
}
