/*-------------------------------------------------------------------------
 *
 * search.c
 *	  The search for a victim.
 *
 * This is the server's clock sweep, with three differences.  Its ticks come
 * from a range that the process has claimed (see ranges.c), it can age buffers
 * by the rule of probation (see policy/), and it is bounded.
 *
 * The server takes only a buffer whose usage count is zero, so where all are
 * hot, one search ages the whole pool up to five times.  We do the same only
 * for half of max_sweep_ticks.  Then we survey the pool for a cold buffer (see
 * survey.c), and should even that fail, take the next unpinned buffer under
 * the hand.  Under probation we age only a quarter, as each look costs twice as
 * much.
 *
 * Nearly every search ends after a few ticks, and meets no pin and no lock on
 * the way.  Being ready for the other cases would cost more than those ticks
 * do, mostly in saving registers.  So a search begins in a "quick" loop that
 * calls no function.  At the first thing out of the ordinary, that loop jumps
 * to the full search, which carries on from the same tick.
 *
 * This runs in any process that reads a page, with or without a transaction,
 * and even during exit.  It allocates no memory, and nothing can throw an
 * error during a search.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <limits.h>

#include "compat.h"
#include "settings.h"
#include "sweep/mapping.h"
#include "sweep/marks.h"
#include "sweep/probation.h"
#include "sweep/ranges.h"
#include "sweep/statistics.h"
#include "sweep/survey.h"

/* How many descriptors ahead of the current tick we ask the CPU to fetch */
#define PREFETCH_DISTANCE	8

/*
 * Under probation most ticks need no look, and cost next to nothing.  A search
 * may walk this many times max_sweep_ticks of them, but never more than half
 * of what would make it a stall.
 */
#define TICKS_PER_BOUND		4

/* No quick search walks more ticks than this. */
#define QUICK_TICKS		MAX_BATCH_SIZE

StaticAssertDecl(QUICK_TICKS <= LONG_SEARCH_TICKS, "a quick search must not be a long one");

/*
 * Apply the server's rule to a buffer, whose unlocked state is given, and return
 * what that did.  If "desperate" is true, take the buffer whatever its usage
 * count, unless it is pinned.
 */
static pg_attribute_always_inline TickAction
try_tick(BufferDesc *buf, BufferState state, bool desperate)
{
	TickAction	action = tick_action(state_is_pinned(state), state_usage(state));

	if (unlikely(action == TICK_SKIP))
		return TICK_SKIP;
	if (action == TICK_TAKE || desperate)
		return likely(try_take_victim(buf, state)) ? TICK_TAKE : TICK_RETRY;
	return likely(buffer_try_set_usage(buf, state, age_like_server(state_usage(state)))) ?
		TICK_AGE : TICK_RETRY;
}

/*
 * The same, but wait for the header's lock, and if the state changes before our
 * swap, judge the buffer again.
 */
static pg_attribute_always_inline TickAction
look_at_buffer(BufferDesc *buf, bool probation, bool desperate, uint64 ticks)
{
	TickAction	action;

	do
	{
		BufferState state = buffer_state(buf);

		if (unlikely(state_is_locked(state)))
			state = buffer_wait_unlocked(buf);

		if (probation && !desperate)
			action = csb_look_on_probation(buf, state, MySweep.pass, ticks);
		else
			action = try_tick(buf, state, desperate);
	} while (unlikely(action == TICK_RETRY));

	return action;
}

/*
 * Get more ticks, and start to fetch the descriptors that they will need.
 */
static pg_attribute_always_inline void
get_ticks(bool probation)
{
	csb_get_ticks();

	if (probation)
		csb_prefetch_due(MySweep.position, ticks_ready(), MySweep.pass);
	else
	{
		/* The search prefetches the rest as it goes. */
		for (int i = 0; i < Min(ticks_ready(), PREFETCH_DISTANCE); i++)
			buffer_prefetch(GetBufferDescriptor(MySweep.position + i));
	}
}

/*
 * Lower a buffer's usage count, if that is all that its tick has to do, and
 * nothing is in the way.  Returns whether we did.
 */
static pg_attribute_always_inline bool
try_age(BufferDesc *buf)
{
	BufferState state = buffer_state(buf);

	return !state_is_locked(state) &&
		tick_action(state_is_pinned(state), state_usage(state)) == TICK_AGE &&
		buffer_try_set_usage(buf, state, age_like_server(state_usage(state)));
}

/*
 * Age at most so many buffers in a row by the server's rule, and return how
 * many that was.  The tick that needs more than that is left ready.
 *
 * A long search is nearly all such ticks, and these loops spare them the
 * bookkeeping of the full search.
 */
static pg_attribute_always_inline int
age_run_of_buffers(int most)
{
	int			ready = ticks_ready();
	int			aged = 0;

	if (ready > 0)
	{
		BufferDesc *buf = GetBufferDescriptor(MySweep.position);

		for (most = Min(most, ready); aged < most; aged++, buf = buffer_after(buf, 1))
		{
			if (aged + PREFETCH_DISTANCE < ready)
				buffer_prefetch(buffer_after(buf, PREFETCH_DISTANCE));
			if (!try_age(buf))
				break;
		}
		use_ticks(aged);
	}
	else if (!csb_shared->batching)
	{
		/* As in search_tick_by_tick(), no range can be waiting. */
		uint64		tick;

		for (;; aged++)
		{
			uint64		buf_id = (tick = claim_ticks(1)) - MySweep.pass_start;

			if (buf_id >= MySweep.pool_size || aged == most ||
				!try_age(buffer_after(MySweep.pool, buf_id)))
				break;
		}
		count_claims(aged + 1, tick, 1);
		csb_set_range(tick, 1);
	}
	return aged;
}

/*
 * The survey gets the other half of max_sweep_ticks, less one look.  If it finds
 * nothing, we need that one for the next unpinned buffer under the hand.
 */
static inline BufferDesc *
survey_pool(bool probation)
{
	return csb_survey_pool(csb_max_sweep_ticks > 0 ? (csb_max_sweep_ticks - 1) / 2 : INT_MAX, probation);
}

/*
 * The search in full.  Our range is not waiting in our slot, and the search has
 * aged so many buffers already; under probation that is always none.
 */
static pg_attribute_always_inline BufferDesc *
full_search(int aged, bool probation)
{
	/* How many more buffers we may age before we look elsewhere */
	int64		patience = PG_INT64_MAX;
	uint64		most_ticks = PG_UINT64_MAX;
	int			pinned_in_a_row = 0;
	uint64		ticks = aged;
	bool		under_hand = false;
	BufferDesc *buf;

	if (csb_max_sweep_ticks > 0)
	{
		patience = probation ? (csb_max_sweep_ticks / 2 + 1) / 2 : csb_max_sweep_ticks / 2 - aged;
		most_ticks = Min((uint64) TICKS_PER_BOUND * csb_max_sweep_ticks, STALL_TICKS / 2);
	}

	for (;;)
	{
		TickAction	action;

		if (ticks_ready() == 0)
			get_ticks(probation);

		if (probation && patience > 0)
		{
			int			skipped = csb_count_not_due(MySweep.position, ticks_ready(), MySweep.pass);

			use_ticks(skipped);
			ticks += skipped;
			if (unlikely(ticks >= most_ticks))
			{
				patience = 0;
				if ((buf = survey_pool(probation)) != NULL)
					break;
			}
			if (ticks_ready() == 0)
				continue;
		}

		buf = GetBufferDescriptor(MySweep.position);
		if (!probation && ticks_ready() > PREFETCH_DISTANCE)
			buffer_prefetch(buffer_after(buf, PREFETCH_DISTANCE));
		use_ticks(1);
		ticks++;

		action = look_at_buffer(buf, probation, patience == 0, ticks);
		if (action == TICK_TAKE)
		{
			under_hand = true;
			break;
		}

		if (action == TICK_AGE)
		{
			pinned_in_a_row = 0;
			if (unlikely(--patience == 0) && (buf = survey_pool(probation)) != NULL)
				break;

			/* Leave the tick that would use up our patience to this loop. */
			if (!probation && patience > 1)
			{
				int			run = age_run_of_buffers(Min(patience - 1, INT_MAX));

				ticks += run;
				patience -= run;
			}
		}
		else if (unlikely(++pinned_in_a_row == NBuffers))
		{
			/*
			 * A pass's worth of pinned ticks does not prove that all buffers
			 * are pinned: an old range can overlap a new one, and others walk
			 * the ticks in between.  Look at each buffer before giving up.
			 *
			 * Under probation it is hardly even a sign, since a few pinned
			 * buffers are due in every pass, while all others may be resting.
			 * Look for a cold one first.
			 */
			if (probation && patience > 0 && (buf = survey_pool(probation)) != NULL)
				break;
			slot_count(MySweep.slot, COUNT_ALL_PINNED_SCANS, 1);
			buf = csb_take_any_buffer(MySweep.position);
			break;
		}
	}

	if (likely(buf != NULL))
	{
		/*
		 * A victim that was found away from our range is due in the hand's
		 * next pass, which may be later than ours.
		 */
		if (probation)
			csb_admit_on_probation(buf, under_hand ? MySweep.pass : csb_our_hand() / NBuffers);
		mark_victim(buf);
	}
	suspend_range();

	/*
	 * With a bound of 1, patience is zero from the start.  Such a search was
	 * cut short only if its victim is still in use.
	 */
	if (unlikely(patience == 0) &&
		(csb_max_sweep_ticks > 1 || (buf != NULL && state_usage(buffer_state(buf)) > 0)))
		slot_count(MySweep.slot, COUNT_BOUNDED_SWEEPS, 1);
	if (unlikely(ticks > LONG_SEARCH_TICKS))
		slot_count(MySweep.slot, COUNT_LONG_SWEEPS, 1);
	if (unlikely(ticks > STALL_TICKS))
		csb_count_stall();

	return count_search(MySweep.slot, ticks, buf);
}

/* The ways into the full search, which must stay out of the quick ones' code */

static pg_noinline BufferDesc *
continue_search(int aged)
{
	return full_search(aged, false);
}

static pg_noinline BufferDesc *
continue_search_at(uint64 tick, int aged)
{
	count_claims(aged + 1, tick, 1);
	csb_set_range(tick, 1);
	return continue_search(aged);
}

static pg_noinline BufferDesc *
begin_full_search(void)
{
	ProbationState state = probation_state();

	if (MySweep.slot == NULL)
		csb_join_sweep();

	/* A quick search does not check the bound, so it must not get that far. */
	MySweep.may_be_quick = csb_max_sweep_ticks == 0 || csb_max_sweep_ticks / 2 > QUICK_TICKS;

	(void) resume_range();
	if (!probation_is_on(state))
		return continue_search(0);

	csb_follow_probation(state);
	return full_search(0, true);
}

/*
 * A quick search's tick.  Unless it ages or takes the buffer, nothing has been
 * changed, and the full search walks the same tick again.
 */
static pg_attribute_always_inline TickAction
quick_tick(BufferDesc *buf)
{
	BufferState state = buffer_state(buf);

	return unlikely(state_is_locked(state)) ? TICK_RETRY : try_tick(buf, state, false);
}

/*
 * The quick search within our range.
 */
static pg_noinline BufferDesc *
search_in_range(void)
{
	BufferDesc *buf = buffer_after(MySweep.pool, MySweep.position);
	int			ready = ticks_ready();
	int			aged;

	/* We read those first, since no load gets past an atomic operation. */
	if (unlikely(!resume_range()))
		return continue_search(0);

	for (aged = 0; likely(aged < ready); aged++, buf = buffer_after(buf, 1))
	{
		TickAction	action;

		/* Beyond our range we would only take cache lines from others. */
		if (likely(aged + PREFETCH_DISTANCE < ready))
			buffer_prefetch(buffer_after(buf, PREFETCH_DISTANCE));

		action = quick_tick(buf);
		if (action == TICK_TAKE)
		{
			SweepSlot  *slot = MySweep.slot;

			use_ticks(aged + 1);
			suspend_range();
			mark_victim(buf);
			return count_search(slot, aged + 1, buf);
		}
		if (unlikely(action != TICK_AGE))
			break;
	}

	use_ticks(aged);
	return continue_search(aged);
}

/*
 * The quick search where no process has ever had a limit above 1, which is the
 * default on small machines until probation is first used.  No range can be
 * waiting then, so we claim each tick as the server does.
 */
static pg_attribute_always_inline BufferDesc *
search_tick_by_tick(void)
{
	for (uint64 aged = 0;; aged++)
	{
		uint64		tick = claim_ticks(1);
		uint64		buf_id = tick - MySweep.pass_start;
		BufferDesc *buf;
		TickAction	action;

		/* Leave it to the full search to find out where another pass starts. */
		if (unlikely(buf_id >= MySweep.pool_size || aged == QUICK_TICKS))
			return continue_search_at(tick, aged);

		buf = buffer_after(MySweep.pool, buf_id);
		action = quick_tick(buf);
		if (action == TICK_TAKE)
		{
			count_claims(aged + 1, tick, 1);
			mark_victim(buf);
			return count_search(MySweep.slot, aged + 1, buf);
		}
		if (unlikely(action != TICK_AGE))
			return continue_search_at(tick, aged);
	}
}

/*
 * Find a victim, and return it as the hook's contract demands; see
 * buffer_try_take().  Returns NULL if every buffer is pinned.
 */
BufferDesc *
csb_find_victim(void)
{
	if (unlikely(!MySweep.may_be_quick || probation_is_on(probation_state())))
		return begin_full_search();

	return csb_shared->batching ? search_in_range() : search_tick_by_tick();
}

void
csb_bound_is_changing(void)
{
	MySweep.may_be_quick = false;
}
