/*-------------------------------------------------------------------------
 *
 * tally.c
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

#include "advisor/tally.h"

/*
 * Was there too much for one look to take in?  The models then get the pages
 * in the wrong order, or some not at all.
 */
bool
csb_look_was_late(const Look *look)
{
	return look->misses > NBuffers / 3 || look->unseen_misses > look->misses / 4;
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
		total->avoidable[factor] += counts->avoidable[factor];
		total->early_misses[factor] += counts->early_misses[factor];
		total->unsettled_misses[factor] += counts->unsettled_misses[factor];
	}
}

/*
 * Add a look, and what the models made of it.  "lateness" is the time since the
 * last look, as a multiple of what was planned.
 */
void
csb_tally_look(Tally *tally, const Look *look, const ModelCounts *counts, double lateness)
{
	double		unseen = (double) look->unseen_misses / Max(look->misses + look->unseen_misses, 1);
	uint64		smallest_misses = counts->misses[POLICY_SERVER][0];

	add_model_counts(&tally->models, counts);
	tally->misses += look->misses;
	tally->saw_rings |= look->ring_pages > 0;
	tally->ticks_followed += look->ticks * (1 - unseen);
	tally->ticks_missed += look->ticks * unseen;

	/* Of the pages that we saw out of order, a quarter may be misjudged. */
	tally->late_misses += look->unseen_misses;
	if (csb_look_was_late(look))
		tally->late_misses += look->misses / 4.0;

	/*
	 * A look reports each page only once.  If its events replaced much of the
	 * smallest model, such a pool might have missed those pages many times
	 * since the last look.
	 */
	if (smallest_misses > counts->real_misses + SAMPLE_SIZE / 5)
		tally->late_hits += smallest_misses * PAGES_PER_SAMPLE * Max(lateness / 4, 1);

	if (look->dropped > SAMPLE_SIZE / 4)
		tally->mass_dropped += look->dropped * PAGES_PER_SAMPLE;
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
further_misses(const Tally *tally, uint64 model_misses)
{
	double		as_run = tally->models.misses_as_run;

	if (model_misses >= as_run)
		return (model_misses - as_run) * PAGES_PER_SAMPLE;
	return (model_misses / as_run - 1) * tally->misses;
}

/*
 * Bring the results up to date with the counts.
 *
 * Backends report their reads late, so a saving can be counted before the reads
 * that it saves.  A result then stands still until they have come.
 */
void
csb_update_forecast(Tally *tally)
{
	for (int policy = 0; policy < NUM_POLICIES; policy++)
	{
		for (int factor = 0; factor < NUM_FACTORS; factor++)
		{
			int64		reads = tally->io.reads +
				(int64) further_misses(tally, tally->models.misses[policy][factor]);

			tally->reads[policy][factor] = Max(tally->reads[policy][factor], reads);
		}
	}

	/* Without a count of rings' pages, take the ones that we did not see. */
	if (SERVER_COUNTS_RINGS)
		tally->ring_misses = tally->io.ring_reuses;
	else
		tally->ring_misses = Max(tally->ring_misses, tally->io.reads - (int64) tally->misses);
}
