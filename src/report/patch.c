/*-------------------------------------------------------------------------
 *
 * patch.c
 *	  The verdicts on what the patch brings: probation, batches and the bound.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "report/evidence.h"

/* Probation is to be stopped if it adds more than this to the reads. */
#define TOLERATED_PERCENT	5

/* With no more CPUs than this, backends hardly ever queue for the hand. */
#define FEW_CPUS			4

/* The rates are for several NUMA nodes.  On one, the hand takes more. */
#define ONE_NODE_FACTOR		4

static void
advise(Verdict *verdict, VerdictKind kind, SettingId setting, const char *value)
{
	verdict->kind = kind;
	verdict->setting = setting;
	verdict->value = value;
}

/* How a verdict in favour of the patch begins */
static const char *
invitation(const ServerFacts *server)
{
	return server->patched ? "Switch it on" : "Worth trying";
}

/*
 * Say how much memory would save as many reads as probation does, by the line
 * between two known pools.
 */
static const char *
like_memory(const Evidence *evidence, double percent)
{
	int			low = TODAYS_FACTOR;
	double		low_percent = 0;

	for (int high = low + 1; high < NUM_FACTORS; high++)
	{
		const Comparison *pool = &evidence->pools[high];
		double		high_percent = percent_saved(pool->today[POLICY_SERVER], pool->other[POLICY_SERVER]);

		if (pool->doubt != NULL)
			continue;
		if (high_percent >= percent && percent > low_percent)
		{
			double		part = (percent - low_percent) / (high_percent - low_percent);
			double		bytes = pool_bytes(low) + part * (pool_bytes(high) - pool_bytes(low));

			return psprintf(", like adding about %.0f MB to the pool",
							ceil((bytes - pool_bytes(TODAYS_FACTOR)) / (1024 * 1024)));
		}
		low = high;
		low_percent = high_percent;
	}
	return low == TODAYS_FACTOR ? "" : psprintf(", more than a pool of %s would", csb_pool_size(low));
}

static Verdict
judge_probation_in_use(const Evidence *evidence)
{
	const Comparison *pool = &evidence->pools[TODAYS_FACTOR];
	double		percent = percent_saved(pool->today[POLICY_SERVER], pool->today[POLICY_PROBATION]);
	Verdict		verdict = {.kind = VERDICT_IN_USE};

	if (pool->doubt != NULL)
	{
		verdict.reason = "In use.  What probation saves is not known yet.";
		return verdict;
	}

	verdict.covered = pool->covered;
	verdict.has_reads = true;
	verdict.reads_now = verdict.reads_then = pool->today[POLICY_PROBATION];
	if (percent < -TOLERATED_PERCENT)
	{
		advise(&verdict, VERDICT_STOP, SETTING_PROBATION, "off");
		verdict.reads_then = pool->today[POLICY_SERVER];
		verdict.reason = psprintf("Switch probation off: it adds %.0f%% to the reads.", -percent);
	}
	else if (percent >= 1)
		verdict.reason = psprintf("In use.  Probation saves %.0f%% of the reads%s.",
								  percent, like_memory(evidence, percent));
	else
		verdict.reason = "In use.  Probation has saved no reads in this period.";
	return verdict;
}

Verdict
csb_judge_probation(const Evidence *evidence)
{
	const Comparison *pool = &evidence->pools[TODAYS_FACTOR];
	const char *nothing_pays = csb_why_nothing_pays(evidence);
	double		saved = pool->today[POLICY_SERVER] - pool->today[POLICY_PROBATION];
	double		percent = percent_saved(pool->today[POLICY_SERVER], pool->today[POLICY_PROBATION]);
	bool		saves_enough = pool->doubt == NULL && percent > 0 &&
		percent >= evidence->thresholds[MIN_PERCENT];
	const char *saving = psprintf("would save %.0f%% of the reads", percent);
	Worth		worth = csb_worth(evidence, pool, saved);
	Verdict		verdict = {
		.kind = VERDICT_NOT_NEEDED,
		.has_reads = true,
		.reads_now = pool->today[POLICY_SERVER],
		.reads_then = pool->today[POLICY_PROBATION],
		.covered = pool->covered,
	};

	if (evidence->server->probation)
		return judge_probation_in_use(evidence);

	if (saves_enough && worth == WORTH_IT)
	{
		advise(&verdict, VERDICT_USE, SETTING_PROBATION, "on");
		verdict.reason = psprintf("%s: probation %s%s.", invitation(evidence->server),
								  saving, like_memory(evidence, percent));
	}
	else if (nothing_pays != NULL && (pool->doubt != NULL || pool->lacks_peak || worth == WORTH_UNKNOWN))
	{
		verdict.reason = psprintf("Not needed.  %s", nothing_pays);
		verdict.has_reads = false;
		verdict.covered = evidence->load.covered;
	}
	else if (pool->doubt != NULL || pool->lacks_peak)
		return csb_unknown(pool);
	else if (!saves_enough)
		verdict.reason = percent < 1 ? "Not needed.  Probation would save no reads." :
			psprintf("Not needed.  Probation would save only %.0f%% of the reads.", percent);
	else if (worth == WORTH_UNKNOWN)
		return csb_unknown_worth(pool, "Probation", verdict.reads_now, verdict.reads_then);
	else if (worth == WORTH_TOO_CHEAP)
		verdict.reason = psprintf("Not needed for such cheap reads.  Probation %s.", saving);
	else
		verdict.reason = psprintf("Not needed.  Probation would save only %.0f ms of waiting a second.",
								  saved * pool->most_ms);
	return verdict;
}

/*
 * Batches are judged by the rate of allocations in the busiest interval, as in
 * examples/do-i-need-it.sql.  That rule comes from a model.
 */
Verdict
csb_judge_batches(const Evidence *evidence)
{
	const ServerFacts *server = evidence->server;
	const Period *period = &evidence->period;
	const HandCounts *hand = &period->hand;
	double		scale = server->numa_nodes > 1 ? 1 : ONE_NODE_FACTOR;
	double		maybe = scale * evidence->thresholds[MAYBE_RATE];
	double		likely = scale * evidence->thresholds[LIKELY_RATE];
	double		peak = 0;
	const char *model;
	Verdict		verdict = {
		.kind = VERDICT_NOT_NEEDED,
		.covered = 1,
	};

	if (server->our_sweep && server->batch_limit > 1)
	{
		verdict.kind = VERDICT_IN_USE;
		verdict.reason = psprintf("In use, with up to %d ticks in a claim.", server->batch_limit);
		if (hand->ticks > hand->writes)
			verdict.reason = psprintf("%s  That avoided %.0f writes to the hand a second, or %.0f%%.",
									  verdict.reason, (hand->ticks - hand->writes) / period->totals.seconds,
									  percent_saved(hand->ticks, hand->writes));
		return verdict;
	}
	if (server->cpus <= FEW_CPUS)
	{
		verdict.reason = psprintf("Not needed with %d CPU%s.", server->cpus, server->cpus == 1 ? "" : "s");
		return verdict;
	}
	if (evidence->load.doubt != NULL)
		return csb_unknown(&evidence->load);

	for (int i = 0; i < period->count; i++)
		peak = Max(peak, csb_peak_rate(period, &period->intervals[i], period->intervals[i].hand.allocations));
	verdict.covered = csb_watched_share(period);
	model = psprintf("up to %.0f allocations a second, where a model of %s has queues from %.0f",
					 peak, server->numa_nodes > 1 ? "several nodes" : "one node", Min(maybe, likely));

	if (peak < Min(maybe, likely))
	{
		verdict.reason = psprintf("Not needed: %s.", model);
		return verdict;
	}

	verdict.kind = peak >= likely ? VERDICT_USE : VERDICT_MAYBE;
	verdict.reason = psprintf("%s: %s.", peak >= likely ? "Likely to help" : "They may help", model);
	if (!server->our_sweep)
		advise(&verdict, verdict.kind, SETTING_ENABLED, "on");
	else if (strcmp(server->settings[SETTING_BATCH_SIZE].value, "1") == 0)
		advise(&verdict, verdict.kind, SETTING_BATCH_SIZE, "0");
	else
		verdict.reason = psprintf("%s  The pool is too small for batches with so many connections.", verdict.reason);
	return verdict;
}

Verdict
csb_judge_stalls(const Evidence *evidence)
{
	const ServerFacts *server = evidence->server;
	HandCounts	counts = evidence->period.hand;
	double		longest_ms;
	Verdict		verdict = {
		.kind = VERDICT_NOT_NEEDED,
		.covered = csb_watched_share(&evidence->period),
	};

	if (server->our_sweep && server->bounded)
	{
		verdict.kind = VERDICT_IN_USE;
		verdict.reason = "In use.  The bound rules out stalls.";
		verdict.covered = 1;
		return verdict;
	}

	/* Our sweep counts its stalls without the advisor, though not by period. */
	if (server->our_sweep && evidence->period.question->past.history == NULL)
	{
		counts.stalls = server->searches.stalls;
		counts.longest_stall = server->searches.longest;
	}
	else if (counts.stalls == 0 && verdict.covered == 0)
		return csb_unknown(&evidence->load);

	longest_ms = counts.longest_stall * server->tick_ms;
	if (counts.stalls == 0)
		verdict.reason = "Not needed.  No search has stalled.";
	else if (longest_ms < evidence->thresholds[STALL_MS])
		verdict.reason = psprintf("Not needed.  The longest stall took only about %.1f ms.", longest_ms);
	else
	{
		if (server->bounded)
			advise(&verdict, VERDICT_USE, SETTING_ENABLED, "on");
		else
			advise(&verdict, VERDICT_USE, SETTING_MAX_SWEEP_TICKS, "4096");
		verdict.reason = psprintf("%s: its bound would end stalls of up to %.1f ms.", invitation(server), longest_ms);
	}
	return verdict;
}
