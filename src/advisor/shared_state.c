/*-------------------------------------------------------------------------
 *
 * shared_state.c
 *	  The shared memory in which the worker posts its results.
 *
 * What the worker remembers of the pool is in its own memory.  Only its
 * results are here, so that they outlive it.  One spinlock protects them all,
 * and nobody else takes that but to read a view or to reset it.
 *
 * The worker fetches the totals before a round, and posts them afterwards.  If
 * they have been reset in between, the worker's copy is discarded.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlogrecovery.h"
#include "advisor/shared_state.h"
#include "settings.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

/* A worker that has made no round for this long is taken to be stuck. */
#define STUCK_AFTER_MS		3000

/* It is behind much sooner, if the hands have gone far since that round. */
#define BEHIND_AFTER_MS		50
#define BEHIND_AFTER_PASSES	3

bool		csb_have_advisor = false;

static AdvisorShared *shared;

void
csb_request_advisor(void)
{
	RequestAddinShmemSpace(sizeof(AdvisorShared));
}

void
csb_create_advisor(void)
{
	bool		found;

	shared = ShmemInitStruct(ADVISOR_NAME, sizeof(AdvisorShared), &found);
	memset(shared, 0, sizeof(AdvisorShared));
	SpinLockInit(&shared->mutex);
	csb_have_advisor = true;
}

/*
 * Say whether the calling worker is watching the pool.
 */
void
csb_worker_is_watching(bool watching)
{
	TimestampTz now = GetCurrentTimestamp();

	SpinLockAcquire(&shared->mutex);
	shared->has_started |= watching;
	shared->latch = watching ? MyLatch : NULL;
	shared->last_round = now;
	SpinLockRelease(&shared->mutex);
}

bool
csb_worker_has_started(void)
{
	/* Only the worker writes this, so it needs no lock to read it. */
	return shared->has_started;
}

/*
 * Copy the totals, for the worker to add to.  Returns a count of resets to pass
 * to csb_post_totals().
 */
uint32
csb_fetch_totals(Totals *totals, IoCounts *last_io)
{
	uint32		resets;

	SpinLockAcquire(&shared->mutex);
	*totals = shared->totals;
	*last_io = shared->last_io;
	resets = shared->resets;
	SpinLockRelease(&shared->mutex);

	return resets;
}

void
csb_post_totals(uint32 resets, const Totals *totals, const IoCounts *last_io)
{
	SpinLockAcquire(&shared->mutex);
	if (shared->resets == resets)
	{
		shared->totals = *totals;
		shared->last_io = *last_io;
	}
	SpinLockRelease(&shared->mutex);
}

/*
 * Post what a round has shown apart from the totals.
 */
void
csb_post_round(const Round *round, bool read_statistics)
{
	SearchRecord *searches = &shared->searches;
	TimestampTz now = GetCurrentTimestamp();
	uint64		from;

	SpinLockAcquire(&shared->mutex);
	shared->last_round = now;
	shared->hands = round->hands;
	shared->statistics_readings += read_statistics;

	/* Leave out the ticks that came before the last reset. */
	from = Max(round->longest_search.from, shared->searches_from);
	if (round->longest_search.to > from)
	{
		uint64		ticks = round->longest_search.to - from;

		searches->longest = Max(searches->longest, ticks);
		if (ticks > STALL_TICKS && round->stalls > 0)
		{
			searches->stalls += round->stalls;
			searches->last_stall = now;
		}
	}
	SpinLockRelease(&shared->mutex);
}

/*
 * Start the forecast afresh.  The models keep their pages.
 */
void
csb_reset_advice(void)
{
	TimestampTz now = GetCurrentTimestamp();
	XLogRecPtr	replayed;
	IoCounts	io;
	Latch	   *latch;

	csb_read_io_counts(&io);
	replayed = GetXLogReplayRecPtr(NULL);

	SpinLockAcquire(&shared->mutex);
	memset(&shared->totals, 0, sizeof(Totals));
	shared->totals.since = now;
	shared->totals.replay_start = replayed;
	shared->last_io = io;
	shared->resets++;
	latch = shared->latch;
	SpinLockRelease(&shared->mutex);

	/* Should the worker have left meanwhile, a needless wake-up does no harm. */
	if (latch != NULL)
		SetLatch(latch);
}

/*
 * Forget the searches of the server's own sweep.
 */
void
csb_reset_server_searches(void)
{
	SearchRecord empty = {.since = GetCurrentTimestamp()};
	uint64		hand;

	hand = csb_servers_hand();
	SpinLockAcquire(&shared->mutex);
	shared->searches = empty;
	shared->searches_from = hand;
	SpinLockRelease(&shared->mutex);
}

/*
 * Copy the advisor's results, and find out how it is doing.
 */
void
csb_read_advisor(AdvisorReport *report)
{
	AdvisorShared copy;
	TimestampTz now;
	uint64		hands;

	memset(report, 0, sizeof(AdvisorReport));

	if (!csb_advisor)
		report->state = ADVISOR_OFF;
	else if (!csb_advisor_at_start)
		report->state = ADVISOR_NEEDS_RESTART;
	else if (!csb_have_advisor)
		report->state = ADVISOR_NO_MEMORY;
	else if (!IsUnderPostmaster)
		report->state = ADVISOR_SINGLE_USER;
	else
		report->state = ADVISOR_NOT_STARTED;
	if (report->state != ADVISOR_NOT_STARTED)
		return;

	/* Read these first, or a delay of our own would pass for the worker's. */
	now = GetCurrentTimestamp();
	hands = csb_servers_hand() + csb_our_hand();

	SpinLockAcquire(&shared->mutex);
	copy = *shared;
	SpinLockRelease(&shared->mutex);
	if (!copy.has_started)
		return;

	report->totals = copy.totals;
	report->searches = copy.searches;
	hands -= Min(hands, copy.hands);

	if (copy.latch == NULL)
		report->state = ADVISOR_STOPPED;
	else if (TimestampDifferenceExceeds(copy.last_round, now, STUCK_AFTER_MS))
		report->state = ADVISOR_STUCK;
	else if (TimestampDifferenceExceeds(copy.last_round, now, BEHIND_AFTER_MS) &&
			 hands > (uint64) BEHIND_AFTER_PASSES * NBuffers)
		report->state = ADVISOR_BEHIND;
	else
		report->state = ADVISOR_RUNNING;
}
