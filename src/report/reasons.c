/*-------------------------------------------------------------------------
 *
 * reasons.c
 *	  Reasons and phrases that the verdicts on several topics share.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "pgtime.h"
#include "report/reasons.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

/* The size of a pool, for people */
char *
csb_pool_size(int factor)
{
	return TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum(pool_bytes(factor))));
}

/* The size of a pool, as a value for shared_buffers */
char *
csb_pool_setting(int64 bytes)
{
	long long	kilobytes = bytes / 1024;

	if (kilobytes % 1024 == 0)
		return psprintf("%lldMB", kilobytes / 1024);
	return psprintf("%lldkB", kilobytes);
}

/* A time of the history's clock, for people */
char *
csb_time_of(const Evidence *evidence, double time)
{
	pg_time_t	wall = timestamptz_to_time_t(wall_time(&evidence->period.question->past, time));
	char		buffer[128];

	pg_strftime(buffer, sizeof(buffer), "%Y-%m-%d %H:%M:%S %Z", pg_localtime(&wall, session_timezone));
	return pstrdup(buffer);
}

/*
 * The verdict where a comparison cannot be trusted, or had to leave out the
 * period's busiest part.
 */
Verdict
csb_unknown(const Comparison *comparison)
{
	Verdict		verdict = {
		.reason = comparison->problem,
		.remedy = comparison->remedy,
	};

	if (comparison->problem == NULL)
	{
		Assert(comparison->busy_part_in_doubt);
		verdict.reason = psprintf("The busiest part of the period is in doubt.  %s", comparison->left_out->cause);
		verdict.remedy = "Ask again after the next busy time, or about another period.";
	}
	return verdict;
}

/*
 * The verdict where we know how many reads a change saves, but not their time.
 */
Verdict
csb_unknown_worth(const Comparison *comparison, const char *change, double now, double then)
{
	const char *saving = psprintf("%s would save %.0f%% of the reads", change, percent_saved(now, then));
	Verdict		verdict = {
		.has_reads = true,
		.reads_now = now,
		.reads_then = then,
		.covered = comparison->covered,
	};

	if (comparison->timing == TIMING_WITH_SCANS)
	{
		verdict.reason = psprintf("%s, but this server times them together with scans and temporary tables.", saving);
		verdict.remedy = "Ask again after a minute without those.";
	}
	else
	{
		verdict.reason = psprintf("%s, but %s.", saving,
								  comparison->timing == TIMING_NONE ? "their cost is unknown" :
								  "only some sessions time them");
		verdict.remedy = TIMING_REMEDY;
		verdict.needs_timing = true;
	}
	return verdict;
}

/*
 * If even saving all reads would not pay, say why; otherwise return NULL.  This
 * needs no model, and so holds while the advisor is still learning.
 */
const char *
csb_why_reads_cost_little(const Evidence *evidence)
{
	const Comparison *load = &evidence->load;
	double		reads = load->observed - load->by_rings;
	Worth		worth = csb_worth(evidence, load, reads);

	if (load->problem != NULL || load->busy_part_in_doubt)
		return NULL;
	if (worth == WORTH_TOO_CHEAP)
		return psprintf("Reads take only %.3f ms, as if from the kernel's cache.",
						csb_waiting_ms(load, 1, load->most_ms));
	if (worth == WORTH_TOO_LITTLE)
		return psprintf("Sessions wait for reads %s %.0f ms a second.",
						load->timing == TIMING_EXACT ? "only" : "at most",
						csb_waiting_ms(load, reads, load->most_ms));
	return NULL;
}
