/*-------------------------------------------------------------------------
 *
 * evidence.c
 *	  What a period of the history shows.
 *
 * We compare each pool with today's, using only the intervals in which its
 * figures have no caveat.  So a late worker or a reset of the statistics loses
 * just the intervals that it touched, and a pool that the advisor is still
 * learning about does not hold up the others.  The remaining intervals of the
 * busiest hour are added up, and that sum is checked for caveats again, since
 * some show only in a sum.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bitutils.h"
#include "report/evidence.h"

/* Times and shares that differ by less than this are taken to be equal. */
#define ROUNDING			0.001

/* We suppose that an untimed read lasts no longer than a disk's seek. */
#define SLOWEST_READ_MS		10.0

/* A mean time needs this many exactly timed reads, or all that were timed. */
#define FEWEST_TIMED		100

/*
 * Each further page of a call adds this share to cached_ms.  By default that is
 * about 4 microseconds, in which the kernel copies a page from its cache.
 */
#define FURTHER_PAGE_COST	0.125

/* If scans are this share of a saving, the other reads need not be timed. */
#define NEARLY_ALL			0.99

/* On 15, that mean is not exact if scans made over this share of the reads. */
#define MOST_SCANS_IN_TIMING		0.1

/* The caveats that apply to the server's own figures, not only to the models' */
#define LOAD_CAVEATS \
	(CAVEAT(NOT_RUNNING) | CAVEAT(BEHIND) | CAVEAT(STATISTICS_RESET) | \
	 REPORTING_CAVEATS)

#define LEARNING_CAVEATS	(CAVEAT(LEARNING) | CAVEAT(PROBATION_LEARNING))

static double
overlap(const Period *period, const HistoryInterval *interval)
{
	return Min(interval_end(interval), period->until) - Max(interval->start, period->from);
}

/*
 * Was a switch on during a period?  If the period ends now, today's state is
 * the one to judge.  Otherwise it is the state that lasted longer, by the given
 * excess of seconds on over seconds off.
 */
static bool
was_on(const Question *question, double excess, bool on_today)
{
	if (question->until == question->past.now || excess == 0)
		return on_today;
	return excess > 0;
}

/* Count an interval's seconds as positive if on, and as negative if off. */
static double
excess_on(SwitchStates states, double seconds)
{
	return states == WAS_ON ? seconds : states == WAS_OFF ? -seconds : 0;
}

static void
sum_period(Period *period)
{
	const Question *question = period->question;
	double		our_sweep = 0;
	double		probation = 0;

	for (int i = 0; i < period->count; i++)
	{
		const HistoryInterval *interval = &period->intervals[i];

		csb_add_totals(&period->totals, &interval->totals);
		add_hand_counts(&period->hand, &interval->hand);
		our_sweep += excess_on(interval->hand.our_sweep, overlap(period, interval));
		probation += excess_on(interval->hand.probation, overlap(period, interval));
	}
	for (int i = 0; i < period->count; i++)
		csb_add_peaks(&period->peaks, &period->intervals[i],
					  Min(SHORT_SECONDS, period->totals.seconds));
	period->our_sweep = was_on(question, our_sweep, question->server.our_sweep);
	period->probation = was_on(question, probation, question->server.probation);
}

static void
find_period(const Question *question, Period *period)
{
	const History *history = question->past.history;

	period->question = question;
	period->until = question->until;
	period->from = question->until - question->seconds;
	if (history == NULL)
	{
		/* Our sweep's own counters are all that there is. */
		if (question->seconds == 0 && question->server.our_sweep)
			period->from = counted_since(question);
		return;
	}

	if (question->seconds == 0)
	{
		period->from = history->intervals[0].start;
		if (history->last_reset < period->until)
			period->from = Max(period->from, history->last_reset);
	}

	for (int i = 0; i < history->count; i++)
	{
		if (overlap(period, &history->intervals[i]) < ROUNDING)
			continue;
		if (period->intervals == NULL)
			period->intervals = &history->intervals[i];
		period->count = &history->intervals[i] - period->intervals + 1;
	}
}

static double
share_of(const Period *period, const HistoryInterval *interval)
{
	return overlap(period, interval) / (period->until - period->from);
}

/*
 * Return the share of a period during which the worker ran and kept up.
 */
double
csb_watched_share(const Period *period)
{
	double		share = 0;

	for (int i = 0; i < period->count; i++)
	{
		if (period->intervals[i].worker_caveats == 0)
			share += share_of(period, &period->intervals[i]);
	}
	return share;
}

/*
 * Is this share of a period enough for a verdict that nothing is needed?  A need
 * can show in a few seconds, but its absence then says little about the rest.
 */
bool
csb_covers_enough(const Period *period, double covered)
{
	if (period->question->seconds > 0)
		return covered >= LEAST_SHARE - ROUNDING;
	return covered * (period->until - period->from) >= LEAST_SECONDS - ROUNDING;
}

/*
 * Return how busy an interval was with reading: by its waiting, if we can tell
 * that.  Reads that a long statement has yet to report get the mean time.
 */
static double
reading_of(const Period *period, const Totals *totals)
{
	double		unreported = 0;

	/* On a standby, such misses may be of pages that replay has restored. */
	if (totals->replayed_bytes == 0)
		unreported = Max(csb_unreported_misses(totals), 0);
	if (period->totals.io.read_us == 0)
		return csb_modelled_reads(totals) + unreported;
	return totals->io.read_us + unreported * 1000 * csb_read_ms(&period->totals);
}

/*
 * Find the busiest hour, given how busy each interval was.  It goes from *first
 * to *last.
 */
void
csb_find_busiest_hour(const Period *period, const double *busyness, int *first, int *last)
{
	const HistoryInterval *intervals = period->intervals;
	double		most = -1;
	double		sum = 0;
	int			from = 0;

	for (int to = 0; to < period->count; to++)
	{
		sum += busyness[to];

		/* Drop intervals for as long as a whole hour is left. */
		for (; from < to && interval_end(&intervals[to]) - intervals[from + 1].start >= SECS_PER_HOUR; from++)
			sum -= busyness[from];

		if (sum >= most)
		{
			most = sum;
			*first = from;
			*last = to;
		}
	}
}

static Timing
timing_of(const Totals *totals)
{
	if (totals->io.timed_reads == 0)
		return TIMING_NONE;
	if (!csb_is_timed(totals))
		return TIMING_SOME_SESSIONS;
	if (!SERVER_COUNTS_RINGS && csb_ordinary_reads(totals) < (1 - MOST_SCANS_IN_TIMING) * totals->io.reads)
		return TIMING_WITH_SCANS;
	return TIMING_EXACT;
}

/*
 * Set bounds on the time of a read.  "all" is the sum of an hour's intervals,
 * and "exact" the sum of those among them in which every read was timed.
 */
static void
time_reads(Comparison *result, const Totals *all, const Totals *exact)
{
	result->pages_per_call = all->io.read_calls == 0 ? 1 :
		Max((double) all->io.timed_reads / all->io.read_calls, 1);

	/*
	 * On 15, reads that are reported late look like those of scans in their
	 * own interval, though not in the sum.
	 */
	if (!SERVER_COUNTS_RINGS && timing_of(all) == TIMING_EXACT)
		exact = all;

	if (exact->io.timed_reads >= Max(Min(FEWEST_TIMED, all->io.timed_reads), 1))
	{
		result->timing = TIMING_EXACT;
		result->least_ms = result->most_ms = csb_read_ms(exact);
		return;
	}

	result->timing = timing_of(all);
	result->least_ms = result->most_ms = csb_read_ms(all);
	if (result->timing == TIMING_WITH_SCANS)
	{
		/* At one extreme, the scans took no time at all. */
		double		timed = Min(csb_ordinary_reads(all), all->io.timed_reads);

		result->most_ms = all->io.read_us / 1000.0 / Max(timed, 1);
	}
	else if (result->timing != TIMING_EXACT)
		result->most_ms = Max(result->least_ms, SLOWEST_READ_MS);
}

/*
 * Return the share of scans among the reads that a pool saves under the server's
 * policy, or for today's pool, among those that probation saves.
 */
static double
scans_among_saved(const ModelCounts *models, int factor)
{
	Policy		policy = factor == TODAYS_FACTOR ? POLICY_PROBATION : POLICY_SERVER;
	double		all = (double) models->misses[POLICY_SERVER][TODAYS_FACTOR] -
		models->misses[policy][factor];
	double		scans = (double) models->scan_misses[POLICY_SERVER][TODAYS_FACTOR] -
		models->scan_misses[policy][factor];

	return all == 0 ? 0 : clamp_between(scans / all, 0, 1);
}

static void
time_scans(Comparison *result, const IoCounts *io, double share)
{
	if (io->scan_read_us == 0 || io->scan_reads == 0)
		return;
	result->scan_share = share;
	result->scan_ms = io->scan_read_us / 1000.0 / io->scan_reads;
	result->scan_pages_per_call = (double) io->scan_reads / Max(io->scan_read_calls, 1);
}

/*
 * Turn an hour's totals into rates.  Misses that have yet to be reported count
 * as reads, since the savings include them.
 */
static void
take_rates(Comparison *result, const Totals *hour, int factor)
{
	double		reads = hour->io.reads + Max(csb_unreported_misses(hour), 0);
	double		seconds = Max(hour->seconds, ROUNDING);

	result->observed = reads / seconds;
	result->by_rings = (SERVER_COUNTS_RINGS ? csb_unmodelled_ring_reads(hour) :
						hour->io.reads - csb_modelled_reads(hour)) / seconds;

	for (int policy = 0; policy < NUM_POLICIES; policy++)
	{
		result->today[policy] = Max(reads + csb_further_reads(hour, policy, TODAYS_FACTOR), 0) / seconds;
		result->other[policy] = Max(reads + csb_further_reads(hour, policy, factor), 0) / seconds;
	}
}

/*
 * Return those of the relevant caveats that apply to an hour's totals.
 */
static CaveatSet
caveats_of_hour(const Totals *hour, int factor, CaveatSet relevant)
{
	CaveatSet	caveats = csb_caveats(hour, factor);

	/*
	 * Replay, or a late worker, also sets our count of misses apart from the
	 * server's count of reads, but leaves the latter right.
	 */
	bool		explained = caveats & ~relevant & (CAVEAT(REPLAY) | CAVEAT(LATE));

	caveats &= ~REPORTING_CAVEATS;
	if (!explained)
		caveats |= csb_reporting_caveats(hour);

	/* On 15, the reads that we did not see count as those of rings. */
	if (!SERVER_COUNTS_RINGS)
		caveats &= ~CAVEAT(UNSEEN_READS);
	return caveats & relevant;
}

/*
 * Say when to ask again, if so many more reads are needed.
 */
static const char *
ask_again_after(const Period *period, double reads)
{
	double		rate = period->totals.io.reads / period->totals.seconds;

	if (period->until < period->question->past.now - SHORT_SECONDS)
		return "Ask about a longer period, or another.";
	if (rate < 1)
		return "Ask again under load.";
	return psprintf("Ask again in %.0f min%s.", Max(ceil(reads / rate / SECS_PER_MINUTE), 1),
					period->question->seconds > 0 ? ", or about a longer period" : "");
}

static const char *
remedy_for(const Period *period, Caveat caveat, int factor)
{
	switch (caveat)
	{
		case CAVEAT_NOT_RUNNING:
		case CAVEAT_BEHIND:
			return "Look for the advisor in the server's log, and ask again once it keeps up.";
		case CAVEAT_LATE:
			return "Ask again after a minute in which the worker has had enough CPU time.";
		case CAVEAT_REPLAY:
			return "Ask again when queries do most of the reading, or ask the primary.";
		case CAVEAT_STATISTICS_LATE:
			return "Ask again in 1 min, or when any long statements have ended.";
		case CAVEAT_UNSEEN_READS:
			return "Ask about a period that has all of any long statement, or none of it.";
		case CAVEAT_MODEL_MISMATCH:
			return "Ask again under another load; for this one, only a restart can tell.";
		case CAVEAT_LEARNING:
		case CAVEAT_PROBATION_LEARNING:

			/* It takes about two reads to find a page that a model lacks. */
			return ask_again_after(period, 2 * csb_size_factors[factor] * NBuffers - period->totals.io.reads);
		default:
			return ask_again_after(period, NBuffers);
	}
}

/*
 * Compare a pool with today's, ignoring all caveats but the relevant ones.
 */
static Comparison
compare(const Period *period, int factor, CaveatSet relevant)
{
	const double *thresholds = period->question->thresholds;
	CaveatSet  *caveats = palloc(period->count * sizeof(CaveatSet));
	double	   *busyness = palloc0(period->count * sizeof(double));
	Comparison	result = {0};
	Totals		kept = {0};
	Totals		left_out = {0}; /* left out, unless only for learning */
	Totals		hour = {0};
	Totals		exactly_timed = {0};
	double		lost_reads[NUM_CAVEATS] = {0};
	Caveat		main_loss = 0;
	double		needed = thresholds[MIN_POOLS] * NBuffers;
	CaveatSet	remaining;
	int			first = 0;
	int			last = -1;

	for (int i = 0; i < period->count; i++)
	{
		const HistoryInterval *interval = &period->intervals[i];
		Caveat		caveat;

		caveats[i] = csb_interval_caveats(interval, factor) & relevant;
		if (caveats[i] == 0)
		{
			csb_add_totals(&kept, &interval->totals);
			busyness[i] = reading_of(period, &interval->totals);
			result.covered += share_of(period, interval);
			continue;
		}

		if (caveats[i] & ~LEARNING_CAVEATS)
			csb_add_totals(&left_out, &interval->totals);
		caveat = pg_rightmost_one_pos32(caveats[i]);
		lost_reads[caveat] += interval->totals.io.reads + 1;
		if (lost_reads[caveat] > lost_reads[main_loss])
			main_loss = caveat;
	}
	if (lost_reads[main_loss] > 0)
		result.left_out = csb_first_caveat(1 << main_loss);

	/* Did we leave out most of the reads, and at over twice the others' rate? */
	result.busy_part_in_doubt = left_out.io.reads > kept.io.reads &&
		left_out.io.reads * kept.seconds > 2 * kept.io.reads * left_out.seconds;

	csb_find_busiest_hour(period, busyness, &first, &last);
	for (int i = first; i <= last; i++)
	{
		if (caveats[i] != 0)
			continue;
		csb_add_totals(&hour, &period->intervals[i].totals);
		if (timing_of(&period->intervals[i].totals) == TIMING_EXACT)
			csb_add_totals(&exactly_timed, &period->intervals[i].totals);
	}
	take_rates(&result, &hour, factor);
	time_reads(&result, &hour, &exactly_timed);

	/* The load is judged by what saving all of its modelled reads would gain. */
	time_scans(&result, &hour.io, relevant == LOAD_CAVEATS ?
			   1 - csb_ordinary_reads(&hour) / Max(csb_modelled_reads(&hour), 1) :
			   scans_among_saved(&hour.models, factor));
	pfree(caveats);
	pfree(busyness);

	/* If a whole day had few reads, there is no point in waiting for more. */
	if (relevant == LOAD_CAVEATS || kept.seconds >= thresholds[SHRINK_HOURS] * SECS_PER_HOUR)
		needed = 0;
	result.hours_caveats = csb_caveats(&hour, factor);
	remaining = caveats_of_hour(&hour, factor, relevant);

	if (kept.seconds > 0 && kept.io.reads >= needed && remaining == 0)
		return result;

	/* Too little is left, so name the caveat that cost us the most reads. */
	if (result.left_out != NULL && (kept.seconds == 0 || lost_reads[main_loss] > kept.io.reads))
		remaining = 1 << main_loss;
	if (remaining != 0)
	{
		result.problem = csb_first_caveat(remaining)->cause;
		result.problem_code = csb_first_caveat(remaining)->code;
		result.remedy = remedy_for(period, pg_rightmost_one_pos32(remaining), factor);
	}
	else
	{
		result.problem = psprintf("There were too few reads: %.0f, where %.0f are needed.",
								  (double) kept.io.reads, ceil(needed));
		result.problem_code = "too_few_reads";
		result.remedy = ask_again_after(period, needed - kept.io.reads);
	}
	return result;
}

/* For a period with no interval: a comparison that only says why there is none */
static Comparison
no_comparison(const Question *question)
{
	const Absence *absence = &question->server.absence;
	Comparison	result = {.timing = TIMING_NONE,.pages_per_call = 1};

	if (question->past.history == NULL)
	{
		result.problem = psprintf("There is no history: %s.", absence->cause);
		result.remedy = psprintf("Start the advisor.  %s  Then ask again under load.", absence->hint);
	}
	else
	{
		result.problem = "The history has nothing of that period.";
		result.remedy = "Ask about a time since start-up, and within the last eight days.";
	}
	return result;
}

void
csb_gather_evidence(const Question *question, Evidence *evidence)
{
	const Period *period = &evidence->period;

	memset(evidence, 0, sizeof(Evidence));
	evidence->server = &question->server;
	evidence->thresholds = question->thresholds;
	find_period(question, &evidence->period);
	sum_period(&evidence->period);

	evidence->load = period->count == 0 ? no_comparison(question) :
		compare(period, TODAYS_FACTOR, LOAD_CAVEATS);

	/*
	 * Two caveats do not stop a comparison.  We suppose that no pool saves
	 * unmodelled reads, and a saving that varies is a large one in any case.
	 */
	for (int factor = 0; factor < NUM_FACTORS; factor++)
		evidence->pools[factor] = period->count == 0 ? evidence->load :
			compare(period, factor, ~(CAVEAT(RING_READS) | CAVEAT(PROBATION_VARIES)));
}

/*
 * Return the time for each page below which calls of so many pages are taken to
 * come from the kernel's cache.
 */
static double
cached_page_ms(const Evidence *evidence, double pages)
{
	/*
	 * With direct I/O no cache serves a read.  If it seems quick, it was
	 * started ahead of time, and only the waiting for it was timed.
	 */
	if (evidence->server->direct_io)
		return 0;

	/*
	 * The threshold is for a call that reads one page.  Divided among
	 * sixteen, a device's time would look like a cache's.
	 */
	return evidence->thresholds[CACHED_MS] * (1 + (pages - 1) * FURTHER_PAGE_COST) / pages;
}

/*
 * Return the waiting that goes with so many saved reads, if those that are not
 * by scans take read_ms each.
 */
double
csb_waiting_ms(const Comparison *comparison, double saved, double read_ms)
{
	return saved * (comparison->scan_share * comparison->scan_ms +
					(1 - comparison->scan_share) * read_ms);
}

/*
 * Judge a saving of so many reads a second by the time that they take.
 */
Worth
csb_worth(const Evidence *evidence, const Comparison *comparison, double saved)
{
	double		least_saved_ms = evidence->thresholds[MIN_SAVED_MS];
	double		cached_ms = cached_page_ms(evidence, comparison->pages_per_call);

	/*
	 * Judge the scans first, and then the other reads by what is left to
	 * save.
	 */
	if (comparison->scan_share > 0)
	{
		bool		cheap = comparison->scan_ms <
			cached_page_ms(evidence, comparison->scan_pages_per_call);

		if (!cheap)
			least_saved_ms -= csb_waiting_ms(comparison, saved, 0);
		if (!cheap && least_saved_ms <= 0)
			return WORTH_IT;
		if (comparison->scan_share > NEARLY_ALL && comparison->timing == TIMING_NONE)
			return cheap ? WORTH_TOO_CHEAP : WORTH_TOO_LITTLE;
		saved *= 1 - comparison->scan_share;
	}

	if (comparison->timing != TIMING_NONE && comparison->most_ms < cached_ms)
		return WORTH_TOO_CHEAP;
	if (saved * comparison->most_ms < least_saved_ms)
		return WORTH_TOO_LITTLE;
	if (comparison->timing == TIMING_NONE || comparison->least_ms < cached_ms ||
		saved * comparison->least_ms < least_saved_ms)
		return WORTH_UNKNOWN;
	return WORTH_IT;
}
