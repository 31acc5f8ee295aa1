/*-------------------------------------------------------------------------
 *
 * sweep.c
 *	  The batched clock sweep.
 *
 * A process claims a range of ticks with one atomic add on the hand, and holds
 * it while it walks it, over as many allocations as that takes.  Claims start
 * at one tick, and grow while the process uses them up quickly.
 *
 * When its transaction ends, or it exits, it abandons the rest: it stores the
 * range in a word of its slot.  There the owner, or the slot's next owner,
 * takes it back by exchange, unless another process has adopted it by
 * compare-and-swap.  So every tick that the hand has given out is in exactly
 * one state: walked, held or abandoned.  A process holds one range at a time,
 * and only while its slot has nothing abandoned.
 *
 * To find what is abandoned, the hand sweeps the slots as it sweeps the
 * buffers: each claim owes a look at the matching stretch of slots.  Having
 * just got a range, the claimer cannot adopt another, so it pays when it next
 * needs ticks, before it may claim again.  At exit it leaves the debt to its
 * slot's next owner, or nothing would be adopted where each session claims
 * only once.
 *
 * This runs in any process that reads a page, with or without a transaction,
 * and even during exit.  It allocates no memory, and nothing can throw an
 * error while ticks are in local variables only.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "clocksweep_batch.h"
#include "compat.h"
#include "shared.h"
#include "storage/ipc.h"

/* An allocation that takes more ticks than this counts as a long sweep. */
#define LONG_SWEEP_TICKS	1024

/* Claims grow while they last less than this fraction of a pass. */
#define GROW_WITHIN_PASS	16

/* A range is left to its owner until it is this fraction of a pass behind. */
#define ADOPT_AFTER_PASS	8

/* This process's state; all zero until it first sweeps */
typedef struct Sweeper
{
	SweepSlot  *slot;

	/* The range that we hold */
	uint64		end;			/* the tick just past it */
	int			left;			/* ticks not yet walked */
	int			position;		/* buffer index of the first of them */

	/* For claims */
	int			limit;
	int			next_size;		/* if adaptive */
	uint64		last_start;		/* first tick of our last claim */
	uint64		pass_start;		/* first tick of some recent pass */

	/* For adoption */
	uint64		slots_per_buffer;	/* with 32 bits of fraction */
	uint32		owed_from;		/* we are to look at the slots from here ... */
	uint32		owed_to;		/* ... up to here, modulo their number */
} Sweeper;

typedef enum TickResult
{
	TICK_VICTIM,				/* its header is locked */
	TICK_AGED,
	TICK_PINNED,
} TickResult;

static Sweeper my;

/*
 * Publish what is left of our range, for us to take back or others to adopt.
 */
void
csb_abandon_batch(void)
{
	if (my.left == 0)
		return;

	/* Others only ever empty the word, so a plain store loses nothing. */
	Assert(pg_atomic_read_u64(&my.slot->abandoned) == 0);
	pg_atomic_write_u64(&my.slot->abandoned, range_make(my.end, my.left));
	pg_write_barrier();			/* pairs with copy_slot() */
	pg_atomic_write_u64(&my.slot->held, 0);
	my.left = 0;
}

/*
 * Follow a change of clocksweep_batch.batch_size.  What we hold stays ours.
 */
void
csb_assign_batch_size(int newval, void *extra)
{
	if (my.slot != NULL)
		my.slot->limit = my.limit = csb_limit(newval, NULL);
}

static void
detach(int code, Datum arg)
{
	csb_abandon_batch();
	my.slot->owed_from = my.owed_from;
	my.slot->owed_to = my.owed_to;
	my.slot->pid = 0;

	/* Should a later exit callback read a page, we attach all over again. */
	memset(&my, 0, sizeof(my));
}

static pg_noinline void
attach(void)
{
	/*
	 * Not before_shmem_exit(): such callbacks still allocate buffers, to drop
	 * temporary tables, and we may be inside PG_ENSURE_ERROR_CLEANUP, which
	 * expects its own to be the last one registered.
	 */
	on_shmem_exit(detach, 0);

	my.limit = csb_limit(csb_batch_size, NULL);
	my.slot = csb_take_slot(my.limit);
	my.owed_from = my.slot->owed_from;
	my.owed_to = my.slot->owed_to;
	my.next_size = 1;
	my.last_start = pg_atomic_read_u64(&csb_shared->hand);

	/*
	 * Round up, so that a pass reaches the last slot.  A pool too small for
	 * batches never has anything to adopt, and could owe hundreds of slots
	 * for each tick.
	 */
	if (csb_limit(MAX_BATCH_SIZE, NULL) > 1)
		my.slots_per_buffer = ((uint64) csb_num_slots() << 32) / NBuffers + 1;
}

/*
 * Make the given ticks the range that we hold.
 */
static inline void
hold(uint64 start, int length)
{
	/* Divide only when we get to another pass, later or earlier. */
	if (unlikely(start - my.pass_start >= NBuffers))
		my.pass_start = start - start % NBuffers;

	my.position = start - my.pass_start;
	my.end = start + length;
	my.left = length;
}

/*
 * Take back what we, or the slot's last owner, abandoned.  This can lose the
 * race against an adopter.
 */
static bool
take_back(void)
{
	TickRange	range;

	CSB_INJECTION_POINT("clocksweep-take-back");
	range = pg_atomic_exchange_u64(&my.slot->abandoned, 0);
	if (range == 0)
		return false;

	/* last_start is recent enough, and spares us the hand's cache line. */
	hold(range_start(range, my.last_start), range_length(range));
	return true;
}

/*
 * Look at the slots that we owe a look, until one has a range to adopt.
 */
static bool
adopt(void)
{
	while (my.owed_from < my.owed_to)
	{
		SweepSlot  *slot = &csb_shared->slots[my.owed_from++ % csb_num_slots()];
		TickRange	range = pg_atomic_read_u64(&slot->abandoned);
		uint64		hand;
		uint64		start;

		if (range == 0)
			continue;

		/* A busy owner will be back for it in a moment. */
		hand = pg_atomic_read_u64(&csb_shared->hand);
		start = range_start(range, hand);
		if ((int64) (hand - start) < NBuffers / ADOPT_AFTER_PASS)
			continue;

		CSB_INJECTION_POINT("clocksweep-adopt");

		/* An equal word means the very same ticks, so ABA does no harm. */
		if (pg_atomic_compare_exchange_u64(&slot->abandoned, &range, 0))
		{
			hold(start, range_length(range));
			slot_count(my.slot, COUNT_ADOPTIONS, 1);
			return true;
		}
	}
	return false;
}

/*
 * Claim new ticks.  This is the only place that writes the hand.
 */
static inline void
claim(void)
{
	int			size = csb_adaptive ? Min(my.next_size, my.limit) : my.limit;
	uint64		start = pg_atomic_fetch_add_u64(&csb_shared->hand, size);

	hold(start, size);
	pg_atomic_write_u64(&my.slot->last_claim, range_make(my.end, size));
	slot_count(my.slot, COUNT_CLAIMS, 1);

	/* How far the hand has moved tells how long our last batch lasted. */
	if (start - my.last_start <= (uint32) NBuffers / GROW_WITHIN_PASS)
		my.next_size = size * 2;
	else
		my.next_size = (size + 1) / 2;
	my.last_start = start;

	my.owed_from = (my.position * my.slots_per_buffer) >> 32;
	my.owed_to = ((my.position + size) * my.slots_per_buffer) >> 32;
}

/*
 * Get a new range, preferring ticks that are waiting to new ones.
 */
static inline void
refill(void)
{
	if (unlikely(my.slot == NULL))
		attach();

	/* Only we can fill our word, so a plain read can tell that it's empty. */
	if (pg_atomic_read_u64(&my.slot->abandoned) != 0 && take_back())
		return;
	if (my.owed_from < my.owed_to && adopt())
		return;
	claim();
}

/*
 * The clock's step under the header lock, as the server does it.
 */
static pg_noinline TickResult
tick_with_lock(BufferDesc *buf)
{
	uint32		state = LockBufHdr(buf);

	if (BUF_STATE_GET_REFCOUNT(state) != 0)
	{
		UnlockBufHdr(buf, state);
		return TICK_PINNED;
	}
	if (BUF_STATE_GET_USAGECOUNT(state) != 0)
	{
		UnlockBufHdr(buf, state - BUF_USAGECOUNT_ONE);
		return TICK_AGED;
	}
	return TICK_VICTIM;
}

/*
 * The same step with one compare-and-swap, and none for a pinned buffer.
 */
static inline TickResult
tick(BufferDesc *buf)
{
	uint32		state = pg_atomic_read_u32(&buf->state);

	/* Unlocking is a plain store, which would undo a swap made meanwhile. */
	while (likely(!(state & BM_LOCKED)))
	{
		if (BUF_STATE_GET_REFCOUNT(state) != 0)
			return TICK_PINNED;

		if (BUF_STATE_GET_USAGECOUNT(state) == 0)
		{
			if (pg_atomic_compare_exchange_u32(&buf->state, &state, state | BM_LOCKED))
				return TICK_VICTIM;
		}
		else if (pg_atomic_compare_exchange_u32(&buf->state, &state,
												state - BUF_USAGECOUNT_ONE))
			return TICK_AGED;
	}
	return tick_with_lock(buf);
}

/*
 * Lock and return any unpinned buffer, whatever its usage count, or NULL.
 *
 * A pass's worth of pinned ticks does not prove that all buffers are pinned:
 * an old range can overlap a new one, and others walk the ticks in between.
 */
static pg_noinline BufferDesc *
scan_all_buffers(int first)
{
	slot_count(my.slot, COUNT_ALL_PINNED_SCANS, 1);

	for (int i = 0; i < NBuffers; i++)
	{
		BufferDesc *buf = GetBufferDescriptor((first + i) % NBuffers);
		uint32		state = pg_atomic_read_u32(&buf->state);

		if (BUF_STATE_GET_REFCOUNT(state) != 0)
			continue;

		state = LockBufHdr(buf);
		if (BUF_STATE_GET_REFCOUNT(state) == 0)
			return buf;
		UnlockBufHdr(buf, state);
	}
	return NULL;
}

/*
 * Return an unpinned buffer with its header locked, or NULL if there is none.
 */
BufferDesc *
csb_find_victim(void)
{
	BufferDesc *buf;
	int			position = my.position;
	int			left = my.left;
	int			pinned_in_a_row = 0;
	uint64		ticks = 0;

	for (;;)
	{
		TickResult	result;

		if (left == 0)
		{
			refill();
			position = my.position;
			left = my.left;
		}

		buf = GetBufferDescriptor(position);
		if (unlikely(++position == NBuffers))
			position = 0;
		left--;
		ticks++;

		result = tick(buf);
		if (result == TICK_VICTIM)
			break;
		if (result == TICK_AGED)
			pinned_in_a_row = 0;
		else if (unlikely(++pinned_in_a_row == NBuffers))
		{
			buf = scan_all_buffers(position);
			break;
		}
	}

	my.position = position;
	my.left = left;

	/* Like the server, count a request even if it found nothing. */
	pg_atomic_write_u64(&my.slot->held, range_make(my.end, left));
	slot_count(my.slot, COUNT_ALLOCATIONS, 1);
	slot_count(my.slot, COUNT_TICKS, ticks);
	if (unlikely(ticks > LONG_SWEEP_TICKS))
		slot_count(my.slot, COUNT_LONG_SWEEPS, 1);

	return buf;
}
