/*-------------------------------------------------------------------------
 *
 * pool.h
 *	  Drive the clock sweep directly, and set the scene for it.
 *
 * For the modules of the tests and the benchmarks.  It calls nothing that a
 * stock server lacks.  The functions are inline because benchmarks time them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef POOL_H
#define POOL_H

#include "common/pg_prng.h"
#include "headers.h"

/* For choose_victim(): leave the usage count as it is */
#define KEEP_USAGE (-1)

static inline void
set_usage(BufferDesc *buf, int usage)
{
	BufferState state = buffer_lock(buf);

	buffer_unlock_as(buf, state, state_with_usage(state, usage));
}

/*
 * Add pins, or take them away.  They are only reference counts, so empty
 * buffers can have them too, and they outlast errors and transactions.
 */
static inline void
add_pins(BufferDesc *buf, int change)
{
	BufferState state = buffer_lock(buf);

	buffer_unlock_as(buf, state, state_with_pins(state, state_pins(state) + change));
}

/* Make a buffer look dirty or clean, unless it holds a page. */
static inline void
set_dirty_if_empty(BufferDesc *buf, bool dirty)
{
	BufferState state = buffer_lock(buf);

	buffer_unlock_as(buf, state, state_has_page(state) ? state : state_with_dirty(state, dirty));
}

/*
 * Like choose_victim(), for a caller that has pinned nothing since its last
 * victim.  Releasing that one has left room to track the next.
 */
static inline Buffer
choose_another_victim(int usage)
{
	BufferState state;
#if PG_VERSION_NUM >= 160000
	bool		from_ring;
	BufferDesc *buf = StrategyGetBuffer(NULL, &state, &from_ring);
#else
	BufferDesc *buf = StrategyGetBuffer(NULL, &state);
#endif

	buffer_give_back(buf, state, usage == KEEP_USAGE ? state_usage(state) : usage);
	return BufferDescriptorGetBuffer(buf);
}

/*
 * Find a victim and, instead of evicting it, give it a usage count.  The
 * server's policy chooses it again at the hand's visit number usage + 1.
 */
static inline Buffer
choose_victim(int usage)
{
#if PG_VERSION_NUM >= 190000
	RelFileLocator nowhere = {0};

	/*
	 * The victim comes back pinned, so there must be room to track a pin.
	 * bufmgr.c exports no function for that, but makes the room before it
	 * looks for a page, even for one that cannot exist.
	 */
	ReadRecentBuffer(nowhere, MAIN_FORKNUM, InvalidBlockNumber, 1);
#endif
	return choose_another_victim(usage);
}

/* Make sure that the next victim comes from the sweep.  19 has no freelist. */
static inline void
use_up_freelist(void)
{
#if PG_VERSION_NUM < 190000
	while (have_free_buffer())
		choose_victim(KEEP_USAGE);
#endif
}

/* Use up the freelist, and draw every usage count from the given range. */
static inline void
set_all_usage(int lowest, int highest, int seed)
{
	pg_prng_state prng;

	use_up_freelist();
	pg_prng_seed(&prng, seed);
	for (int i = 0; i < NBuffers; i++)
		set_usage(GetBufferDescriptor(i), pg_prng_uint64_range(&prng, lowest, highest));
}

/* The hand as the background writer sees it, in ticks. */
static inline int64
reported_hand(void)
{
	uint32		passes;
	int			buf_id = StrategySyncStart(&passes, NULL);

	return (int64) passes * NBuffers + buf_id;
}

#endif							/* POOL_H */
