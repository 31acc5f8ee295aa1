/*-------------------------------------------------------------------------
 *
 * totals.c
 *	  Adding up what the advisor has seen, and making a forecast of it.
 *
 * The server's count of reads has some that the models leave out, such as
 * vacuum's.  It lacks some that they count: new pages, and those that a standby
 * restores from WAL.  So we take from the models only the difference that
 * another pool would make, and add that to the server's count.  Whatever every
 * pool would do alike then cancels out.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/totals.h"
#include "datatype/timestamp.h"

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
	total->real_ring_misses += counts->real_ring_misses;
	total->excess_scan_misses += counts->excess_scan_misses;
	total->baseline_misses += counts->baseline_misses;

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		for (int policy = 0; policy < NUM_POLICIES; policy++)
		{
			total->misses[policy][factor] += counts->misses[policy][factor];
			total->scan_misses[policy][factor] += counts->scan_misses[policy][factor];
		}
		if (factor < TODAYS_FACTOR)
			total->tight_scan_hits[factor] += counts->tight_scan_hits[factor];
		total->warm_up_misses[factor] += counts->warm_up_misses[factor];
		total->probation_warm_up[factor] += counts->probation_warm_up[factor];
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
	uint64		tolerated = gap_ms > PAUSE_MS ? 0 : SAMPLE_SIZE / 5;
	ListCell   *cell;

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
	if (smallest_misses > totals->models.real_misses + tolerated)
		totals->late_hits = smallest_misses * PAGES_PER_SAMPLE * Max(gap_ms / nap_ms / 4, 1);

	if (round->dropped > SAMPLE_SIZE / 4)
		totals->mass_dropped = round->dropped * PAGES_PER_SAMPLE;

	foreach(cell, round->scans)
	{
		const ScanEvent *scan = lfirst(cell);

		totals->replayed_scan_pages += had_real_ring(scan) ? scan->blocks : 0;
	}
	totals->other_scan_pages = round->cut_short_pages;

	/* A scan that we lost may have had any size, so suppose a pool's. */
	totals->late_misses += (double) round->lost_scans * NBuffers;
}

/*
 * Work out how many of the pages that the server's statistics have just put
 * down to scans were not replayed.
 *
 * A session reports its statistics some time after its scans, perhaps in a later
 * interval, so *due carries the replayed pages over until then.  But parallel
 * workers can report before their scan is queued.  Those pages would be due for
 * ever, and hide a later COPY, so what is due lapses after a minute or two.
 */
void
csb_match_scans(Totals *growth, UnreportedScans *due)
{
	uint64		reported = growth->io.scan_reads + growth->io.scan_hits;
	uint64		recent;
	uint64		older;

	if (!SERVER_COUNTS_RINGS)
		return;

	due->recent += growth->replayed_scan_pages;
	recent = Min(reported, due->recent);
	older = Min(reported - recent, due->older);
	due->recent -= recent;
	due->older -= older;
	growth->other_scan_pages = reported - recent - older;

	due->seconds += growth->seconds;
	if (due->seconds > SECS_PER_MINUTE)
	{
		due->older = due->recent;
		due->recent = 0;
		due->seconds = 0;
	}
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
	totals->replayed_scan_pages += more->replayed_scan_pages;
	totals->other_scan_pages += more->other_scan_pages;
	totals->statistics_falls += more->statistics_falls;
	totals->saw_rings |= more->saw_rings;
}

/*
 * Return how many pages a sampled miss stands for, when a model is compared with
 * that of the real pool.
 *
 * If the model misses less, we apply the share that it saves to the real misses.
 * The watcher counts all of those, so that is more exact than scaling the sample
 * up, and never saves more than there was.
 */
double
csb_pages_per_miss(const Totals *totals, Policy policy, int factor)
{
	if (totals->models.misses[policy][factor] >= totals->models.baseline_misses)
		return PAGES_PER_SAMPLE;
	return (totals->misses + replayed_ring_reads(totals)) / totals->models.baseline_misses;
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

	return (model_misses - totals->models.baseline_misses) * csb_pages_per_miss(totals, policy, factor);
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
 * Return how many of the server's reads took a buffer from the pool.
 */
double
csb_ordinary_reads(const Totals *totals)
{
	/* A ring's first reads take new buffers, and are seen like any others. */
	double		by_rings = SERVER_COUNTS_RINGS ?
		Min(totals->io.ring_reads, totals->io.ring_reuses) :
		Min(totals->io.reads, replayed_ring_reads(totals));

	return Min(totals->io.reads - by_rings, totals->misses);
}

/*
 * Return how many of the server's reads the models know about.
 */
double
csb_modelled_reads(const Totals *totals)
{
	return Min(csb_ordinary_reads(totals) + replayed_ring_reads(totals),
			   totals->io.reads);
}

/*
 * Return how many reads, at most, were by vacuum or by scans that the models
 * have not replayed.  This is 0 on 15, where they pass for reads that we did not
 * see.
 */
double
csb_unmodelled_ring_reads(const Totals *totals)
{
	const IoCounts *io = &totals->io;

	return io->ring_reads - io->scan_reads +
		Min(io->scan_reads, (int64) totals->other_scan_pages);
}

/*
 * Return how many hits, at most, were by scans that the models have not replayed.
 */
double
csb_unmodelled_scan_hits(const Totals *totals)
{
	return Min(SERVER_COUNTS_RINGS ? totals->io.scan_hits : totals->io.hits,
			   (int64) totals->other_scan_pages);
}

/*
 * Return how many of the misses that we saw are not in the server's statistics.
 * This is negative if those have more than we saw.
 */
double
csb_unreported_misses(const Totals *totals)
{
	const IoCounts *io = &totals->io;
	double		reuses = SERVER_COUNTS_RINGS ? io->ring_reuses : replayed_ring_reads(totals);

	return totals->misses - (io->reads + io->extends + io->copied - reuses);
}
