/*-------------------------------------------------------------------------
 *
 * dirty.c
 *	  Keeping the writes of probation's victims away from queries.
 *
 * Probation evicts some pages much sooner than the server would.  If such a
 * page is dirty, the WAL for its change may not have been flushed yet, and the
 * background writer may have slept through its whole last pass.  Either would
 * leave a query with work that it does not have under the server's rule.
 *
 * The caller of these functions must not hold a buffer header's lock.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "sweep/dirty.h"
#include "sweep/ranges.h"
#include "utils/timestamp.h"

/* A search of this many ticks takes its victim even if that needs a flush. */
#define MAX_TICKS_TO_AVOID_FLUSH 1024

/* This is the least that bgwriter_delay can be, in microseconds. */
#define MIN_WAKE_INTERVAL 10000

/*
 * Should a search of so many ticks pass over this victim, because writing it
 * would flush WAL?
 *
 * Up to PostgreSQL 16 it takes a spinlock to learn how far WAL is flushed, so
 * we remember the answer, and ask again at most once in a claim.  In recovery
 * no WAL is flushed for a page, and the question must not be asked.
 */
bool
csb_should_wait_for_flush(BufferDesc *buf, BufferState state, uint64 ticks)
{
	static XLogRecPtr flushed = InvalidXLogRecPtr;
	static uint64 asked_in_claim = 0;
	uint64		claim = pg_atomic_read_u64(&MySweep.slot->last_claim);
	XLogRecPtr	lsn;

	if (!state_is_dirty(state) || !state_is_permanent(state) ||
		ticks >= MAX_TICKS_TO_AVOID_FLUSH || RecoveryInProgress())
		return false;

	lsn = buffer_peek_lsn(buf);
	if (lsn > flushed && asked_in_claim != claim)
	{
		flushed = GetFlushRecPtr(NULL);
		asked_in_claim = claim;
	}
	return lsn > flushed;
}

/*
 * Wake the background writer, since a dirty page has begun its last pass.
 *
 * The writer cleans at most one pass ahead, so it has to run twice in each.  It
 * may write bgwriter_lru_maxpages every time, so we never wake it more often
 * than bgwriter_delay could be set to.  If two processes get here at once, both
 * may set its latch, which is harmless.
 */
void
csb_wake_writer(int buf_id, uint32 pass)
{
	uint32		half_pass = 2 * pass + (buf_id >= NBuffers / 2);
	Latch	   *latch = csb_shared->writer_latch;
	uint64		now;

	if (half_pass == csb_shared->woken_in_half_pass || latch == NULL)
		return;

	/* Without a sign, a clock that was set back does not make us wait. */
	now = GetCurrentTimestamp();
	if (now - csb_shared->woken_at < MIN_WAKE_INTERVAL)
		return;

	csb_shared->woken_in_half_pass = half_pass;
	csb_shared->woken_at = now;
	SetLatch(latch);
}
