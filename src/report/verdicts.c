/*-------------------------------------------------------------------------
 *
 * verdicts.c
 *	  Giving the verdicts, and the wording that they share.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "pgtime.h"
#include "report/evidence.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

const char *const csb_threshold_names[NUM_THRESHOLDS] = {
	[MIN_PERCENT] = "min_percent",
	[MIN_SAVED_MS] = "min_saved_ms",
	[CACHED_MS] = "cached_ms",
	[STALL_MS] = "stall_ms",
	[MIN_POOLS] = "min_pools",
	[SHRINK_HOURS] = "shrink_hours",
	[SHRINK_READS] = "shrink_reads",
	[MAYBE_RATE] = "maybe",
	[LIKELY_RATE] = "likely",
};

const char *const csb_setting_names[NUM_SETTINGS] = {
	[SETTING_SHARED_BUFFERS] = "shared_buffers",
	[SETTING_ENABLED] = "clocksweep_batch.enabled",
	[SETTING_PROBATION] = "clocksweep_batch.probation",
	[SETTING_MAX_SWEEP_TICKS] = "clocksweep_batch.max_sweep_ticks",
	[SETTING_BATCH_SIZE] = "clocksweep_batch.batch_size",
	[SETTING_TRACK_IO_TIMING] = "track_io_timing",
};

/* The size of a pool, for people */
char *
csb_pool_size(int factor)
{
	return TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum(pool_bytes(factor))));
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
 * The verdict where a comparison is in doubt, or lacks the period's busy part.
 */
Verdict
csb_unknown(const Comparison *comparison)
{
	Verdict		verdict = {
		.reason = comparison->doubt,
		.remedy = comparison->remedy,
	};

	if (comparison->doubt == NULL)
	{
		Assert(comparison->lacks_peak);
		verdict.reason = psprintf("The busiest part of the period is in doubt.  %s", comparison->left_out->cause);
		verdict.remedy = "Ask again after the next busy time, or about another period.";
	}
	return verdict;
}

/*
 * The verdict where a saving is known, but not what it is worth.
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
		verdict.remedy = "Turn track_io_timing on for all sessions, and ask again in 1 min.";
		verdict.needs_timing = true;
	}
	return verdict;
}

/*
 * If even saving all reads would not pay, say why; otherwise return NULL.  This
 * needs no model, and so holds while the advisor is still learning.
 */
const char *
csb_why_nothing_pays(const Evidence *evidence)
{
	const Comparison *load = &evidence->load;
	double		reads = load->observed - load->by_rings;
	Worth		worth = csb_worth(evidence, load, reads);

	if (load->doubt != NULL || load->lacks_peak)
		return NULL;
	if (worth == WORTH_TOO_CHEAP)
		return psprintf("Reads take only %.3f ms, as if from the kernel's cache.", load->most_ms);
	if (worth == WORTH_TOO_LITTLE)
		return psprintf("Sessions wait for reads %s %.0f ms a second.",
						load->timing == TIMING_EXACT ? "only" : "at most", reads * load->most_ms);
	return NULL;
}

void
csb_judge(const Evidence *evidence, Verdict *verdicts)
{
	verdicts[TOPIC_PROBATION] = csb_judge_probation(evidence);
	verdicts[TOPIC_BATCHES] = csb_judge_batches(evidence);
	verdicts[TOPIC_STALLS] = csb_judge_stalls(evidence);

	/* Reads that probation adds are no reason for more memory. */
	verdicts[TOPIC_POOL] =
		csb_judge_pool(evidence,
					   verdicts[TOPIC_PROBATION].kind == VERDICT_IN_USE ? POLICY_PROBATION : POLICY_SERVER);
}

/*
 * Fill in a verdict for each topic.
 */
void
csb_give_verdicts(const Question *question, Verdict *verdicts)
{
	Evidence	evidence;

	csb_gather_evidence(question, &evidence);
	csb_judge(&evidence, verdicts);
}
