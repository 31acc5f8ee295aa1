/*-------------------------------------------------------------------------
 *
 * sweep.c
 *	  The verdicts on our sweep: probation, batches and the bound on searches.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "report/verdicts.h"

/* Probation is to be stopped if it adds more than this to the reads. */
#define TOLERATED_PERCENT	5

/* With no more CPUs than this, backends hardly ever queue for the hand. */
#define FEW_CPUS			4

/* On one NUMA node, the hand bears this many times the thresholds' rates. */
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
recommendation(const ServerFacts *server)
{
	return server->patched ? "Switch it on" : "Worth trying";
}

/*
 * Say how much more memory would save the given percentage of the reads.  We
 * interpolate between the two nearest pools that have figures.
 */
static const char *
equivalent_memory(const Evidence *evidence, double percent)
{
	int			low = TODAYS_FACTOR;
	double		low_percent = 0;

	for (int high = low + 1; high < NUM_FACTORS; high++)
	{
		const Comparison *pool = &evidence->pools[high];
		double		high_percent = percent_saved(pool->today[POLICY_SERVER], pool->other[POLICY_SERVER]);

		if (pool->problem != NULL)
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

/* The percentage of its reads that probation saves in today's pool */
static double
probation_percent(const Evidence *evidence)
{
	const Comparison *pool = &evidence->pools[TODAYS_FACTOR];

	return percent_saved(pool->today[POLICY_SERVER], pool->today[POLICY_PROBATION]);
}

static Verdict
judge_probation_in_use(const Evidence *evidence)
{
	const Comparison *pool = &evidence->pools[TODAYS_FACTOR];
	double		percent = probation_percent(evidence);
	Verdict		verdict = {.kind = VERDICT_IN_USE};

	if (pool->problem != NULL)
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
								  percent, equivalent_memory(evidence, percent));
	else
		verdict.reason = "In use.  Probation has saved no reads in this period.";
	return verdict;
}

static Verdict
judge_probation_unused(const Evidence *evidence)
{
	const Comparison *pool = &evidence->pools[TODAYS_FACTOR];
	const char *costs_little = csb_why_reads_cost_little(evidence);
	double		saved = pool->today[POLICY_SERVER] - pool->today[POLICY_PROBATION];
	double		percent = probation_percent(evidence);
	bool		saves_enough = pool->problem == NULL && percent > 0 &&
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

	if (saves_enough && worth == WORTH_IT)
	{
		advise(&verdict, VERDICT_USE, SETTING_PROBATION, "on");
		verdict.reason = psprintf("%s: probation %s%s.", recommendation(evidence->server),
								  saving, equivalent_memory(evidence, percent));
	}
	else if (costs_little != NULL &&
			 (pool->problem != NULL || pool->busy_part_in_doubt || worth == WORTH_UNKNOWN ||
			  !csb_covers_enough(&evidence->period, pool->covered)))
	{
		verdict.reason = psprintf("Not needed.  %s", costs_little);
		verdict.has_reads = false;
		verdict.covered = evidence->load.covered;
	}
	else if (pool->problem != NULL || pool->busy_part_in_doubt)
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
								  csb_waiting_ms(pool, saved, pool->most_ms));
	return verdict;
}

/*
 * The verdict describes the period.  If probation has been switched since, the
 * change that it advises, if any, must still start from today's setting.
 */
Verdict
csb_judge_probation(const Evidence *evidence)
{
	const Comparison *pool = &evidence->pools[TODAYS_FACTOR];
	double		percent = probation_percent(evidence);
	bool		was_on = evidence->period.probation;
	Verdict		in_use = judge_probation_in_use(evidence);
	Verdict		unused = judge_probation_unused(evidence);
	Verdict		verdict = was_on ? in_use : unused;
	Verdict		today = was_on ? unused : in_use;

	if (was_on == evidence->server->probation || verdict.kind == VERDICT_UNKNOWN)
		return verdict;

	verdict.reason = was_on ? "Probation was in use then, and is off now." :
		"Probation was not in use then, and is on now.";
	if (pool->problem == NULL)
		verdict.reason = psprintf("%s  It %s%s %.0f%% %s the reads.%s",
								  verdict.reason, was_on ? "" : "would have ",
								  percent < 0 ? "added" : "saved", fabs(percent),
								  percent < 0 ? "to" : "of",
								  today.value ? "  Switch it back." : "");
	advise(&verdict, verdict.kind, SETTING_PROBATION, today.value);
	if (today.value != NULL)
	{
		verdict.reads_now = today.reads_now;
		verdict.reads_then = today.reads_then;
	}
	return verdict;
}

/*
 * Say how many of the writes to the hand that the server's sweep would have made
 * were avoided.  That sweep writes once for each tick.  Probation takes many
 * more ticks than it would have, so there we count only the one tick that each
 * allocation needs at least.
 */
static const char *
writes_avoided(const Period *period)
{
	double		servers_writes = 0;

	for (int i = 0; i < period->count; i++)
	{
		const HandCounts *hand = &period->intervals[i].hand;

		servers_writes += (hand->probation & WAS_ON) ? hand->allocations : hand->ticks;
	}
	if (servers_writes <= period->hand.writes)
		return "";

	return psprintf("  That avoided %s%.0f writes to the hand a second, or %.0f%%.",
					(period->hand.probation & WAS_ON) ? "at least " : "",
					(servers_writes - period->hand.writes) / period->totals.seconds,
					percent_saved(servers_writes, period->hand.writes));
}

/*
 * Would batches help?  That goes by the rate of allocations in the busiest ten
 * seconds, as in examples/do-i-need-it.sql.  The thresholds come from a model.
 */
static Verdict
judge_need_for_batches(const Evidence *evidence)
{
	const ServerFacts *server = evidence->server;
	double		scale = server->numa_nodes > 1 ? 1 : ONE_NODE_FACTOR;
	double		maybe = scale * evidence->thresholds[MAYBE_RATE];
	double		likely = scale * evidence->thresholds[LIKELY_RATE];
	double		peak = evidence->period.peaks.allocations;
	const char *model;
	Verdict		verdict = {.kind = VERDICT_NOT_NEEDED,.covered = 1};

	if (server->cpus <= FEW_CPUS)
	{
		verdict.reason = psprintf("Not needed with %d CPU%s.",
								  server->cpus, server->cpus == 1 ? "" : "s");
		verdict.needs_no_evidence = true;
		return verdict;
	}
	verdict.covered = csb_watched_share(&evidence->period);
	if (verdict.covered == 0)
		return csb_unknown(&evidence->load);

	model = psprintf("up to %.0f allocations a second, where a model of %s has queues from %.0f",
					 peak, server->numa_nodes > 1 ? "several nodes" : "one node",
					 Min(maybe, likely));
	if (peak < Min(maybe, likely))
	{
		verdict.reason = psprintf("Not needed: %s.", model);
		return verdict;
	}

	verdict.kind = peak >= likely ? VERDICT_USE : VERDICT_MAYBE;
	verdict.reason = psprintf("%s: %s.",
							  peak >= likely ? "Likely to help" : "They may help", model);
	if (!server->our_sweep)
		advise(&verdict, verdict.kind, SETTING_ENABLED, "on");
	else if (strcmp(server->settings[SETTING_BATCH_SIZE].value, "1") == 0)
		advise(&verdict, verdict.kind, SETTING_BATCH_SIZE, "0");
	else
		verdict.reason = psprintf("%s  %s", verdict.reason,
								  server->batch_limit > 1 ? "They have been switched on since." :
								  "The pool is too small for batches with so many connections.");
	return verdict;
}

Verdict
csb_judge_batches(const Evidence *evidence)
{
	const ServerFacts *server = evidence->server;
	const Period *period = &evidence->period;
	Verdict		need = judge_need_for_batches(evidence);
	Verdict		verdict = {.kind = VERDICT_IN_USE,.covered = 1};

	/*
	 * Other sessions can have another limit than ours, and the counts show
	 * that.  But up to a pool of ticks may have been claimed before the
	 * period.
	 */
	if (!period->our_sweep ||
		(server->batch_limit == 1 && period->hand.ticks <= period->hand.writes + NBuffers))
		return need;

	if (server->our_sweep && server->batch_limit > 1)
		verdict.reason = psprintf("In use, with up to %d ticks in a claim.%s",
								  server->batch_limit, writes_avoided(period));
	else
	{
		verdict.reason = psprintf("In use in that period, but not with this session's settings now.%s",
								  writes_avoided(period));
		if (need.kind == VERDICT_USE)
			advise(&verdict, VERDICT_IN_USE, need.setting, need.value);
	}
	return verdict;
}

/* The share of a period that lies after the last reset of our sweep's counters */
static double
counted_share(const Period *period)
{
	double		from = Max(period->from, counted_since(period->question));

	if (from >= period->until)
		return 0;
	return (period->until - from) / (period->until - period->from);
}

/* The counts of those intervals in which our sweep was in use throughout */
static HandCounts
our_counts(const Period *period)
{
	HandCounts	counts = {0};

	for (int i = 0; i < period->count; i++)
	{
		const HandCounts *hand = &period->intervals[i].hand;

		if (hand->our_sweep == WAS_ON)
			add_hand_counts(&counts, hand);
	}
	return counts;
}

/*
 * Each role can have its own max_sweep_ticks.  So our own session's bound proves
 * nothing, and we go by the stalls that were counted.
 */
Verdict
csb_judge_stalls(const Evidence *evidence)
{
	const ServerFacts *server = evidence->server;
	const Period *period = &evidence->period;
	bool		in_use = period->our_sweep && server->bounded;
	HandCounts	counts = in_use ? our_counts(period) : period->hand;
	const char *opening = in_use ? "In use" : "Not needed";
	double		longest_ms;
	Verdict		verdict = {
		.kind = in_use ? VERDICT_IN_USE : VERDICT_NOT_NEEDED,
		.covered = csb_watched_share(period),
	};

	/* Our sweep counts its stalls without the advisor, though not by period. */
	if (server->our_sweep && period->question->past.history == NULL)
	{
		counts.stalls = server->searches.stalls;
		counts.longest_stall = server->searches.longest;
		verdict.covered = counted_share(period);
	}
	else if (counts.stalls == 0 && verdict.covered == 0 && !in_use)
		return csb_unknown(&evidence->load);

	longest_ms = counts.longest_stall * server->tick_ms;
	if (counts.stalls == 0)
		verdict.reason = psprintf("%s.  No search has stalled%s.", opening,
								  in_use ? " with the bound" : "");
	else if (longest_ms < evidence->thresholds[STALL_MS])
		verdict.reason = psprintf("%s.  The longest stall took only about %.1f ms.",
								  opening, longest_ms);
	else if (!server->our_sweep || !server->bounded)
	{
		if (server->bounded)
			advise(&verdict, VERDICT_USE, SETTING_ENABLED, "on");
		else
			advise(&verdict, VERDICT_USE, SETTING_MAX_SWEEP_TICKS, "4096");
		verdict.reason = psprintf("%s: its bound would end stalls of up to %.1f ms.",
								  recommendation(server), longest_ms);
	}
	else if (!period->our_sweep)
	{
		verdict.kind = VERDICT_USE;
		verdict.reason = psprintf("Searches stalled for up to %.1f ms then.  The bound is on now.",
								  longest_ms);
	}
	else
	{
		verdict.kind = VERDICT_USE;
		verdict.reason = psprintf("Searches stalled for up to %.1f ms, so they lacked the bound that this session has.",
								  longest_ms);
		verdict.remedy = "Look for a role or database that sets max_sweep_ticks, with \\drds.  If that is mended, run clocksweep_batch_reset().";
	}
	return verdict;
}
