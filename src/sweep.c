/*-------------------------------------------------------------------------
 *
 * sweep.c
 *	  The batched clock sweep.
 *
 * A process claims a range of ticks with one atomic add on the hand, and walks
 * it over as many allocations as that takes.  Claims start at one tick, and
 * grow while the process uses them up quickly.
 *
 * A range that is walked late costs hits: its buffers get their next tick too
 * soon.  Nobody knows when a process will allocate again, so after each search
 * it leaves the rest of its range waiting in a word of its slot.  There the
 * owner, or the slot's next owner, takes it back by exchange, unless another
 * process has adopted it by compare-and-swap.  So every tick that the hand has
 * given out is in exactly one state: walked, in a search, or waiting.
 *
 * A waiting range is "held" at first, and "abandoned" once its owner has ended
 * a transaction or exited.  That is only a hint to adopters, which give a held
 * range longer, since its owner is likely to be back for it.
 *
 * To find what waits, the hand sweeps the slots as it sweeps the buffers, but
 * many times in a pass: each claim owes a look at the matching stretch of
 * slots.  Having just got a range, the claimer cannot adopt another, so it
 * pays when it next needs ticks, before it may claim again.  At exit it leaves
 * the debt to its slot's next owner, or nothing would be adopted where each
 * session claims only once.
 *
 * This runs in any process that reads a page, with or without a transaction,
 * and even during exit.  It allocates no memory, and nothing can throw an
 * error during a search.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "clocksweep_batch.h"
#include "compat.h"
#include "shared.h"
#include "storage/ipc.h"
#include "tick.h"

/* An allocation that takes more ticks than this counts as a long sweep. */
#define LONG_SWEEP_TICKS	1024

/* Claims grow while they last less than this fraction of a pass. */
#define GROW_WITHIN_PASS	16

/* Each slot is looked at so often in a pass, unless there are very many. */
#define LOOKS_PER_PASS		64
#define MOST_LOOKS_PER_TICK 2

/* A range is left to its owner until it is this fraction of a pass behind. */
#define ADOPT_HELD_AFTER		256
#define ADOPT_ABANDONED_AFTER	1024

/* This process's state; all zero until it first sweeps */
typedef struct Sweeper
{
	SweepSlot  *slot;

	/* Our range; between searches it may have been adopted */
	uint64		end;			/* the tick just past it */
	int			left;			/* ticks not yet walked */
	int			position;		/* buffer index of the first of them */

	/* For claims */
	int			limit;
	int			next_size;		/* if adaptive */
	uint64		last_start;		/* first tick of our last claim */
	uint64		pass_start;		/* first tick of some recent pass */

	/* For adoption */
	uint64		looks_per_tick; /* with 32 bits of fraction */
	OwedLooks	owed;
} Sweeper;

static Sweeper my;

static BufferDesc *search_singly_on(uint32 lowest);

/*
 * Say that we are not about to come back for what is left of our range.
 */
void
csb_abandon_batch(void)
{
	if (my.left > 0)
		my.slot->abandoned = true;
}

/*
 * Follow a change of clocksweep_batch.batch_size.  What we hold stays ours.
 */
void
csb_assign_batch_size(int newval, void *extra)
{
	if (my.slot == NULL)
		return;

	my.slot->limit = my.limit = csb_limit(newval, NULL);
	if (my.limit > 1 && !csb_shared->batching)
		csb_shared->batching = true;
}

/*
 * Make the given ticks our range.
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

/* Count claims, of which the last had the given ticks. */
static inline void
count_claims(uint32 claims, uint64 start, int size)
{
	pg_atomic_write_u64(&my.slot->last_claim, range_make(start + size, size));
	slot_count(my.slot, COUNT_CLAIMS, claims);
}

/* Move past the first tick of our range. */
static inline void
advance(void)
{
	if (unlikely(++my.position == NBuffers))
		my.position = 0;
	my.left--;
}

static void
detach(int code, Datum arg)
{
	csb_abandon_batch();
	my.slot->owed = my.owed;
	my.slot->pid = 0;

	/* Should a later exit callback read a page, we attach all over again. */
	memset(&my, 0, sizeof(my));
}

static pg_noinline void
attach(void)
{
	TickRange	inherited;
	uint64		rounds;

	/*
	 * Not before_shmem_exit(): such callbacks still allocate buffers, to drop
	 * temporary tables, and we may be inside PG_ENSURE_ERROR_CLEANUP, which
	 * expects its own to be the last one registered.
	 */
	on_shmem_exit(detach, 0);

	my.slot = csb_take_slot(csb_limit(csb_batch_size, NULL));
	csb_assign_batch_size(csb_batch_size, NULL);
	my.owed = my.slot->owed;
	my.next_size = 1;
	my.last_start = pg_atomic_read_u64(&csb_shared->hand);

	/* A whole number of rounds, so that they go on where the next pass begins */
	rounds = Min(LOOKS_PER_PASS, (uint64) MOST_LOOKS_PER_TICK * NBuffers / csb_num_slots() + 1);
	my.looks_per_tick = (rounds * csb_num_slots() << 32) / NBuffers;

	/* Carry on as if we had left it there ourselves. */
	inherited = pg_atomic_read_u64(&my.slot->waiting);
	if (inherited != 0)
		hold(range_start(inherited, my.last_start), range_length(inherited));
}

/*
 * Look at the slots that we owe a look, until one has a range to adopt.
 */
static bool
adopt(void)
{
	SweepShared *shared = csb_shared;
	uint32		slots = csb_num_slots();
	uint32		next = my.owed.first % slots;
	uint32		count = my.owed.count;

	while (count > 0)
	{
		SweepSlot  *slot = &shared->slots[next];
		TickRange	range = pg_atomic_read_u64(&slot->waiting);
		uint64		hand;
		uint64		start;

		count--;
		if (++next == slots)
			next = 0;
		if (likely(range == 0))
			continue;

		hand = pg_atomic_read_u64(&shared->hand);
		start = range_start(range, hand);
		if ((int64) (hand - start) <
			(slot->abandoned ? NBuffers / ADOPT_ABANDONED_AFTER : NBuffers / ADOPT_HELD_AFTER))
			continue;

		CSB_INJECTION_POINT("clocksweep-adopt");

		/* An equal word means the very same ticks, so ABA does no harm. */
		if (pg_atomic_compare_exchange_u64(&slot->waiting, &range, 0))
		{
			hold(start, range_length(range));
			slot_count(my.slot, COUNT_ADOPTIONS, 1);
			break;
		}
	}

	my.owed.first = next;
	my.owed.count = count;
	return my.left > 0;
}

/*
 * Get a new range, preferring ticks that are waiting to new ones.
 */
static inline void
refill(void)
{
	int			size = csb_adaptive ? Min(my.next_size, my.limit) : my.limit;
	uint64		start;

	if (my.owed.count > 0 && adopt())
		return;

	start = pg_atomic_fetch_add_u64(&csb_shared->hand, size);
	hold(start, size);
	count_claims(1, start, size);

	/* How far the hand has moved tells how long our last batch lasted. */
	if (start - my.last_start <= (uint32) NBuffers / GROW_WITHIN_PASS)
		my.next_size = size * 2;
	else
		my.next_size = (size + 1) / 2;
	my.last_start = start;

	if (csb_shared->batching)
	{
		uint32		owed_to = ((my.position + size) * my.looks_per_tick) >> 32;

		my.owed.first = (my.position * my.looks_per_tick) >> 32;
		my.owed.count = Min(owed_to - my.owed.first, csb_num_slots());
	}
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
		uint32		usage;

		if (tick(buf, RANK_MASK, &usage) == TICK_VICTIM)
			return buf;
	}
	return NULL;
}

/* Returns buf, so that the caller has nothing to save across the call. */
static pg_noinline BufferDesc *
note_long_sweep(BufferDesc *buf, uint64 ticks)
{
	uint64		longest = pg_atomic_read_u64(&csb_shared->longest_sweep);

	if (ticks > LONG_SWEEP_TICKS)
		slot_count(my.slot, COUNT_LONG_SWEEPS, 1);
	while (longest < ticks &&
		   !pg_atomic_compare_exchange_u64(&csb_shared->longest_sweep, &longest, ticks))
		;
	return buf;
}

/*
 * Count a search, like the server even if it found nothing, and return buf.
 */
static pg_attribute_always_inline BufferDesc *
count_search(BufferDesc *buf, uint64 ticks)
{
	slot_count(my.slot, COUNT_ALLOCATIONS, 1);
	slot_count(my.slot, COUNT_TICKS, ticks);
	if (unlikely(ticks > LONG_SWEEP_TICKS ||
				 ticks > pg_atomic_read_u64(&csb_shared->longest_sweep)))
		return note_long_sweep(buf, ticks);
	return buf;
}

/*
 * The same, after leaving the rest of our range waiting.
 */
static pg_attribute_always_inline BufferDesc *
finish(BufferDesc *buf, uint64 ticks)
{
	/* Others only ever empty the word, so a plain store loses nothing. */
	if (my.left > 0)
	{
		Assert(pg_atomic_read_u64(&my.slot->waiting) == 0);
		my.slot->abandoned = false;
		pg_atomic_write_u64(&my.slot->waiting, range_make(my.end, my.left));
	}
	return count_search(buf, ticks);
}

/*
 * The whole search, or the rest of one that has aged so many buffers already.
 * "lowest" has the least of their usage bits.
 */
static pg_noinline BufferDesc *
search(uint64 aged, uint32 lowest)
{
	int			bound = csb_max_sweep_ticks;
	uint64		ticks = aged;
	int			pinned_in_a_row = 0;

	for (;;)
	{
		BufferDesc *buf;
		TickResult	result;
		uint32		usage;

		if (my.left == 0)
			refill();
		buf = GetBufferDescriptor(my.position);
		advance();
		ticks++;

		result = tick(buf, acceptable_rank(aged, lowest, bound), &usage);
		if (result == TICK_VICTIM)
		{
			if (usage != 0)
				slot_count(my.slot, COUNT_BOUNDED_SWEEPS, 1);
			return finish(buf, ticks);
		}
		if (result == TICK_AGED)
		{
			aged++;
			lowest = Min(lowest, usage);
			pinned_in_a_row = 0;
		}
		else if (unlikely(++pinned_in_a_row == NBuffers))
			return finish(scan_all_buffers(my.position), ticks);
	}
}

/*
 * Do what search() would, for as long as that takes no function call, and then
 * hand over to it.  Most searches take a few ticks, and saving registers for
 * calls would make them a third slower.
 */
static pg_noinline BufferDesc *
search_range(void)
{
	uint32		most = ticks_before_settling(csb_max_sweep_ticks);
	uint32		aged = 0;
	uint32		lowest = BUF_USAGECOUNT_MASK;

	while (aged < most && my.left > 0)
	{
		BufferDesc *buf = GetBufferDescriptor(my.position);
		uint32		usage;
		TickResult	result = try_tick(buf, 0, &usage);

		if (unlikely(result == TICK_PINNED || result == TICK_BUSY))
			break;
		advance();
		if (result == TICK_VICTIM)
			return finish(buf, aged + 1);
		aged++;
		lowest = Min(lowest, usage);
	}
	return search(aged, lowest);
}

static pg_noinline BufferDesc *
search_from(uint64 tick, uint32 aged, uint32 lowest)
{
	hold(tick, 1);
	count_claims(aged + 1, tick, 1);
	return search(aged, lowest);
}

/*
 * The same where nobody batches, as on small machines by default.  There are
 * no ranges to keep then, and no looks to owe.
 */
static pg_attribute_always_inline BufferDesc *
search_singly(uint32 aged, uint32 lowest, bool first_only)
{
	for (;;)
	{
		uint64		tick = pg_atomic_fetch_add_u64(&csb_shared->hand, 1);
		BufferDesc *buf;
		uint32		usage;
		TickResult	result;

		if (unlikely(tick - my.pass_start >= NBuffers ||
					 aged >= ticks_before_settling(csb_max_sweep_ticks)))
			return search_from(tick, aged, lowest);

		buf = GetBufferDescriptor(tick - my.pass_start);
		result = try_tick(buf, 0, &usage);
		if (unlikely(result == TICK_PINNED || result == TICK_BUSY))
			return search_from(tick, aged, lowest);
		if (result == TICK_VICTIM)
		{
			count_claims(aged + 1, tick, 1);
			return count_search(buf, aged + 1);
		}
		aged++;
		lowest = Min(lowest, usage);

		/* The loop needs more registers than its first turn does. */
		if (first_only)
			return search_singly_on(lowest);
	}
}

static pg_noinline BufferDesc *
search_singly_on(uint32 lowest)
{
	return search_singly(1, lowest, false);
}

static pg_noinline BufferDesc *
first_search(void)
{
	attach();
	return csb_find_victim();
}

/*
 * Return an unpinned buffer with its header locked, or NULL if there is none.
 */
BufferDesc *
csb_find_victim(void)
{
	if (unlikely(my.slot == NULL))
		return first_search();

	if (!csb_shared->batching)
		return search_singly(0, BUF_USAGECOUNT_MASK, true);

	/* Only we can fill the word, so it is our range or nothing. */
	if (my.left > 0)
	{
		CSB_INJECTION_POINT("clocksweep-take-back");
		if (unlikely(pg_atomic_exchange_u64(&my.slot->waiting, 0) == 0))
			my.left = 0;
	}
	return search_range();
}
