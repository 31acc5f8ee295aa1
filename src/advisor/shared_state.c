/*-------------------------------------------------------------------------
 *
 * shared_state.c
 *	  The shared memory in which the worker posts its results.
 *
 * What the worker remembers of the pool is in its own memory.  Only its
 * results are here, so that they outlive it.  One LWLock protects them all,
 * and nobody else takes that but to read a view or to reset it.
 *
 * If the results are reset during a round, that round's totals are discarded.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/scan_queue.h"
#include "advisor/shared_state.h"
#include "settings.h"
#include "storage/shmem.h"
#include "sweep/sweep.h"
#include "utils/timestamp.h"

/* A worker that has made no round for so many seconds is taken to be stuck. */
#define STUCK_AFTER			3.0

/* After this long it is behind, if a pool of pages was evicted meanwhile. */
#define BEHIND_AFTER		0.05
#define BEHIND_AFTER_PASSES	3

bool		csb_have_advisor = false;

static AdvisorShared *shared;

void
csb_request_advisor(void)
{
	RequestAddinShmemSpace(sizeof(AdvisorShared));
	RequestNamedLWLockTranche(ADVISOR_NAME, 1);
	csb_request_scan_queue();
}

void
csb_create_advisor(void)
{
	bool		found;

	shared = ShmemInitStruct(ADVISOR_NAME, sizeof(AdvisorShared), &found);
	memset(shared, 0, sizeof(AdvisorShared));
	shared->lock = &GetNamedLWLockTranche(ADVISOR_NAME)->lock;
	csb_create_scan_queue();
	csb_have_advisor = true;
}

/*
 * Say whether the calling worker is watching the pool.
 */
void
csb_worker_is_watching(bool watching)
{
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	shared->has_started |= watching;
	shared->latch = watching ? MyLatch : NULL;
	LWLockRelease(shared->lock);
}

bool
csb_worker_has_started(void)
{
	/* Only the worker writes this, so it needs no lock to read it. */
	return shared->has_started;
}

/*
 * Return a count to pass to csb_post_round().  Call this before the round.
 */
uint32
csb_count_resets(void)
{
	uint32		resets;

	LWLockAcquire(shared->lock, LW_SHARED);
	resets = shared->resets;
	LWLockRelease(shared->lock);

	return resets;
}

/*
 * Add to the totals and to the current interval, and bring both up to the given
 * time.  "io" is a new reading of the statistics, or NULL.
 *
 * The caller must hold the lock exclusively, and have read the time under it.
 */
static void
add_growth(Totals *growth, const IoCounts *io, double now)
{
	HistoryInterval *current = current_interval(&shared->history);

	if (io != NULL)
	{
		growth->statistics_falls = !csb_io_growth(&growth->io, &shared->last_io, io);
		shared->last_io = *io;
	}
	growth->seconds = now - interval_end(current);
	csb_match_scans(growth, &shared->unreported_scans);
	csb_add_totals(&shared->totals, growth);
	csb_add_totals(&current->totals, growth);

	/*
	 * An estimate can fall, but a monitor would take that for a reset of the
	 * counter.  So we publish the highest value so far.
	 */
	for (int policy = 0; policy < NUM_POLICIES; policy++)
	{
		for (int factor = 0; factor < NUM_FACTORS; factor++)
		{
			int64		reads = csb_expected_reads(&shared->totals, policy, factor);

			shared->reads[policy][factor] = Max(shared->reads[policy][factor], reads);
		}
	}
}

/*
 * Record the searches of the server's own sweep that a round has inferred.  The
 * caller must hold the lock exclusively.
 */
static void
add_searches(const Round *round)
{
	SearchRecord *searches = &shared->searches;

	/* Leave out the ticks that came before the last reset. */
	uint64		from = Max(round->longest_search.from, shared->searches_from);
	uint64		ticks = round->longest_search.to - Min(from, round->longest_search.to);
	HandCounts	stalls = {.stalls = round->stalls,.longest_stall = ticks};

	searches->longest = Max(searches->longest, ticks);
	if (ticks <= STALL_TICKS)
		return;

	add_hand_counts(&current_interval(&shared->history)->hand, &stalls);
	searches->stalls += round->stalls;
	if (round->stalls > 0)
		searches->last_stall = GetCurrentTimestamp();
}

/*
 * Post a round, its totals, and a reading of the statistics if it has one.
 * "counted" says whether the totals have the round's events.  Returns the
 * seconds until the current interval should end.
 */
double
csb_post_round(const Round *round, bool counted, uint32 resets,
			   Totals *totals, const IoCounts *io)
{
	HistoryInterval *current;
	double		now;
	double		left;

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	now = monotonic_seconds();
	current = current_interval(&shared->history);

	/* This is the first round of a worker that was restarted. */
	if (shared->latch == NULL && current->start < shared->last_round)
		current->worker_caveats |= CAVEAT(NOT_RUNNING);

	shared->last_round = now;
	shared->hands = round->hands;
	shared->turnover = csb_probation_turnover();
	shared->statistics_readings += io != NULL;
	add_searches(round);
	if (shared->resets == resets)
	{
		add_growth(totals, io, now);
		if (counted)
			csb_count_relations(&shared->relations, round);
	}

	if (current->totals.seconds >= SHORT_SECONDS)
	{
		csb_count_hands(&current->hand, &shared->last_hands);
		csb_begin_interval(&shared->history, now);
	}
	left = current_interval(&shared->history)->start + SHORT_SECONDS - now;
	LWLockRelease(shared->lock);

	return left;
}

/*
 * Has about a pool's worth of pages been evicted since the worker's last round?
 * Under probation the hand cannot tell, since a few misses can take it round
 * many times.  The caller must hold the lock.
 */
static bool
pool_has_turned_over(uint64 hands)
{
	if (csb_probation_in_use())
		return csb_probation_turnover() > shared->turnover + 1;
	return hands > shared->hands + (uint64) BEHIND_AFTER_PASSES * NBuffers;
}

/*
 * Return how the worker is doing, given the time and the sum of the hands.  The
 * caller must hold the lock.
 */
static AdvisorState
state_of_worker(double now, uint64 hands)
{
	double		silence = now - shared->last_round;

	if (!shared->has_started)
		return ADVISOR_NOT_STARTED;
	if (shared->latch == NULL)
		return ADVISOR_STOPPED;
	if (silence > STUCK_AFTER)
		return ADVISOR_STUCK;
	if (silence > BEHIND_AFTER && pool_has_turned_over(hands))
		return ADVISOR_BEHIND;
	return ADVISOR_RUNNING;
}

static CaveatSet
caveats_of(AdvisorState state)
{
	if (state == ADVISOR_RUNNING)
		return 0;
	return state > ADVISOR_STOPPED ? CAVEAT(BEHIND) : CAVEAT(NOT_RUNNING);
}

static uint64
both_hands(void)
{
	return csb_servers_hand() + csb_our_hand();
}

/*
 * Start the forecast afresh, and begin an interval.  The models keep their
 * pages.
 */
void
csb_reset_advice(void)
{
	History    *history = &shared->history;
	uint64		hands = both_hands();
	HandCounts	before_history = {0};
	Totals		growth = {0};
	IoCounts	io;
	Latch	   *latch;
	double		now;

	csb_read_io_counts(&io);

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	now = monotonic_seconds();
	if (history->count > 0)
	{
		add_growth(&growth, &io, now);
		csb_count_hands(&current_interval(history)->hand, &shared->last_hands);
		current_interval(history)->worker_caveats |= caveats_of(state_of_worker(now, hands));
	}
	else
		csb_count_hands(&before_history, &shared->last_hands);
	csb_begin_interval(history, now);
	history->last_reset = now;

	memset(&shared->totals, 0, sizeof(Totals));
	memset(shared->reads, 0, sizeof(shared->reads));
	memset(&shared->relations, 0, sizeof(RelationTable));
	shared->since = GetCurrentTimestamp();
	shared->last_io = io;
	shared->resets++;
	latch = shared->latch;
	LWLockRelease(shared->lock);

	/* Should the worker have left meanwhile, a needless wake-up does no harm. */
	if (latch != NULL)
		SetLatch(latch);
}

/*
 * Copy our sweep's counters into the history, as they are about to be reset.
 */
void
csb_record_hands(void)
{
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	if (shared->history.count > 0)
		csb_count_hands(&current_interval(&shared->history)->hand, &shared->last_hands);
	LWLockRelease(shared->lock);
}

/*
 * Forget the searches of the server's own sweep.
 */
void
csb_reset_server_searches(void)
{
	SearchRecord empty = {.since = GetCurrentTimestamp()};
	uint64		hand = csb_servers_hand();

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	shared->searches = empty;
	shared->searches_from = hand;
	LWLockRelease(shared->lock);
}

/*
 * Find out how the advisor is doing.  If it has results, return with the lock
 * held, for the caller to copy them.
 */
static AdvisorState
lock_results(void)
{
	AdvisorState state;
	double		now;
	uint64		hands;

	if (!csb_advisor)
		return ADVISOR_OFF;
	if (!csb_advisor_at_start)
		return ADVISOR_NEEDS_RESTART;
	if (!csb_have_advisor)
		return ADVISOR_NO_MEMORY;
	if (!IsUnderPostmaster)
		return ADVISOR_SINGLE_USER;

	/* Read these first, or a delay of our own would pass for the worker's. */
	now = monotonic_seconds();
	hands = both_hands();

	LWLockAcquire(shared->lock, LW_SHARED);
	state = state_of_worker(now, hands);

	if (!advisor_has_results(state))
		LWLockRelease(shared->lock);
	return state;
}

/*
 * Copy the results.  The relations are copied too, unless that is NULL.
 */
void
csb_read_relations(AdvisorReport *report, RelationTable *relations)
{
	memset(report, 0, sizeof(AdvisorReport));
	report->state = lock_results();
	if (!advisor_has_results(report->state))
		return;

	report->worker_caveats = caveats_of(report->state);
	report->since = shared->since;
	report->totals = shared->totals;
	memcpy(report->reads, shared->reads, sizeof(report->reads));
	report->searches = shared->searches;
	if (relations != NULL)
		*relations = shared->relations;
	LWLockRelease(shared->lock);
}

void
csb_read_advisor(AdvisorReport *report)
{
	csb_read_relations(report, NULL);
}

void
csb_read_history(HistoryCopy *copy)
{
	HistoryInterval *current;
	HandReading last_hands;

	copy->history = NULL;
	copy->state = lock_results();
	copy->now = monotonic_seconds();
	copy->wall_now = GetCurrentTimestamp();
	if (!advisor_has_results(copy->state))
		return;

	copy->history = palloc(sizeof(History));
	memcpy(copy->history, &shared->history,
		   offsetof(History, intervals) + shared->history.count * sizeof(HistoryInterval));
	last_hands = shared->last_hands;
	LWLockRelease(shared->lock);

	current = current_interval(copy->history);
	current->totals.seconds = copy->now - current->start;
	current->worker_caveats |= caveats_of(copy->state);
	csb_count_hands(&current->hand, &last_hands);
}
