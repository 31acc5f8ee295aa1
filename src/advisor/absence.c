/*-------------------------------------------------------------------------
 *
 * absence.c
 *	  Saying why the advisor has no results.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "settings.h"

Absence
csb_explain_absence(AdvisorState state)
{
	Absence		absence = {.cause = "the advisor is off"};

	Assert(!advisor_has_results(state));

	if (state == ADVISOR_NEEDS_RESTART)
	{
		absence.cause = "the advisor was off when the server started";
		absence.hint = "Restart the server.";
	}
	else if (state == ADVISOR_NO_MEMORY)
	{
		absence.cause = "another library did not pass on the shared memory hooks";
		absence.hint = "Put clocksweep_batch last in \"shared_preload_libraries\", and restart the server.";
	}
	else if (state == ADVISOR_SINGLE_USER)
	{
		absence.cause = "the advisor cannot run in single-user mode";
		absence.hint = "Start the server normally.";
	}
	else if (state == ADVISOR_NOT_STARTED)
	{
		absence.cause = "the advisor's worker has not started";
		absence.hint = "It needs a free slot in \"max_worker_processes\".  See the server log.";
	}
	else if (!csb_preloaded)
		absence.hint = "Add clocksweep_batch to \"shared_preload_libraries\", turn \"clocksweep_batch.advisor\" on, and restart the server.";
	else if (!csb_advisor_at_start)
		absence.hint = "Turn \"clocksweep_batch.advisor\" on, and restart the server.";
	else
		absence.hint = "Turn \"clocksweep_batch.advisor\" on, and reload the configuration.";

	return absence;
}

/*
 * Return whether the advisor has results.  If not, tell the user why what is
 * wanted is missing.
 */
bool
csb_check_results(AdvisorState state, const char *wanted)
{
	Absence		absence;

	if (advisor_has_results(state))
		return true;

	absence = csb_explain_absence(state);
	ereport(NOTICE,
			(errmsg("clocksweep_batch has no %s: %s", wanted, absence.cause),
			 errhint("%s", absence.hint)));
	return false;
}
