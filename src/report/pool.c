/*-------------------------------------------------------------------------
 *
 * pool.c
 *	  The verdict on the size of the pool.
 *
 * Growing is judged by the period's busiest hour.  A larger pool may save some
 * of the reads that the models leave out, but we suppose that it saves none.
 * Shrinking can do harm, so it must have been safe in every short interval.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "report/verdicts.h"

#define LARGEST_FACTOR		(NUM_FACTORS - 1)

/*
 * A slightly larger pool saves little even where a much larger one would pay.
 * So "keep" needs figures for a pool of at least this many times today's.
 */
#define LEAST_KNOWN_FACTOR		2

/* A verdict mentions the unmodelled reads if they are over this share. */
#define NOTABLE_SHARE		0.04

/* A server that uses no more pages a second than this counts as idle. */
#define IDLE_RATE			10

/* The server refuses a smaller pool. */
#define FEWEST_BUFFERS		16

/*
 * These caveats show only in a sum of intervals.  They mean that the models may
 * lack some of the load, which a smaller pool would have to read.
 */
#define MODEL_CAVEATS	(CAVEAT(UNSEEN_READS) | CAVEAT(MODEL_MISMATCH))

static double
percent_for(const Evidence *evidence, Policy policy, int factor)
{
	const Comparison *pool = &evidence->pools[factor];

	return percent_saved(pool->today[policy], pool->other[policy]);
}

static Worth
worth_of(const Evidence *evidence, Policy policy, int factor)
{
	const Comparison *pool = &evidence->pools[factor];

	return csb_worth(evidence, pool, pool->today[policy] - pool->other[policy]);
}

static bool
rings_matter(const Comparison *comparison)
{
	return comparison->by_rings > NOTABLE_SHARE * comparison->observed;
}

/*
 * Does a larger pool save enough reads for its memory?
 *
 * A pool of N times the size must save min_percent * max(N - 1, 1).  But where
 * the data in use is far larger than any of these pools, none can.  The savings
 * then grow in line with the memory, so that four pools save up to 1.5 times
 * what three do, and the largest pool is a first step.
 */
static bool
saves_enough(const Evidence *evidence, Policy policy, int factor)
{
	double		percent = percent_for(evidence, policy, factor);
	double		least = evidence->thresholds[MIN_PERCENT];

	if (evidence->pools[factor].problem != NULL || percent <= 0)
		return false;
	if (percent >= least * Max(csb_size_factors[factor] - 1, 1))
		return true;
	return factor == LARGEST_FACTOR && percent >= least &&
		evidence->pools[factor - 1].problem == NULL &&
		percent >= 1.3 * percent_for(evidence, policy, factor - 1);
}

/*
 * Of the larger pools that save enough reads, return the best, or today's if
 * there is none.  One that also saves enough waiting comes first.  Among equals,
 * we charge min_percent for each further pool of memory, and take the one with
 * the largest saving left.
 */
static int
best_larger(const Evidence *evidence, Policy policy)
{
	int			best = TODAYS_FACTOR;
	Worth		best_worth = WORTH_TOO_LITTLE;
	double		best_gain = 0;

	for (int factor = TODAYS_FACTOR + 1; factor < NUM_FACTORS; factor++)
	{
		Worth		worth = worth_of(evidence, policy, factor);
		double		gain = percent_for(evidence, policy, factor) -
			evidence->thresholds[MIN_PERCENT] * csb_size_factors[factor];

		if (saves_enough(evidence, policy, factor) &&
			(best == TODAYS_FACTOR || worth < best_worth || (worth == best_worth && gain > best_gain)))
		{
			best = factor;
			best_worth = worth;
			best_gain = gain;
		}
	}
	return best;
}

/* Return the largest pool whose figures can be trusted, or today's. */
static int
largest_known(const Evidence *evidence)
{
	int			factor = LARGEST_FACTOR;

	while (factor > TODAYS_FACTOR && evidence->pools[factor].problem != NULL)
		factor--;
	return factor;
}

/* A sentence to follow a verdict, if the largest pools have no figures yet */
static const char *
note_on_larger_pools(const Evidence *evidence)
{
	int			known = largest_known(evidence);

	if (known == LARGEST_FACTOR)
		return "";
	return psprintf("  More than %s may pay, but is not known yet.", csb_pool_size(known));
}

static void
advise_pool(Verdict *verdict, VerdictKind kind, int factor)
{
	verdict->kind = kind;
	verdict->factor = factor;
	verdict->setting = SETTING_SHARED_BUFFERS;
	verdict->value = csb_pool_setting(pool_bytes(factor));
}

static Verdict
keep(const Comparison *basis, const char *why)
{
	Verdict		verdict = {
		.kind = VERDICT_KEEP,
		.reason = psprintf("Keep it.  %s", why),
		.has_reads = true,
		.reads_now = basis->observed,
		.reads_then = basis->observed,
		.covered = basis->covered,
	};

	if (rings_matter(basis))
		verdict.reason = psprintf("%s  Vacuum, COPY and unfinished scans make %.0f%% of the reads, and are not forecast.",
								  verdict.reason, 100 * basis->by_rings / basis->observed);
	return verdict;
}

/*
 * Would a larger pool pay?  If not, the verdict is to keep today's.
 */
static Verdict
judge_growing(const Evidence *evidence, Policy policy)
{
	int			factor = best_larger(evidence, policy);
	int			known = largest_known(evidence);
	const Comparison *pool = &evidence->pools[factor == TODAYS_FACTOR ? known : factor];
	const char *costs_little = csb_why_reads_cost_little(evidence);
	const char *size = csb_pool_size(factor);
	double		percent = percent_for(evidence, policy, factor);
	double		saved = pool->today[policy] - pool->other[policy];
	Worth		worth = worth_of(evidence, policy, factor);

	if (factor != TODAYS_FACTOR && worth == WORTH_IT)
	{
		Verdict		verdict = {
			.has_reads = true,
			.reads_now = pool->today[policy],
			.reads_then = pool->other[policy],
			.covered = pool->covered,
		};

		advise_pool(&verdict, VERDICT_GROW, factor);
		verdict.reason = psprintf("Grow it to %s: %s%.0f%% fewer reads, and %.0f ms less waiting a second.%s",
								  size, rings_matter(pool) ? "at least " : "", percent,
								  csb_waiting_ms(pool, saved, pool->least_ms), note_on_larger_pools(evidence));
		return verdict;
	}

	if (costs_little != NULL)
		return keep(&evidence->load, costs_little);
	if (factor != TODAYS_FACTOR && worth == WORTH_UNKNOWN)
		return csb_unknown_worth(pool, size, pool->today[policy], pool->other[policy]);
	if (csb_size_factors[known] < LEAST_KNOWN_FACTOR)
		return csb_unknown(&evidence->pools[known + 1]);
	if (pool->busy_part_in_doubt)
		return csb_unknown(pool);

	if (factor == TODAYS_FACTOR)
		return keep(pool, psprintf("A larger one would save too few reads.%s", note_on_larger_pools(evidence)));
	if (worth == WORTH_TOO_CHEAP)
		return keep(pool, psprintf("%s would save %.0f%% of the reads, but they are as cheap as from the kernel's cache.",
								   size, percent));
	return keep(pool, psprintf("%s would save only %.0f ms of waiting a second.%s",
							   size, csb_waiting_ms(pool, saved, pool->most_ms), note_on_larger_pools(evidence)));
}

/*
 * If we cannot trust what the models say of a smaller pool, say why.  Otherwise
 * return NULL.
 */
static const char *
obstacle_to_shrinking(const Evidence *evidence, Policy policy, int factor)
{
	const Period *period = &evidence->period;
	const SmallerPeaks *worst = &period->peaks.smaller[factor];
	double		harmless = evidence->thresholds[SHRINK_READS];
	CaveatSet	of_interval = 0;
	CaveatSet	of_sums = MODEL_CAVEATS &
		(csb_caveats(&period->totals, factor) | evidence->pools[factor].hours_caveats);

	/*
	 * The worker is late just when the server is busy, so an interval with a
	 * caveat cannot be left out, unless it was next to idle.
	 */
	if (worst->caveat_uses > Min(harmless, IDLE_RATE))
		of_interval = worst->caveats;

	/* Even a few of a scan's hits can be more reads than are allowed. */
	if ((of_interval & CAVEAT(RING_HITS)) ||
		worst->added_with_scans[policy] > harmless)
		return "A smaller one may lose a table that vacuum, COPY or an unfinished scan reads through a ring.";
	if (of_interval != 0)
		return psprintf("A smaller one is in doubt (%s) at %s.",
						csb_first_caveat(of_interval)->code,
						csb_time_of(evidence, worst->caveat_start));
	if (of_sums != 0)
		return psprintf("A smaller one is in doubt (%s).",
						csb_first_caveat(of_sums)->code);
	return NULL;
}

/*
 * Amend a verdict that advises no larger pool, if a smaller one would have done
 * in every interval.
 */
static void
judge_shrinking(const Evidence *evidence, Policy policy, Verdict *verdict)
{
	const Period *period = &evidence->period;
	double		hours = evidence->thresholds[SHRINK_HOURS];
	const char *obstacle = NULL;

	for (int factor = 0; factor < TODAYS_FACTOR; factor++)
	{
		const SmallerPeaks *worst = &period->peaks.smaller[factor];
		double		added = worst->added[policy];
		const char *size = csb_pool_size(factor);

		if (pool_bytes(factor) < FEWEST_BUFFERS * BLCKSZ ||
			added > evidence->thresholds[SHRINK_READS])
			continue;

		obstacle = obstacle_to_shrinking(evidence, policy, factor);
		if (obstacle != NULL)
			continue;

		if (period->totals.seconds < hours * SECS_PER_HOUR)
		{
			obstacle = psprintf("%s would have done so far, but shrinking needs %g hours of evidence.",
								size, hours);
			if (verdict->kind == VERDICT_KEEP)
				verdict->remedy = psprintf("Change nothing.  Ask again once the period covers %g hours.",
										   hours);
			break;
		}

		memset(verdict, 0, sizeof(Verdict));
		verdict->reason = psprintf("Shrink it to %s.  That would add at most %.0f reads a second.",
								   size, added);
		verdict->has_reads = true;
		verdict->reads_now = worst->reads[policy];
		verdict->reads_then = worst->reads[policy] + added;
		verdict->covered = csb_watched_share(period);
		advise_pool(verdict, VERDICT_SHRINK, factor);
		return;
	}

	if (obstacle != NULL && verdict->kind == VERDICT_KEEP)
		verdict->reason = psprintf("%s  %s", verdict->reason, obstacle);
}

/*
 * A need for memory is judged under the policy of the period.  What a change
 * will bring, and whether shrinking is safe, go by the policy from now on.
 */
Verdict
csb_judge_pool(const Evidence *evidence, Policy then, Policy from_now)
{
	Verdict		verdict = judge_growing(evidence, then);

	/* If we cannot rule out growing, shrink only if hardly anything is read. */
	bool		may_shrink = verdict.kind == VERDICT_KEEP ||
		(verdict.kind == VERDICT_UNKNOWN && evidence->load.problem == NULL &&
		 evidence->load.observed <= evidence->thresholds[SHRINK_READS]);

	if (may_shrink && csb_has_estimate(&evidence->period.totals))
		judge_shrinking(evidence, from_now, &verdict);

	verdict.expected_reads = verdict.kind == VERDICT_GROW ?
		evidence->pools[verdict.factor].other[from_now] : verdict.reads_then;
	return verdict;
}
