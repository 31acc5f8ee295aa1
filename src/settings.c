/*-------------------------------------------------------------------------
 *
 * settings.c
 *	  The definitions of our settings.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "settings.h"

bool		csb_enabled = true;
int			csb_batch_size = 0;
int			csb_max_sweep_ticks = 4096;
bool		csb_abandon_at_xact_end = true;
bool		csb_adaptive = true;
int			csb_probation = PROBATION_OFF;
bool		csb_advisor = false;
bool		csb_numa_interleave = false;
bool		csb_prefault = false;

bool		csb_preloaded = false;
bool		csb_advisor_at_start = false;

/* Like the server's own such settings, this takes any spelling of a boolean. */
static const struct config_enum_entry probation_modes[] = {
	{"off", PROBATION_OFF, false},
	{"auto", PROBATION_AUTO, false},
	{"on", PROBATION_ON, false},
	{"false", PROBATION_OFF, true},
	{"true", PROBATION_ON, true},
	{"no", PROBATION_OFF, true},
	{"yes", PROBATION_ON, true},
	{"0", PROBATION_OFF, true},
	{"1", PROBATION_ON, true},
	{NULL, 0, false}
};

void
csb_define_settings(const SettingHooks *hooks)
{
	DefineCustomBoolVariable("clocksweep_batch.enabled",
							 "Uses the batched clock sweep to find buffers to evict.",
							 "When off, the server's own sweep is used.",
							 &csb_enabled,
							 true,
							 PGC_SIGHUP,
							 0,
							 NULL, hooks->enabled, NULL);

	DefineCustomIntVariable("clocksweep_batch.batch_size",
							"Sets the most clock sweep ticks that a process claims at once.",
							"0 chooses a value from the hardware.",
							&csb_batch_size,
							0, 0, MAX_BATCH_SIZE,
							PGC_SUSET,
							0,
							NULL, hooks->batch_size, NULL);

	DefineCustomIntVariable("clocksweep_batch.max_sweep_ticks",
							"Sets the most unpinned buffers that one search for a victim looks at.",
							"0 means no bound, as in the server's own sweep.",
							&csb_max_sweep_ticks,
							4096, 0, INT_MAX,
							PGC_SUSET,
							0,
							NULL, hooks->max_sweep_ticks, NULL);

	DefineCustomBoolVariable("clocksweep_batch.abandon_at_xact_end",
							 "Gives up the rest of a batch when a transaction ends.",
							 "When off, it stays held, and other processes wait longer before they adopt it.",
							 &csb_abandon_at_xact_end,
							 true,
							 PGC_SUSET,
							 0,
							 NULL, NULL, NULL);

	DefineCustomBoolVariable("clocksweep_batch.adaptive",
							 "Fits the size of each claim to the rate at which the process evicts.",
							 "When off, every claim is as large as the limit allows.",
							 &csb_adaptive,
							 true,
							 PGC_SUSET,
							 0,
							 NULL, NULL, NULL);

	DefineCustomEnumVariable("clocksweep_batch.probation",
							 "Learns how long to keep the pages of each table, and evicts by that.",
							 "The values \"on\" and \"auto\" mean the same.",
							 &csb_probation,
							 PROBATION_OFF,
							 probation_modes,
							 PGC_SIGHUP,
							 0,
							 NULL, hooks->probation, NULL);

	/*
	 * CREATE EXTENSION and pg_upgrade load us without preloading.  It is too
	 * late then to define server-start settings, and so we must not reserve
	 * the prefix either, or valid configuration files would draw warnings.
	 */
	if (!process_shared_preload_libraries_in_progress)
		return;
	csb_preloaded = true;

	DefineCustomBoolVariable("clocksweep_batch.advisor",
							 "Runs a worker that forecasts the reads of other buffer pools.",
							 "It takes one of \"max_worker_processes\".  If it was off at server start, turning it on takes a restart.",
							 &csb_advisor,
							 false,
							 PGC_SIGHUP,
							 0,
							 NULL, NULL, NULL);
	csb_advisor_at_start = csb_advisor;

	DefineCustomBoolVariable("clocksweep_batch.numa_interleave",
							 "Spreads the buffer pool over the NUMA nodes that the server runs on.",
							 NULL,
							 &csb_numa_interleave,
							 false,
							 PGC_POSTMASTER,
							 0,
							 NULL, NULL, NULL);

	DefineCustomBoolVariable("clocksweep_batch.prefault",
							 "Allocates the memory of the buffer pool at server start.",
							 "When off, each page is allocated when it is first used.",
							 &csb_prefault,
							 false,
							 PGC_POSTMASTER,
							 0,
							 NULL, NULL, NULL);

	MarkGUCPrefixReserved("clocksweep_batch");
}
