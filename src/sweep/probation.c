/*-------------------------------------------------------------------------
 *
 * probation.c
 *	  Probation's memory, and switching it on and off.
 *
 * policy.h has the rule, and search.c applies it.
 *
 * Whether probation should be in use follows from three things: our two
 * settings, which only the postmaster publishes, and the advisor's verdict.  A
 * verdict expires by itself, because a worker that is stuck cannot withdraw
 * it.  Whoever changes one of these, or notices the expiry, calls
 * update_switch().  The postmaster must not wait for a lock, so that function
 * takes none.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "settings.h"
#include "storage/shmem.h"
#include "sweep/probation.h"
#include "utils/timestamp.h"

/*
 * A verdict lasts for this long, or for this many passes of the hand, which
 * is about four pools' worth of reads.
 */
#define VERDICT_MS		5000
#define VERDICT_PASSES	64

/*
 * A process checks for an expired verdict at its first search, and then once in
 * this many searches.
 */
#define SEARCHES_PER_RECHECK 32

typedef struct ProbationControl
{
	volatile int mode;			/* the postmaster's ProbationMode */

	/* Probation pays until either of these is reached. */
	pg_atomic_uint64 pays_until_time;
	pg_atomic_uint64 pays_until_tick;
} ProbationControl;

volatile Standing *csb_standings = NULL;
Evicted		csb_evicted;
bool		csb_watched = false;

/* NULL unless our sweep is registered */
static ProbationControl *control = NULL;

static Size
memory_size(void)
{
	return (Size) NBuffers * (sizeof(uint8) + sizeof(Standing));
}

void
csb_request_probation(void)
{
	RequestAddinShmemSpace(CACHELINEALIGN(sizeof(ProbationControl)) + memory_size());
}

/*
 * If "watched" is true, the sweep marks its victims even without probation.
 */
void
csb_create_probation(bool watched)
{
	uint8	   *space;
	bool		found;

	control = ShmemInitStruct("clocksweep_batch probation", sizeof(ProbationControl), &found);
	control->mode = PROBATION_OFF;
	pg_atomic_init_u64(&control->pays_until_time, 0);
	pg_atomic_init_u64(&control->pays_until_tick, 0);

	space = ShmemInitStruct("clocksweep_batch probation memory", memory_size(), &found);
	memset(space, 0, memory_size());
	csb_evicted.fingerprints = space;
	csb_evicted.size = NBuffers;
	csb_standings = (Standing *) (space + csb_evicted.size);
	csb_watched = watched;
}

static bool
should_be_in_use(void)
{
	int			mode = control->mode;

	if (!csb_clock->enabled || mode == PROBATION_OFF)
		return false;
	return mode == PROBATION_ON ||
		(csb_our_hand() < pg_atomic_read_u64(&control->pays_until_tick) &&
		 (uint64) GetCurrentTimestamp() < pg_atomic_read_u64(&control->pays_until_time));
}

/*
 * Switch probation on or off, if need be, and return whether it is in use.
 *
 * Another process can change an input between our reading it and our swap, and
 * see no need to switch, because we have not done so yet.  So after a swap we
 * look at the inputs again, and return only once they agree with the switch.
 *
 * Switching off has nothing to undo: the standings are simply ignored.
 * Switching on clears all of them, which is too slow for a search or a view,
 * so those pass may_start as false.  They then switch on only if they have
 * just switched off, and find that the inputs have changed since.
 */
static bool
update_switch(bool may_start)
{
	bool		swapped = false;

	for (;;)
	{
		uint32		switches;
		bool		wanted;

		/* Our caller's changes must be visible before we read anyone else's. */
		pg_memory_barrier();
		switches = pg_atomic_read_u32(&csb_shared->probation_switches);
		wanted = should_be_in_use();
		if (wanted == (switches % 2 == 1))
			return wanted;
		if (wanted && !may_start && !swapped)
			return false;

		/*
		 * The standings were not kept up while probation was off, so they may
		 * describe pages that have left since.  Clear them.
		 */
		if (wanted && may_start)
		{
			for (int i = 0; i < NBuffers; i++)
				csb_standings[i] = with_standing(csb_standings[i], 0);
		}
		swapped |= pg_atomic_compare_exchange_u32(&csb_shared->probation_switches,
												  &switches, switches + 1);
	}
}

/*
 * Follow a change of clocksweep_batch.probation or clocksweep_batch.enabled.
 * As with the latter, only the postmaster's value counts.
 */
void
csb_set_probation_mode(int mode)
{
	if (IsUnderPostmaster || control == NULL)
		return;

	control->mode = mode;
	update_switch(true);
}

/*
 * Lower the count of every proven page to 1.  A count that it earned long ago
 * would otherwise keep it for five more passes of the server's policy, just
 * when the load has shown that it needs the room.  A page that is still hot
 * raises its count again at once.
 */
void
csb_forget_proofs(void)
{
	for (int i = 0; i < NBuffers; i++)
	{
		BufferDesc *buf = GetBufferDescriptor(i);
		BufferState state = buffer_state(buf);

		/* If we lose a race, the page is in use, and may keep its count. */
		if (passes_to_rest(csb_standings[i]) > 0 && state_usage(state) > 1 &&
			!state_is_locked(state))
			buffer_try_set_usage(buf, state, 1);
	}
}

/*
 * Take the advisor's word on whether probation pays.  It has to repeat a "yes"
 * again and again, or that expires.  Returns whether probation is in use.
 */
bool
csb_give_verdict(bool pays)
{
	if (control == NULL)
		return false;

	pg_atomic_write_u64(&control->pays_until_tick,
						pays ? csb_our_hand() + (uint64) VERDICT_PASSES * NBuffers : 0);
	pg_atomic_write_u64(&control->pays_until_time,
						TimestampTzPlusMilliseconds(GetCurrentTimestamp(), VERDICT_MS));
	return update_switch(true);
}

/*
 * A search has found probation in use.  Return whether it should still be.
 */
bool
csb_recheck_verdict(void)
{
	static uint32 searches = 0;

	return searches++ % SEARCHES_PER_RECHECK != 0 || update_switch(false);
}

/*
 * Return how often probation has been switched; odd means that it is in use.
 * If nothing is sweeping, this is where an old verdict is seen to expire.
 */
uint32
csb_probation_switches(void)
{
	if (control == NULL)
		return 0;

	update_switch(false);
	return pg_atomic_read_u32(&csb_shared->probation_switches);
}

/*
 * Return the mode that the sweep goes by, which a session's own setting can
 * lag behind.
 */
int
csb_probation_mode(void)
{
	return control ? control->mode : csb_probation;
}

/*
 * Count the pages that are resting.  That is of interest only while probation
 * is in use.  A buffer keeps its standing when its page is dropped.
 */
int
csb_count_proven(void)
{
	int			count = 0;

	for (int i = 0; i < NBuffers; i++)
	{
		if (passes_to_rest(csb_standings[i]) > 0 &&
			state_has_page(buffer_state(GetBufferDescriptor(i))))
			count++;
	}
	return count;
}
