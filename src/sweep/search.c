/*-------------------------------------------------------------------------
 *
 * search.c
 *	  The search for a victim.
 *
 * This is the server's clock sweep, with three differences.  Its ticks come
 * from a range that the process has claimed (see ranges.c), it can age buffers
 * by the rule of probation (see policy.h), and it is bounded.
 *
 * The server takes only a buffer whose usage count is zero, so where all are
 * hot, one search ages the whole pool up to five times.  We do the same only
 * for half of max_sweep_ticks.  Then we survey the pool for a cold buffer (see
 * survey.c), and should even that fail, take the next unpinned buffer under
 * the hand.
 *
 * This runs in any process that reads a page, with or without a transaction,
 * and even during exit.  It allocates no memory, and nothing can throw an
 * error during a search.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "compat.h"
#include "policy.h"
#include "settings.h"
#include "sweep/probation.h"
#include "sweep/ranges.h"
#include "sweep/statistics.h"
#include "sweep/survey.h"

/*
 * Age a buffer by the rule of probation, provided that its state is still the
 * given one.  Returns whether it was.
 */
static bool
try_age_on_probation(int buf_id, BufferState state)
{
	BufferDesc *buf = GetBufferDescriptor(buf_id);
	Standing	standing = csb_standings[buf_id];
	bool		came_back;
	int			usage;

	/* We read the tag unlocked.  A torn one can only misjudge this page. */
	came_back = (standing & STANDING_NEW) && was_evicted(&csb_evicted, page_in_buffer(buf));
	usage = age_on_probation(state_usage(state), &standing, came_back);

	if (usage != state_usage(state) && !buffer_try_set_usage(buf, state, usage))
		return false;

	/* The advisor relies on the standing being written after the count. */
	csb_standings[buf_id] = standing;
	return true;
}

/*
 * Apply one tick to a buffer, and return what that did.  If "desperate" is
 * true, take the buffer whatever its usage count, unless it is pinned.
 */
static inline TickAction
tick_buffer(int buf_id, bool probation, bool desperate)
{
	BufferDesc *buf = GetBufferDescriptor(buf_id);

	/*
	 * A tick that only shortens a rest counts as ageing.  Otherwise a search
	 * could cross resting buffers without limit.
	 *
	 * Dropping a page leaves its rest behind.  Where there is no freelist to
	 * hand out the empty buffer, we must not pass over it.
	 */
	if (probation && !desperate &&
		(SERVER_HAS_FREELIST || state_has_page(buffer_state(buf))) &&
		rest_one_pass(&csb_standings[buf_id]))
		return TICK_AGE;

	/* If the state changes before our swap, judge the buffer again. */
	for (;;)
	{
		BufferState state = buffer_state(buf);
		TickAction	action;

		if (unlikely(state_is_locked(state)))
			state = buffer_wait_unlocked(buf);

		action = tick_action(state_is_pinned(state), state_usage(state));
		if (action == TICK_SKIP)
			return TICK_SKIP;

		if (action == TICK_TAKE || unlikely(desperate))
		{
			if (buffer_try_take(buf, state))
				return TICK_TAKE;
		}
		else if (probation ? try_age_on_probation(buf_id, state) :
				 buffer_try_set_usage(buf, state, age_like_server(state_usage(state))))
			return TICK_AGE;
	}
}

/*
 * The search itself.
 *
 * Unless "batching", no process has ever had a limit above 1, which is the
 * default on small machines.  No range can be waiting then, so we claim each
 * tick as the server does.
 */
static pg_attribute_always_inline BufferDesc *
search(bool batching, bool probation)
{
	/* How many more buffers we may age before we look elsewhere */
	int64		patience = csb_max_sweep_ticks > 0 ? csb_max_sweep_ticks / 2 : PG_INT64_MAX;
	int			pinned_in_a_row = 0;
	uint64		ticks = 0;
	uint64		tick = 0;
	BufferDesc *buf;

	if (batching)
		resume_range();

	for (;;)
	{
		int			buf_id;
		TickAction	action;

		if (batching)
			buf_id = next_buffer_in_range();
		else
		{
			tick = claim_ticks(1);
			buf_id = buffer_of_tick(tick);
		}

		buf = GetBufferDescriptor(buf_id);
		action = tick_buffer(buf_id, probation, patience == 0);
		ticks++;

		if (action == TICK_TAKE)
			break;

		if (action == TICK_AGE)
		{
			pinned_in_a_row = 0;
			if (unlikely(--patience == 0))
			{
				/*
				 * The survey gets the other half of max_sweep_ticks, less one
				 * look.  If it finds nothing, we need that one for the next
				 * unpinned buffer under the hand.
				 */
				buf = csb_survey_pool((csb_max_sweep_ticks - 1) / 2, probation);
				if (buf != NULL)
					break;
			}
		}
		else if (unlikely(++pinned_in_a_row == NBuffers))
		{
			/*
			 * A pass's worth of pinned ticks does not prove that all buffers
			 * are pinned: an old range can overlap a new one, and others walk
			 * the ticks in between.  Look at each buffer before giving up.
			 */
			slot_count(MySweep.slot, COUNT_ALL_PINNED_SCANS, 1);
			buf = csb_take_any_buffer(buf_id + 1);
			break;
		}
	}

	if (likely(buf != NULL))
		note_victim(buf, probation);
	if (batching)
		suspend_range();
	else
		count_claims(ticks, tick, 1);
	count_search(MySweep.slot, ticks);

	/*
	 * With a bound of 1, patience is zero from the start.  Such a search was
	 * cut short only if its victim is still in use.
	 */
	if (unlikely(patience == 0) &&
		(csb_max_sweep_ticks > 1 || (buf != NULL && state_usage(buffer_state(buf)) > 0)))
		slot_count(MySweep.slot, COUNT_BOUNDED_SWEEPS, 1);

	return buf;
}

/*
 * Find a victim, and return it as the hook's contract demands; see
 * buffer_try_take().  Returns NULL if every buffer is pinned.
 */
BufferDesc *
csb_find_victim(void)
{
	if (unlikely(MySweep.slot == NULL))
		csb_join_sweep();

	/* With constant arguments, the usual cases pay nothing for the others. */
	if (search_uses_probation())
		return search(csb_shared->batching, true);
	return csb_shared->batching ? search(true, false) : search(false, false);
}
