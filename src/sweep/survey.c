/*-------------------------------------------------------------------------
 *
 * survey.c
 *	  Looking for a victim away from the hand.
 *
 * A search that has gone on for long is in a run of hot buffers.  Settling for
 * one of those would evict a page that is wanted again at once, and its miss
 * would start the next long search.  So we survey the whole pool instead, and
 * take a cold buffer from wherever we find one.
 *
 * These looks are not ticks: they move no hand, and age no buffer.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "common/pg_prng.h"
#include "sweep/mapping.h"
#include "sweep/probation.h"
#include "sweep/survey.h"

/*
 * After a first look beside the last find, a survey looks at one random buffer
 * in each of this many equal zones of the pool.  Whatever the layout, that is
 * at least as good as independent draws: if 2% of the buffers are cold, all
 * the looks miss with a probability of at most 0.98^255, or 0.6%.  Evenly
 * spaced looks could miss every time, where cold buffers recur at intervals.
 */
#define NUM_ZONES		255

/*
 * Stepping through the zones by the golden ratio spreads the first few looks
 * over the pool.  The step is coprime with NUM_ZONES, so it visits them all.
 */
#define ZONE_STEP		158

/* A page with a usage count no higher than this has not been used again. */
#define COLD_USAGE		1

/* The buffer that this process's last survey took, or -1 */
static int	last_find = -1;

/*
 * Return how much it would hurt to evict a buffer's page; 0 means that it is
 * cold.  A hot, dirty page comes last, as writing it may need a WAL flush.
 */
static int
cost_of_evicting(int buf_id, BufferState state, bool probation)
{
	int			heat = state_usage(state);

	if (probation && state_has_page(state))
		heat = csb_heat_on_probation(buf_id, heat);

	if (heat <= COLD_USAGE)
		return 0;
	return heat + (state_is_dirty(state) ? MAX_USAGE : 0);
}

/*
 * Take a buffer whatever its usage count, unless it is pinned.
 */
static bool
take_unless_pinned(BufferDesc *buf)
{
	for (;;)
	{
		BufferState state = buffer_state(buf);

		if (state_is_locked(state))
			state = buffer_wait_unlocked(buf);
		if (state_is_pinned(state))
			return false;
		if (try_take_victim(buf, state))
			return true;
	}
}

/*
 * Choose the buffers for a survey, in the order in which to look at them.
 */
static void
plan_survey(int *buf_ids, int count)
{
	pg_prng_state prng;
	int			zone;

	/* Seeding from the hand makes each survey differ, yet a run repeatable. */
	pg_prng_seed(&prng, csb_our_hand());
	if (last_find < 0)
		last_find = pg_prng_uint32(&prng) % NBuffers;

	/*
	 * Cold buffers tend to lie together.  The last find itself now holds the
	 * page that we read into it, so start just after that.
	 */
	buf_ids[0] = (last_find + 1) % NBuffers;

	zone = (uint64) buf_ids[0] * NUM_ZONES / NBuffers;
	for (int i = 1; i < count; i++)
	{
		zone = (zone + ZONE_STEP) % NUM_ZONES;
		buf_ids[i] = (int) ((zone + pg_prng_double(&prng)) / NUM_ZONES * NBuffers) % NBuffers;
	}
}

/*
 * Look at buffers all over the pool, and take the first cold one, or else the
 * least valuable.  Returns NULL if all were pinned, or if another process
 * pinned the one that we chose.
 */
BufferDesc *
csb_survey_pool(int most_looks, bool probation)
{
	int			buf_ids[1 + NUM_ZONES];
	int			count = Min(most_looks, lengthof(buf_ids));
	int			best = -1;
	int			best_cost = INT_MAX;

	plan_survey(buf_ids, count);

	for (int i = 0; i < count && best_cost > 0; i++)
	{
		BufferState state = buffer_state(GetBufferDescriptor(buf_ids[i]));
		int			cost = cost_of_evicting(buf_ids[i], state, probation);

		if (!state_is_pinned(state) && cost < best_cost)
		{
			best = buf_ids[i];
			best_cost = cost;
		}
	}

	if (best < 0 || !take_unless_pinned(GetBufferDescriptor(best)))
		return NULL;

	last_find = best;
	return GetBufferDescriptor(best);
}

/*
 * Go through the whole pool from the given buffer on, and take the first that
 * is unpinned.  Returns NULL if there is none.
 */
BufferDesc *
csb_take_any_buffer(int first)
{
	for (int i = 0; i < NBuffers; i++)
	{
		BufferDesc *buf = GetBufferDescriptor((first + i) % NBuffers);

		if (take_unless_pinned(buf))
			return buf;
	}
	return NULL;
}
