/*-------------------------------------------------------------------------
 *
 * trust.c
 *	  How far the advisor's totals can be believed, and why not further.
 *
 * Each doubt has an estimate of the reads that it affects.  It becomes a caveat
 * when those are a material share of a row's.  The same rules serve for
 * the totals of an interval, of several, and of all the time since a reset.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/xlogrecord.h"
#include "advisor/trust.h"
#include "port/pg_bitutils.h"

/* A doubt is material if it affects more than this share of a row's reads. */
#define MATERIAL		0.04

/*
 * Where next to nothing is read, any error is a large share of it.  So take the
 * reads to be at least this many, and at least this share of the hits we saw.
 */
#define FEWEST_READS	1000
#define FEWEST_PER_HIT	0.01

/* An estimate takes this many sampled events. */
#define FEWEST_SAMPLES	1000

/* The time of a read stands if at most this share were timed otherwise. */
#define ODDLY_TIMED		0.1

#if SERVER_COUNTS_RINGS
#define UNSEEN_READS_CAUSE "its worker was stopped, or they were made before counting began"
#else
#define UNSEEN_READS_CAUSE "they were by large scans, by vacuum or of temporary tables, or its worker was stopped"
#endif

#define LEAVE_IT_OUT "Go by clocksweep_batch_report(), which uses only the times that are not in doubt."

static const CaveatWords caveats[] = {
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
		.cause = "Many reads are by large scans or vacuums, which the models leave out; another pool may hold more or less of their tables.",
		.remedy = "Compare the sizes of those tables with this pool.",
	},
	[CAVEAT_RING_HITS] = {
		.code = "ring_hits",
		.cause = "Many hits are of a kind that the advisor cannot see, such as those of large scans; a smaller pool may have to read those pages.",
		.remedy = "Do not shrink the pool unless the tables that are scanned would still fit.",
	},
	[CAVEAT_WOULD_BE_RING] = {
		.code = "ring_hits",
		.cause = "A table that seems to be scanned would fill over a quarter of a smaller pool, and so be scanned through a ring, which the models leave out.",
		.remedy = "Do not shrink the pool to less than four times the size of that table.",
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
};

bool
csb_has_estimate(const Totals *totals)
{
	return totals->models.real_hits + totals->models.real_misses >= FEWEST_SAMPLES;
}

/*
 * Were the reads timed, and by all sessions alike?
 */
bool
csb_is_timed(const Totals *totals)
{
	return totals->io.timed_reads > 0 &&
		totals->io.oddly_timed <= ODDLY_TIMED * totals->io.timed_reads;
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
 * Return how many hits may hide a table that a smaller pool would have to read.
 * A scan with a ring raises a usage count only from 0 to 1.
 */
static double
invisible_hits(const Totals *totals, int factor)
{
	const IoCounts *io = &totals->io;
	double		unseen;

	if (SERVER_COUNTS_RINGS)
		return io->ring_hits;

	/*
	 * Compare the server's hits with ours, allowing for pages that are hit
	 * twice between two rounds.  The upper pages of an index are hit far more
	 * often than that, so check that scans returned enough rows to explain
	 * the rest.  But pages can be empty, so do not rely on that to call a
	 * smaller pool free.
	 */
	unseen = io->hits - 2 * PAGES_PER_SAMPLE * totals->models.real_hits;
	if (csb_further_reads(totals, POLICY_SERVER, factor) > MATERIAL * io->reads + FEWEST_READS)
		return Min(unseen, io->scanned_rows);
	return unseen;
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
						  fabs((double) models->misses[policy][factor] - models->misses_as_run));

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
 * The reads that go with a reset of the statistics show as misses that were
 * never reported, except for those of rings, which we cannot count.  Backends
 * report once a second, so suppose that each reset took a second's worth.
 */
static bool
may_have_lost_ring_reads(const Totals *totals)
{
	return totals->saw_rings && totals->statistics_falls > MATERIAL * totals->seconds;
}

/*
 * Return the caveats that apply to the row of a pool.
 */
Doubts
csb_doubts(const Totals *totals, int factor)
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
	Doubts		doubts = 0;

	/* Only a table of over a quarter of the pool is scanned with a ring. */
	if (smaller && invisible_hits(totals, factor) > Max(material, NBuffers / 4))
		doubts |= DOUBT(RING_HITS);
	if (smaller && totals->would_be_ring_hits[factor] > material)
		doubts |= DOUBT(WOULD_BE_RING);

	/* One scan of a resident table looks like many hits at once, too. */
	if (smaller && doubts == 0)
		late += totals->late_hits;
	if (late > Max(material, MATERIAL * totals->misses))
		doubts |= DOUBT(LATE);

	if (replayed_pages(totals, factor) > material)
		doubts |= DOUBT(REPLAY);
	if (totals->statistics_falls > 0 && (unreported > material || may_have_lost_ring_reads(totals)))
		doubts |= DOUBT(STATISTICS_RESET);
	if (unreported > material)
		doubts |= DOUBT(STATISTICS_LATE);
	if (totals->mass_dropped > material)
		doubts |= DOUBT(DROPPED);
	if (larger && reads_among(totals, models->early_misses[factor]) > material)
		doubts |= DOUBT(LEARNING);

	/* Probation changes the fate of up to about a quarter of the misses. */
	if (!larger && reads_among(totals, models->unsettled_misses[factor] / 4.0) > material)
		doubts |= DOUBT(PROBATION_LEARNING);

	if (factor != TODAYS_FACTOR && io->ring_reads > material)
		doubts |= DOUBT(RING_READS);
	if (refilled_pages(totals, factor) > material)
		doubts |= DOUBT(REFILLED);
	if (!csb_has_estimate(totals) || sampling_error(totals, factor) > material)
		doubts |= DOUBT(TOO_FEW_SAMPLES);
	if (Min(-unreported, io->reads - io->ring_reads) > material)
		doubts |= DOUBT(UNSEEN_READS);
	if (fabs((double) models->misses_as_run - models->real_misses) * PAGES_PER_SAMPLE > 2 * material)
		doubts |= DOUBT(MODEL_MISMATCH);

	return doubts;
}

/*
 * Return those that apply to a pool's row in one interval of the history.
 */
Doubts
csb_interval_doubts(const HistoryInterval *interval, int factor)
{
	return interval->worker_doubts | (csb_doubts(&interval->totals, factor) & ~DOUBTS_OF_SUMS);
}

/*
 * Return the caveat that takes precedence, or NULL if there is none.
 */
const CaveatWords *
csb_first_caveat(Doubts doubts)
{
	return doubts == 0 ? NULL : &caveats[pg_rightmost_one_pos32(doubts)];
}
