/*-------------------------------------------------------------------------
 *
 * pool.c
 *	  The verdict on the size of the pool.
 *
 * Growing is judged by the period's busiest hour.  A larger pool may save all of
 * the reads that go through rings, or none, and we suppose none.  Shrinking can
 * do harm, so it must hold in every interval.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "report/evidence.h"

#define LARGEST_FACTOR		(NUM_FACTORS - 1)

/* Small steps save little, so "keep" waits until this many pools are known. */
#define ENOUGH_TO_KEEP		2

/* Rings get a mention if they make this share of the reads. */
#define NOTABLE_SHARE		0.04

/* So many uses of pages a second are next to nothing. */
#define IDLE_RATE			10

/* The server refuses a smaller pool. */
#define FEWEST_BUFFERS		16

/*
 * The doubts that rule out a smaller pool.  While the advisor learns, all
 * models miss alike.  What a ring reads now, it would read then too.
 */
#define DOUBTS_OF_SHRINKING (~(DOUBT(PROBATION_LEARNING) | DOUBT(RING_READS)))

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

	if (evidence->pools[factor].doubt != NULL || percent <= 0)
		return false;
	if (percent >= least * Max(csb_size_factors[factor] - 1, 1))
		return true;
	return factor == LARGEST_FACTOR && percent >= least &&
		evidence->pools[factor - 1].doubt == NULL &&
		percent >= 1.3 * percent_for(evidence, policy, factor - 1);
}

/*
 * Return the larger pool that saves the most beyond what its memory must, or
 * today's if none does.  One that is worth its waiting beats any that is not.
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

/* Return the largest pool that is known, or today's. */
static int
largest_known(const Evidence *evidence)
{
	int			factor = LARGEST_FACTOR;

	while (factor > TODAYS_FACTOR && evidence->pools[factor].doubt != NULL)
		factor--;
	return factor;
}

/* A sentence to follow a verdict, if there are pools that it cannot speak for */
static const char *
more_may_pay(const Evidence *evidence)
{
	int			known = largest_known(evidence);

	if (known == LARGEST_FACTOR)
		return "";
	return psprintf("  More than %s may pay, but is not known yet.", csb_pool_size(known));
}

static void
advise_pool(Verdict *verdict, VerdictKind kind, int factor)
{
	long long	kilobytes = pool_bytes(factor) / 1024;

	verdict->kind = kind;
	verdict->factor = factor;
	verdict->setting = SETTING_SHARED_BUFFERS;
	verdict->value = kilobytes % 1024 == 0 ? psprintf("%lldMB", kilobytes / 1024) :
		psprintf("%lldkB", kilobytes);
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
		verdict.reason = psprintf("%s  That leaves out scans and vacuum, with %.0f%% of the reads.",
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
	const char *nothing_pays = csb_why_nothing_pays(evidence);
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
								  saved * pool->least_ms, more_may_pay(evidence));
		return verdict;
	}

	if (nothing_pays != NULL)
		return keep(&evidence->load, nothing_pays);
	if (factor != TODAYS_FACTOR && worth == WORTH_UNKNOWN)
		return csb_unknown_worth(pool, size, pool->today[policy], pool->other[policy]);
	if (csb_size_factors[known] < ENOUGH_TO_KEEP)
		return csb_unknown(&evidence->pools[known + 1]);
	if (pool->lacks_peak)
		return csb_unknown(pool);

	if (factor == TODAYS_FACTOR)
		return keep(pool, psprintf("A larger one would save too few reads.%s", more_may_pay(evidence)));
	if (worth == WORTH_TOO_CHEAP)
		return keep(pool, psprintf("%s would save %.0f%% of the reads, but they are as cheap as from the kernel's cache.",
								   size, percent));
	return keep(pool, psprintf("%s would save only %.0f ms of waiting a second.%s",
							   size, saved * pool->most_ms, more_may_pay(evidence)));
}

/* What a smaller pool would have done in a period's worst interval */
typedef struct Shrinking
{
	double		added;			/* reads a second */
	double		reads;			/* the same with today's pool */
	const HistoryInterval *doubted; /* the last one in doubt, or NULL */
	Doubts		doubts;
} Shrinking;

static Shrinking
try_shrinking(const Evidence *evidence, Policy policy, int factor)
{
	const Period *period = &evidence->period;
	double		harmless = evidence->thresholds[SHRINK_READS];
	Shrinking	result = {0};

	for (int i = 0; i < period->count; i++)
	{
		const HistoryInterval *interval = &period->intervals[i];
		const Totals *totals = &interval->totals;
		Doubts		doubts = csb_interval_doubts(interval, factor) & DOUBTS_OF_SHRINKING;
		double		added = csb_further_reads(totals, policy, factor) -
			csb_further_reads(totals, policy, TODAYS_FACTOR);
		double		used = totals->io.reads + totals->io.hits + totals->misses +
			totals->models.real_hits * PAGES_PER_SAMPLE;

		/* Even a few of a scan's hits can be more reads than are allowed. */
		if (csb_peak_rate(period, interval, Max(added, 0) + totals->io.scan_hits) > harmless &&
			totals->io.scan_hits > 0)
			doubts |= DOUBT(RING_HITS);

		/*
		 * The worker is late just when the server is busy, so a doubt counts
		 * unless next to nothing was used.  If the worker is overdue, or
		 * replay is at work, we cannot tell that either.
		 */
		if ((doubts & (DOUBT(BEHIND) | DOUBT(REPLAY))) ||
			(doubts != 0 && csb_peak_rate(period, interval, used) > Min(harmless, IDLE_RATE)))
		{
			result.doubted = interval;
			result.doubts = doubts;
		}

		if (i == 0 || csb_peak_rate(period, interval, added) > result.added)
		{
			result.added = csb_peak_rate(period, interval, added);
			result.reads = csb_peak_rate(period, interval, totals->io.reads);
		}
	}
	result.added = Max(result.added, 0);
	return result;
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
		Shrinking	shrinking = try_shrinking(evidence, policy, factor);
		const char *size = csb_pool_size(factor);

		if (pool_bytes(factor) < FEWEST_BUFFERS * BLCKSZ ||
			shrinking.added > evidence->thresholds[SHRINK_READS])
			continue;

		if (shrinking.doubts & (DOUBT(RING_HITS) | DOUBT(WOULD_BE_RING)))
			obstacle = "A smaller one may lose a table that is scanned through a ring.";
		else if (shrinking.doubted != NULL)
			obstacle = psprintf("A smaller one is in doubt (%s) at %s.",
								csb_first_caveat(shrinking.doubts)->code,
								csb_time_of(evidence, shrinking.doubted->start));
		else if (period->totals.seconds < hours * SECS_PER_HOUR)
		{
			obstacle = psprintf("%s would have done so far, but shrinking needs %g hours of evidence.", size, hours);
			if (verdict->kind == VERDICT_KEEP)
				verdict->remedy = psprintf("Change nothing.  Ask again once the period covers %g hours.", hours);
			break;
		}
		else
		{
			memset(verdict, 0, sizeof(Verdict));
			verdict->reason = psprintf("Shrink it to %s.  That would add at most %.0f reads a second.",
									   size, shrinking.added);
			verdict->has_reads = true;
			verdict->reads_now = shrinking.reads;
			verdict->reads_then = shrinking.reads + shrinking.added;
			verdict->covered = csb_watched_share(period);
			advise_pool(verdict, VERDICT_SHRINK, factor);
			return;
		}
	}

	if (obstacle != NULL && verdict->kind == VERDICT_KEEP)
		verdict->reason = psprintf("%s  %s", verdict->reason, obstacle);
}

Verdict
csb_judge_pool(const Evidence *evidence, Policy policy)
{
	Verdict		verdict = judge_growing(evidence, policy);

	/* While growing may yet pay, shrink only if there is next to no read. */
	bool		may_shrink = verdict.kind == VERDICT_KEEP ||
		(verdict.kind == VERDICT_UNKNOWN && evidence->load.doubt == NULL &&
		 evidence->load.observed <= evidence->thresholds[SHRINK_READS]);

	if (may_shrink && csb_has_estimate(&evidence->period.totals))
		judge_shrinking(evidence, policy, &verdict);
	return verdict;
}
