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

/* No nap is this long, so a longer gap between rounds is a pause. */
#define PAUSE_MS		1500

/*
 * Was there too much for one round to take in?  The models then get the pages
 * in the wrong order, or some not at all.
 */
static bool
round_was_late(const Round *round)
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
 * Complete the totals of one round, which have what the models made of it.  It
 * came gap_ms after the last, where nap_ms had been planned.
 */
void
csb_count_round(Totals *totals, const Round *round, double gap_ms, double nap_ms)
{
	uint64		smallest_misses = totals->models.misses[POLICY_SERVER][0];
	uint64		harmless = gap_ms > PAUSE_MS ? 0 : SAMPLE_SIZE / 5;

	totals->misses = round->misses;
	totals->saw_rings = round->ring_pages > 0;

	/* Of the pages that we saw out of order, a quarter may be misjudged. */
	totals->late_misses = round->unseen_misses;
	if (round_was_late(round))
		totals->late_misses += round->misses / 4.0;

	/*
	 * A round reports each page only once.  If its events replaced much of
	 * the smallest model, or any of it after a pause, such a pool might have
	 * missed those pages many times since the last round.
	 */
	if (smallest_misses > totals->models.real_misses + harmless)
		totals->late_hits = smallest_misses * PAGES_PER_SAMPLE * Max(gap_ms / nap_ms / 4, 1);

	if (round->dropped > SAMPLE_SIZE / 4)
		totals->mass_dropped = round->dropped * PAGES_PER_SAMPLE;
}

void
csb_add_totals(Totals *totals, const Totals *more)
{
	totals->seconds += more->seconds;
	add_model_counts(&totals->models, &more->models);
	csb_add_io_counts(&totals->io, &more->io);
	totals->replayed_bytes += more->replayed_bytes;
	totals->misses += more->misses;
	totals->late_misses += more->late_misses;
	totals->late_hits += more->late_hits;
	totals->mass_dropped += more->mass_dropped;
	for (int factor = 0; factor < TODAYS_FACTOR; factor++)
		totals->would_be_ring_hits[factor] += more->would_be_ring_hits[factor];
	totals->statistics_falls += more->statistics_falls;
	totals->saw_rings |= more->saw_rings;
}

/*
 * Return how many pages a sampled miss stands for, when a model is compared with
 * that of the real pool.  A saving is taken as a share of the real misses, which
 * we know exactly, not just for the sample.
 */
double
csb_pages_per_miss(const Totals *totals, Policy policy, int factor)
{
	if (totals->models.misses[policy][factor] >= totals->models.misses_as_run)
		return PAGES_PER_SAMPLE;
	return (double) totals->misses / totals->models.misses_as_run;
}

/*
 * Return how many more pages than the real pool another one would have brought
 * in.
 *
 * We compare it with the model of the real pool, not with the real pool itself,
 * so that errors which the two models share cancel out.
 */
double
csb_further_reads(const Totals *totals, Policy policy, int factor)
{
	double		model_misses = totals->models.misses[policy][factor];

	return (model_misses - totals->models.misses_as_run) * csb_pages_per_miss(totals, policy, factor);
}

/*
 * Return how many pages another pool would have read.  Backends report their
 * reads late, so a saving can be counted before the reads that it saves.
 */
int64
csb_expected_reads(const Totals *totals, Policy policy, int factor)
{
	int64		further = (int64) csb_further_reads(totals, policy, factor);

	return Max(totals->io.reads + further, 0);
}

/*
 * Return how many of the server's reads the models know about.
 */
double
csb_modelled_reads(const Totals *totals)
{
	/* A ring's first reads take new buffers, and are seen like any others. */
	double		by_rings = Min(totals->io.ring_reads, totals->io.ring_reuses);

	return Min(totals->io.reads - by_rings, totals->misses);
}

/*
 * Return how many of the misses that we saw are not in the server's statistics.
 * This is negative if those have more than we saw.
 */
double
csb_unreported_misses(const Totals *totals)
{
	const IoCounts *io = &totals->io;

	return (double) totals->misses - (io->reads + io->extends + io->copied - io->ring_reuses);
}
