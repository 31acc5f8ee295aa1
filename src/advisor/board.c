/*-------------------------------------------------------------------------
 *
 * board.c
 *	  The shared memory in which the worker posts its results.
 *
 * What the worker remembers of the pool is in its own memory.  Only its
 * results are here, so that they outlive it.  One spinlock protects them all,
 * and nobody else takes that but to read a view or to reset it.
 *
 * The worker fetches the tally before a look, and posts it afterwards.  If it
 * has been reset in between, the worker's copy is discarded.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlogrecovery.h"
#include "advisor/board.h"
#include "settings.h"
#include "storage/latch.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "sweep/sweep.h"
#include "utils/timestamp.h"

/* A worker that has not looked for this long is taken to be stuck. */
#define STUCK_AFTER_MS		3000

/* It is behind much sooner, if the hands have gone far since that look. */
#define BEHIND_AFTER_MS		50
#define BEHIND_AFTER_PASSES	3

typedef struct Board
{
	slock_t		mutex;

	/* The worker */
	bool		has_started;	/* has it ever begun to watch? */
	Latch	   *latch;			/* NULL unless it is watching now */
	TimestampTz last_look;
	uint64		hands;			/* the sum of their counts at its last look */
	Verdict		verdict;

	/* The advice and the forecast */
	uint32		resets;
	Tally		tally;
	IoCounts	last_io;		/* the reading that the tally is up to */

	/* The searches of the server's own sweep, from the given tick on */
	SearchRecord searches;
	uint64		searches_from;
} Board;

/* NULL unless the advisor was on at start-up */
static Board *board = NULL;

void
csb_request_board(void)
{
	RequestAddinShmemSpace(sizeof(Board));
}

void
csb_create_board(void)
{
	bool		found;

	board = ShmemInitStruct(ADVISOR_NAME, sizeof(Board), &found);
	memset(board, 0, sizeof(Board));
	SpinLockInit(&board->mutex);
}

bool
csb_board_exists(void)
{
	return board != NULL;
}

/*
 * Say whether the calling worker is watching the pool.
 */
void
csb_worker_is_watching(bool watching)
{
	TimestampTz now = GetCurrentTimestamp();

	SpinLockAcquire(&board->mutex);
	board->has_started |= watching;
	board->latch = watching ? MyLatch : NULL;
	board->last_look = now;
	SpinLockRelease(&board->mutex);
}

bool
csb_worker_has_started(void)
{
	/* Only the worker writes this, so it needs no lock to read it. */
	return board->has_started;
}

/*
 * Copy the tally, for the worker to add to.  Returns a count of resets to pass
 * to csb_post_tally().
 */
uint32
csb_fetch_tally(Tally *tally, IoCounts *last_io)
{
	uint32		resets;

	SpinLockAcquire(&board->mutex);
	*tally = board->tally;
	*last_io = board->last_io;
	resets = board->resets;
	SpinLockRelease(&board->mutex);

	return resets;
}

void
csb_post_tally(uint32 resets, const Tally *tally, const IoCounts *last_io)
{
	SpinLockAcquire(&board->mutex);
	if (board->resets == resets)
	{
		board->tally = *tally;
		board->last_io = *last_io;
	}
	SpinLockRelease(&board->mutex);
}

/*
 * Post what a look has shown apart from the tally.
 */
void
csb_post_look(const Look *look, Verdict verdict)
{
	SearchRecord *searches = &board->searches;
	TimestampTz now = GetCurrentTimestamp();
	uint64		from;

	SpinLockAcquire(&board->mutex);
	board->last_look = now;
	board->hands = look->hands;
	board->verdict = verdict;

	/* Leave out the ticks that came before the last reset. */
	from = Max(look->longest_search.from, board->searches_from);
	if (look->longest_search.to > from)
	{
		uint64		ticks = look->longest_search.to - from;

		searches->longest = Max(searches->longest, ticks);
		if (ticks > STALL_TICKS && look->stalls > 0)
		{
			searches->stalls += look->stalls;
			searches->last_stall = now;
		}
	}
	SpinLockRelease(&board->mutex);
}

/*
 * Start the advice and the forecast afresh.  The models keep their pages.
 */
void
csb_reset_advice(void)
{
	TimestampTz now = GetCurrentTimestamp();
	XLogRecPtr	replayed;
	IoCounts	io;
	Latch	   *latch;

	if (board == NULL)
		return;

	csb_read_io_counts(&io);
	replayed = GetXLogReplayRecPtr(NULL);

	SpinLockAcquire(&board->mutex);
	memset(&board->tally, 0, sizeof(Tally));
	board->tally.since = now;
	board->tally.replay_start = replayed;
	board->last_io = io;
	board->resets++;
	latch = board->latch;
	SpinLockRelease(&board->mutex);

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

	if (board == NULL)
		return;

	hand = csb_servers_hand();
	SpinLockAcquire(&board->mutex);
	board->searches = empty;
	board->searches_from = hand;
	SpinLockRelease(&board->mutex);
}

/*
 * Copy the advisor's results, and find out how it is doing.
 */
void
csb_read_advisor(AdvisorReport *report)
{
	Board		copy;
	TimestampTz now;
	uint64		hands;

	memset(report, 0, sizeof(AdvisorReport));

	if (!csb_advisor)
		report->state = ADVISOR_OFF;
	else if (!csb_advisor_at_start)
		report->state = ADVISOR_NEEDS_RESTART;
	else if (board == NULL)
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

	SpinLockAcquire(&board->mutex);
	copy = *board;
	SpinLockRelease(&board->mutex);
	if (!copy.has_started)
		return;

	report->tally = copy.tally;
	report->searches = copy.searches;
	report->verdict = copy.verdict;
	hands -= Min(hands, copy.hands);

	if (copy.latch == NULL)
		report->state = ADVISOR_STOPPED;
	else if (TimestampDifferenceExceeds(copy.last_look, now, STUCK_AFTER_MS))
		report->state = ADVISOR_STUCK;
	else if (TimestampDifferenceExceeds(copy.last_look, now, BEHIND_AFTER_MS) &&
			 hands > (uint64) BEHIND_AFTER_PASSES * NBuffers)
		report->state = ADVISOR_BEHIND;
	else
		report->state = ADVISOR_RUNNING;

	if (report->state != ADVISOR_RUNNING)
		report->tally.ticks_missed += hands;
}
