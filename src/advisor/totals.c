/*-------------------------------------------------------------------------
 *
 * totals.c
 *	  Adding up what the advisor has seen, and making a forecast of it.
 *
 * The models know only of pages that take a buffer.  The server's count of
 * reads also has those of rings, and lacks new pages and those that a standby
 * restores from WAL.  So we take from the models only the difference that
 * another pool would make, and add that to the server's count.  Whatever every
 * pool would do alike then cancels out.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/totals.h"

/*
 * Was there too much for one round to take in?  The models then get the pages
 * in the wrong order, or some not at all.
 */
bool
csb_round_was_late(const Round *round)
{
	return round->misses > NBuffers / 3 || round->unseen_misses > round->misses / 4;
}

static void
add_model_counts(ModelCounts *total, const ModelCounts *counts)
{
	total->real_hits += counts->real_hits;
	total->real_misses += counts->real_misses;
	total->misses_as_run += counts->misses_as_run;

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		for (int policy = 0; policy < NUM_POLICIES; policy++)
			total->misses[policy][factor] += counts->misses[policy][factor];
		total->early_misses[factor] += counts->early_misses[factor];
		total->unsettled_misses[factor] += counts->unsettled_misses[factor];
	}
}

/*
 * Add a round, and what the models made of it.  "lateness" is the time since the
 * last round, as a multiple of what was planned.
 */
void
csb_add_round(Totals *totals, const Round *round, const ModelCounts *counts, double lateness)
{
	uint64		smallest_misses = counts->misses[POLICY_SERVER][0];

	add_model_counts(&totals->models, counts);
	totals->misses += round->misses;
	totals->saw_rings |= round->ring_pages > 0;

	/* Of the pages that we saw out of order, a quarter may be misjudged. */
	totals->late_misses += round->unseen_misses;
	if (csb_round_was_late(round))
		totals->late_misses += round->misses / 4.0;

	/*
	 * A round reports each page only once.  If its events replaced much of
	 * the smallest model, such a pool might have missed those pages many
	 * times since the last round.
	 */
	if (smallest_misses > counts->real_misses + SAMPLE_SIZE / 5)
		totals->late_hits += smallest_misses * PAGES_PER_SAMPLE * Max(lateness / 4, 1);

	if (round->dropped > SAMPLE_SIZE / 4)
		totals->mass_dropped += round->dropped * PAGES_PER_SAMPLE;
}

/*
 * Return how many more pages than the real pool another one would have brought
 * in, if its model had so many misses.
 *
 * We compare it with the model of the real pool, not with the real pool itself,
 * so that errors which the two models share cancel out.  A saving is taken as a
 * share of the real misses, which we know exactly, not just for the sample.
 */
static double
further_misses(const Totals *totals, uint64 model_misses)
{
	double		as_run = totals->models.misses_as_run;

	if (model_misses >= as_run)
		return (model_misses - as_run) * PAGES_PER_SAMPLE;
	return (model_misses / as_run - 1) * totals->misses;
}

/*
 * Bring the results up to date with the counts.
 *
 * Backends report their reads late, so a saving can be counted before the reads
 * that it saves.  A result then stands still until they have come.
 */
void
csb_update_forecast(Totals *totals)
{
	for (int policy = 0; policy < NUM_POLICIES; policy++)
	{
		for (int factor = 0; factor < NUM_FACTORS; factor++)
		{
			int64		reads = totals->io.reads +
				(int64) further_misses(totals, totals->models.misses[policy][factor]);

			totals->reads[policy][factor] = Max(totals->reads[policy][factor], reads);
		}
	}
}
