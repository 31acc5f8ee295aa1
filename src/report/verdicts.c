/*-------------------------------------------------------------------------
 *
 * verdicts.c
 *	  Giving the verdict on each topic.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "report/verdicts.h"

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
	[SETTING_BGWRITER_DELAY] = "bgwriter_delay",
	[SETTING_BGWRITER_LRU_MAXPAGES] = "bgwriter_lru_maxpages",
	[SETTING_BGWRITER_FLUSH_AFTER] = "bgwriter_flush_after",
	[SETTING_TRACK_IO_TIMING] = "track_io_timing",
};

/*
 * Replace a verdict that finds no need by "unknown", if it rests on too little
 * of the period.
 */
static void
require_evidence(const Evidence *evidence, Verdict *verdict)
{
	const Period *period = &evidence->period;
	double		covered = verdict->covered;
	double		length = period->until - period->from;
	const char *cause = "the rest is in doubt";

	/* If no period was asked for, shrink_hours sets the length for shrinking. */
	bool		finds_no_need = verdict->kind == VERDICT_KEEP ||
		verdict->kind == VERDICT_NOT_NEEDED ||
		(verdict->kind == VERDICT_SHRINK && period->question->seconds > 0);

	if (!finds_no_need || verdict->needs_no_evidence ||
		csb_covers_enough(period, covered))
		return;

	if (period->count == 0 || !csb_covers_enough(period, period->totals.seconds / length))
		cause = "counting began too recently";

	memset(verdict, 0, sizeof(Verdict));
	verdict->covered = covered;
	if (period->question->seconds > 0)
	{
		verdict->reason = psprintf("The evidence covers only %.0f%% of the period, where %.0f%% is needed: %s.",
								   floor(100 * covered), 100 * LEAST_SHARE, cause);
		verdict->remedy = "Ask again later, or about a shorter period.";
	}
	else
	{
		verdict->reason = psprintf("The evidence covers only %.0f s, where %d s are needed: %s.",
								   floor(covered * length), LEAST_SECONDS, cause);
		verdict->remedy = "Ask again in 1 min.";
	}
}

void
csb_judge(const Evidence *evidence, Verdict *verdicts)
{
	const char *pending = evidence->server->settings[SETTING_SHARED_BUFFERS].pending;
	const Verdict *probation = &verdicts[TOPIC_PROBATION];
	Policy		then = POLICY_SERVER;
	Policy		from_now = POLICY_SERVER;

	verdicts[TOPIC_PROBATION] = csb_judge_probation(evidence);
	verdicts[TOPIC_BATCHES] = csb_judge_batches(evidence);
	verdicts[TOPIC_STALLS] = csb_judge_stalls(evidence);
	verdicts[TOPIC_WRITER] = csb_judge_writer(evidence);

	/* Reads that probation adds are no reason for more memory. */
	if (evidence->period.probation && probation->kind != VERDICT_STOP)
		then = POLICY_PROBATION;
	if (evidence->server->probation && probation->value == NULL)
		from_now = POLICY_PROBATION;
	verdicts[TOPIC_POOL] = csb_judge_pool(evidence, then, from_now);

	for (int topic = 0; topic < NUM_TOPICS; topic++)
		require_evidence(evidence, &verdicts[topic]);

	if (pending != NULL)
		verdicts[TOPIC_POOL].reason =
			psprintf("%s  A change to %s is pending, and waits for a restart.",
					 verdicts[TOPIC_POOL].reason, pending);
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
