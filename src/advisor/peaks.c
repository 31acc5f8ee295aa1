/*-------------------------------------------------------------------------
 *
 * peaks.c
 *	  The highest rates in any short interval of some time.
 *
 * Once intervals are merged, their sum hides a busy ten seconds among ten quiet
 * minutes, and hides any caveat about those seconds too.  So a merged interval
 * keeps the peaks of its parts.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <float.h>

#include "advisor/trust.h"

static SmallerPeaks
smaller_rates(const HistoryInterval *interval, int factor, double seconds)
{
	const Totals *totals = &interval->totals;
	double		uses = totals->io.reads + totals->io.hits + totals->misses +
		totals->models.real_hits * PAGES_PER_SAMPLE;
	double		scan_hits = csb_unmodelled_scan_hits(totals);

	/* Learning does not matter here, since all models miss alike meanwhile. */
	SmallerPeaks rates = {
		.caveat_uses = uses / seconds,
		.caveat_start = interval->start,
		.caveats = csb_interval_caveats(interval, factor) & ~CAVEAT(PROBATION_LEARNING),
	};

	/* With these caveats, we cannot even tell how many pages were used. */
	if (rates.caveats & (CAVEAT(BEHIND) | CAVEAT(REPLAY)))
		rates.caveat_uses = DBL_MAX;

	for (int policy = 0; policy < NUM_POLICIES; policy++)
	{
		double		added = csb_further_reads(totals, policy, factor) -
			csb_further_reads(totals, policy, TODAYS_FACTOR);

		if (policy == POLICY_PROBATION)
			added += csb_varying_reads(totals, factor);
		rates.added[policy] = Max(added, 0) / seconds;
		rates.reads[policy] = totals->io.reads / seconds;
		if (scan_hits > 0)
			rates.added_with_scans[policy] = rates.added[policy] + scan_hits / seconds;
	}
	return rates;
}

static void
add_smaller_peaks(SmallerPeaks *peaks, SmallerPeaks more)
{
	for (int policy = 0; policy < NUM_POLICIES; policy++)
	{
		if (more.added[policy] >= peaks->added[policy])
		{
			peaks->added[policy] = more.added[policy];
			peaks->reads[policy] = more.reads[policy];
		}
		peaks->added_with_scans[policy] =
			Max(peaks->added_with_scans[policy], more.added_with_scans[policy]);
	}

	if (more.caveats != 0 && more.caveat_uses > peaks->caveat_uses)
	{
		peaks->caveat_uses = more.caveat_uses;
		peaks->caveat_start = more.caveat_start;
		peaks->caveats = more.caveats;
	}
}

/*
 * Raise *peaks to those of an interval.  Its rates are taken over at least
 * least_seconds, so that one burst in a very short interval is not a peak.
 */
void
csb_add_peaks(Peaks *peaks, const HistoryInterval *interval,
			  double least_seconds)
{
	const Peaks *parts = &interval->peaks;
	double		seconds = Max(interval->totals.seconds, least_seconds);

	peaks->allocations = Max(peaks->allocations,
							 interval->merged ? parts->allocations :
							 interval->hand.allocations / seconds);

	for (int factor = 0; factor < TODAYS_FACTOR; factor++)
		add_smaller_peaks(&peaks->smaller[factor],
						  interval->merged ? parts->smaller[factor] :
						  smaller_rates(interval, factor, seconds));
}
