/*-------------------------------------------------------------------------
 *
 * activity.c
 *	  Whether the server is using our sweep, and if not, why.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "clock.h"
#include "sweep/sweep.h"
#include "utils/memutils.h"

bool		csb_have_sweep = false;

/* Why our sweep is not registered, or NULL if it is */
static const char *refusal = "the library was not loaded via \"shared_preload_libraries\"";

/*
 * Record the server's answer to our attempt to register; NULL means success.
 */
void
csb_set_refusal(const char *reason)
{
	/* The text may be in PostmasterContext, which child processes delete. */
	refusal = reason ? MemoryContextStrdup(TopMemoryContext, reason) : NULL;
}

bool
csb_sweep_registered(void)
{
	return refusal == NULL;
}

/*
 * Return why the server is not using our sweep right now, or NULL if it is.
 */
const char *
csb_inactive_reason(void)
{
	if (refusal != NULL)
		return refusal;
	if (!csb_have_sweep)
		return "another library did not pass on the shared memory hooks";
	if (!csb_clock->enabled)
		return "\"clocksweep_batch.enabled\" is off";
	return NULL;
}
