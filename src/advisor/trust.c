/*-------------------------------------------------------------------------
 *
 * trust.c
 *	  How far the advisor's totals can be believed, and why not further.
 *
 * For each possible cause of an error, we estimate the reads that it affects.
 * A row gets that caveat if they are a material share of its reads.  The same
 * rules serve for the totals of an interval, of several, and of all the time
 * since a reset.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/xlogrecord.h"
#include "advisor/trust.h"
#include "port/pg_bitutils.h"

/* An error is material if it affects more than this share of a row's reads. */
#define MATERIAL		0.04

/*
 * Where next to nothing is read, any error is a large share of it.  So MATERIAL
 * applies to no fewer reads than this, nor than this share of the hits.
 */
#define FEWEST_READS	1000
#define FEWEST_PER_HIT	0.01

/* How far the server's count of reads and our count of misses may be apart */
#define MOST_UNMATCHED	0.25

/* An estimate takes this many sampled events. */
#define FEWEST_SAMPLES	1000

/*
 * The mean time of a read is believed if at most this share of the reads were by
 * sessions that override track_io_timing.
 */
#define MOST_MIXED_TIMING		0.1

#if SERVER_COUNTS_RINGS
#define UNSEEN_READS_CAUSE "its worker was stopped, or they were made before counting began"
#else
#define UNSEEN_READS_CAUSE "they were by vacuum, by COPY, by large scans that did not run to their end or of temporary tables, or its worker was stopped"
#endif

#define LEAVE_IT_OUT "Go by clocksweep_batch_report(), which uses only the times that are not in doubt."

static const CaveatWords caveat_words[] = {
	[CAVEAT_NOT_RUNNING] = {
		.code = "not_running",
		.cause = "The advisor's worker was not running for some of the time.",
		.remedy = "See the server log.",
	},
	[CAVEAT_BEHIND] = {
		.code = "behind",
		.cause = "The advisor's worker is overdue, so the latest figures are missing.",
		.remedy = "Look again shortly; if this lasts, the worker is stopped or gets no CPU time.",
	},
	[CAVEAT_LATE] = {
		.code = "late",
		.cause = "The pool turned over faster than the advisor's worker could follow.",
		.remedy = LEAVE_IT_OUT,
	},
	[CAVEAT_REPLAY] = {
		.code = "replay",
		.cause = "The replay of WAL uses many pages, and the advisor can neither see its hits nor tell the pages that it restores from reads.",
		.remedy = "Go by observed_reads, or look again when queries do most of the reading.",
	},
	[CAVEAT_STATISTICS_RESET] = {
		.code = "statistics_reset",
		.cause = "The server's statistics were reset, or a database was dropped with its share, so some reads are not counted.",
		.remedy = LEAVE_IT_OUT,
	},
	[CAVEAT_STATISTICS_LATE] = {
		.code = "statistics_late",
		.cause = "Many reads are not in the server's statistics yet, as a session reports them only between transactions; or CREATE DATABASE made pages that they do not count.",
		.remedy = "Look again when long statements have ended, and check that \"track_counts\" is on.",
	},
	[CAVEAT_DROPPED] = {
		.code = "dropped",
		.cause = "A large part of the pool was dropped or truncated at once, and refilling it is not the usual load.",
		.remedy = LEAVE_IT_OUT,
	},
	[CAVEAT_LEARNING] = {
		.code = "learning",
		.cause = "Many reads came while the advisor was still learning which pages such a pool would hold.",
		.remedy = "Wait until more has been read.",
	},
	[CAVEAT_PROBATION_LEARNING] = {
		.code = "learning",
		.cause = "Many reads came while the advisor was still learning which pages probation would keep.",
		.remedy = "Wait until more has been read.",
	},
	[CAVEAT_RING_READS] = {
		.code = "ring_reads",
		.cause = "Many reads are by vacuum, by COPY or by large scans that did not run to their end, which the models leave out; a larger pool may save some of them.",
		.remedy = "Take this row's reads as an upper bound.",
	},
	[CAVEAT_RING_HITS] = {
		.code = "ring_hits",
		.cause = "Many hits are by vacuum, by COPY or by large scans that did not run to their end, which the models leave out; a smaller pool may have to read those pages.",
		.remedy = "Take this row's reads as a lower bound.",
	},
	[CAVEAT_TIGHT_FIT] = {
		.code = "ring_hits",
		.cause = "A scanned table would nearly fill this pool, and probation may keep less of it than its model does.",
		.remedy = "Take this row's reads as a lower bound.",
	},
	[CAVEAT_REFILLED] = {
		.code = "dropped",
		.cause = "A table was truncated and refilled too quickly for the advisor to see, so new pages may pass for reads of old ones.",
		.remedy = "Take the reads that this row adds to observed_reads as an upper bound.",
	},
	[CAVEAT_TOO_FEW_SAMPLES] = {
		.code = "too_few_samples",
		.cause = "The advisor has seen too few uses of pages for a good estimate.",
		.remedy = "Wait until the server has done more work.",
	},
	[CAVEAT_UNSEEN_READS] = {
		.code = "unseen_reads",
		.cause = "The advisor did not see many of the reads: " UNSEEN_READS_CAUSE ".",
		.remedy = LEAVE_IT_OUT,
	},
	[CAVEAT_MODEL_MISMATCH] = {
		.code = "model_mismatch",
		.cause = "The model of today's pool does not miss as the real pool does, so the others are in doubt too.",
		.remedy = "Only a restart with this pool can tell.",
	},
	[CAVEAT_PROBATION_VARIES] = {
		.code = "probation_varies",
		.cause = "Probation would save most of this pool's reads other than those of scans, as on a loop that nearly fits, and how many varies from run to run.",
		.remedy = "Allow for it to save a fifth more or less than this row says.",
	},
};

bool
csb_has_estimate(const Totals *totals)
{
	const ModelCounts *models = &totals->models;

	return models->real_hits + models->real_misses + models->real_ring_misses >=
		FEWEST_SAMPLES;
}

/*
 * Were the reads timed, and by all sessions alike?
 */
bool
csb_is_timed(const Totals *totals)
{
	return totals->io.timed_reads > 0 &&
		totals->io.mixed_timing_reads <= MOST_MIXED_TIMING * totals->io.timed_reads;
}

/*
 * Return the mean time of a read, which may be too low unless csb_is_timed().
 */
double
csb_read_ms(const Totals *totals)
{
	return totals->io.read_us / 1000.0 / Max(totals->io.timed_reads, 1);
}

/*
 * Return how many of a row's reads the replay of WAL puts in doubt.
 *
 * Replay restores some pages without a read, and those are misses that nobody
 * reports.  Its hits mostly go through ReadRecentBuffer(), which raises neither
 * a usage count nor the statistics.  So any page that it has used may be one
 * that a smaller pool would have to read.
 */
static double
replayed_pages(const Totals *totals, int factor)
{
	/* Each page that replay uses takes at least this many bytes of WAL. */
	double		most = totals->replayed_bytes / SizeOfXLogRecord;

	return factor < TODAYS_FACTOR ? most : Min(most, csb_unreported_misses(totals));
}

/*
 * Return how many of the reads that a row adds may really be of new pages.
 *
 * A table that is truncated and refilled between two rounds tends to get its old
 * buffers back, and then the descriptors show nothing.  Only the statistics do,
 * by having more new pages than we saw, and by more than their delay explains.
 */
static double
refilled_pages(const Totals *totals, int factor)
{
	double		unseen = Min(-csb_unreported_misses(totals), totals->io.extends);

	if (unseen < totals->io.extends / 10)
		return 0;
	return Min(unseen, Max(csb_further_reads(totals, POLICY_SERVER, factor),
						   csb_further_reads(totals, POLICY_PROBATION, factor)));
}

/*
 * Return twice the standard error that sampling gives the worse of a row's two
 * figures.
 */
static double
sampling_error(const Totals *totals, int factor)
{
	const ModelCounts *models = &totals->models;
	double		differences = 0;

	for (int policy = 0; policy < NUM_POLICIES; policy++)
		differences = Max(differences,
						  fabs((double) models->misses[policy][factor] - models->baseline_misses));

	return 2 * sqrt(differences * PAGES_PER_SAMPLE * (PAGES_PER_SAMPLE - 1));
}

/*
 * Return how many reads so many sampled misses stand for, at most.  Some misses
 * are of new pages, which are not read.
 */
static double
reads_among(const Totals *totals, double misses)
{
	return Min(misses * PAGES_PER_SAMPLE, totals->io.reads);
}

/*
 * A reset of the statistics loses the reads since our last reading of them.  We
 * notice ordinary ones, as misses that were never reported, but not those that
 * reused a ring's buffer.  So if rings were in use, suppose that each reset lost
 * a second's worth, which is how often backends report.
 */
static bool
may_have_lost_ring_reads(const Totals *totals)
{
	return totals->saw_rings && totals->statistics_falls > MATERIAL * totals->seconds;
}

/*
 * Return by how many reads the model of the real pool differs from that pool.
 * Today's row already has the excess of the real scans, but the others lack it.
 */
static double
mismatched_reads(const ModelCounts *models, int factor)
{
	double		misses = models->baseline_misses;

	if (factor != TODAYS_FACTOR)
		misses -= models->excess_scan_misses;
	return fabs(misses - models->real_misses - models->real_ring_misses) * PAGES_PER_SAMPLE;
}

/*
 * Return by how many reads probation's saving may differ from its model's.
 *
 * It saves most of the misses where a loop nearly fits in the pool.  What it
 * learns there never settles, so that two runs differ by about a fifth of the
 * saving.  What it saves of scans is not learnt, and does not vary so.
 */
double
csb_varying_reads(const Totals *totals, int factor)
{
	const ModelCounts *models = &totals->models;
	double		misses[NUM_POLICIES];

	for (int policy = 0; policy < NUM_POLICIES; policy++)
		misses[policy] = (double) models->misses[policy][factor] -
			models->scan_misses[policy][factor];

	if (misses[POLICY_PROBATION] > misses[POLICY_SERVER] / 2)
		return 0;
	return (misses[POLICY_SERVER] - misses[POLICY_PROBATION]) * PAGES_PER_SAMPLE / 5;
}

/*
 * Return the caveats that apply to the row of a pool.
 */
CaveatSet
csb_caveats(const Totals *totals, int factor)
{
	const IoCounts *io = &totals->io;
	const ModelCounts *models = &totals->models;
	bool		smaller = factor < TODAYS_FACTOR;
	bool		larger = factor > TODAYS_FACTOR;
	double		reads = Max(io->reads, csb_expected_reads(totals, POLICY_SERVER, factor));
	double		fewest = Max(FEWEST_READS, FEWEST_PER_HIT * PAGES_PER_SAMPLE * models->real_hits);
	double		material = MATERIAL * Max(reads, fewest);
	double		unreported = csb_unreported_misses(totals);
	double		late = totals->late_misses;
	double		ring_hits = io->ring_hits - io->scan_hits + csb_unmodelled_scan_hits(totals);
	CaveatSet	caveats = 0;

	/* Only a table of over a quarter of the pool is scanned with a ring. */
	if (smaller && ring_hits > Max(material, RING_THRESHOLD(NBuffers)))
		caveats |= CAVEAT(RING_HITS);

	/* One pass of a ring over a resident table also adds to late_hits. */
	if (smaller && caveats == 0)
		late += totals->late_hits;
	if (late > Max(material, MATERIAL * totals->misses))
		caveats |= CAVEAT(LATE);

	/*
	 * Beside a table that nearly fills a pool, the few buffers that are left
	 * decide how much of it stays.  Allow for a tenth of its hits to be lost.
	 */
	if (factor < TODAYS_FACTOR &&
		models->tight_scan_hits[factor] * PAGES_PER_SAMPLE / 10 > material)
		caveats |= CAVEAT(TIGHT_FIT);

	if (replayed_pages(totals, factor) > material)
		caveats |= CAVEAT(REPLAY);
	if (totals->statistics_falls > 0 && (unreported > material || may_have_lost_ring_reads(totals)))
		caveats |= CAVEAT(STATISTICS_RESET);
	if (unreported > material)
		caveats |= CAVEAT(STATISTICS_LATE);
	if (totals->mass_dropped > material)
		caveats |= CAVEAT(DROPPED);
	if (larger && reads_among(totals, models->warm_up_misses[factor]) > material)
		caveats |= CAVEAT(LEARNING);

	/* Probation changes the fate of up to about a quarter of the misses. */
	if (!larger && reads_among(totals, models->probation_warm_up[factor] / 4.0) > material)
		caveats |= CAVEAT(PROBATION_LEARNING);

	if (larger && csb_unmodelled_ring_reads(totals) > material)
		caveats |= CAVEAT(RING_READS);
	if (refilled_pages(totals, factor) > material)
		caveats |= CAVEAT(REFILLED);
	if (!csb_has_estimate(totals) || sampling_error(totals, factor) > material)
		caveats |= CAVEAT(TOO_FEW_SAMPLES);
	if (Min(-unreported, io->reads - io->ring_reads) > material)
		caveats |= CAVEAT(UNSEEN_READS);
	if (mismatched_reads(models, factor) > 2 * material)
		caveats |= CAVEAT(MODEL_MISMATCH);
	if (csb_varying_reads(totals, factor) > material)
		caveats |= CAVEAT(PROBATION_VARIES);

	return caveats;
}

/*
 * Return those that apply to a pool's row in one interval of the history.
 */
CaveatSet
csb_interval_caveats(const HistoryInterval *interval, int factor)
{
	return interval->worker_caveats | (csb_caveats(&interval->totals, factor) & ~SUM_CAVEATS);
}

/*
 * Return a caveat if many of the reads of some time were reported in another.
 *
 * A session reports its reads only while it waits for its client, so all those
 * of a long statement or procedure come at its end.  Other reports are a second
 * or so late.  That is a large part of a short period, so we tolerate a wider
 * gap here than csb_caveats() does.
 */
CaveatSet
csb_reporting_caveats(const Totals *totals)
{
	double		apart = fabs(csb_unreported_misses(totals));

	if (apart <= MOST_UNMATCHED * Max(totals->misses, totals->io.reads))
		return 0;
	return csb_caveats(totals, TODAYS_FACTOR) & REPORTING_CAVEATS;
}

/*
 * Return the caveat that takes precedence, or NULL if there is none.
 */
const CaveatWords *
csb_first_caveat(CaveatSet caveats)
{
	return caveats == 0 ? NULL : &caveat_words[pg_rightmost_one_pos32(caveats)];
}
