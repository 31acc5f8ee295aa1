/*-------------------------------------------------------------------------
 *
 * probation.c
 *	  Probation's memory, and switching it on and off.
 *
 * policy.h has the rule, and search.c applies it.
 *
 * Only the postmaster switches, so that all processes change policy together.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "settings.h"
#include "storage/shmem.h"
#include "sweep/probation.h"

volatile Standing *csb_standings = NULL;
Evicted		csb_evicted;
bool		csb_watched = false;

static Size
memory_size(void)
{
	return (Size) NBuffers * (sizeof(uint8) + sizeof(Standing));
}

void
csb_request_probation(void)
{
	RequestAddinShmemSpace(memory_size());
}

/*
 * If "watched" is true, the sweep marks its victims even without probation.
 */
void
csb_create_probation(bool watched)
{
	uint8	   *space;
	bool		found;

	space = ShmemInitStruct("clocksweep_batch probation memory", memory_size(), &found);
	memset(space, 0, memory_size());
	csb_evicted.fingerprints = space;
	csb_evicted.size = NBuffers;
	csb_standings = (Standing *) (space + csb_evicted.size);
	csb_watched = watched;
}

/*
 * Follow a change of clocksweep_batch.probation or clocksweep_batch.enabled.
 * As with the latter, only the postmaster's value counts.
 */
void
csb_switch_probation(bool wanted)
{
	uint32		switches = csb_probation_switches();

	if (IsUnderPostmaster || (wanted && csb_clock->enabled) == (switches % 2 == 1))
		return;

	for (int i = 0; i < NBuffers; i++)
		csb_standings[i] = with_standing(csb_standings[i], 0);
	pg_atomic_write_u32(&csb_shared->probation_switches, switches + 1);
}

/*
 * Return how often probation has been switched; odd means that it is in use.
 */
uint32
csb_probation_switches(void)
{
	return csb_have_sweep ? pg_atomic_read_u32(&csb_shared->probation_switches) : 0;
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
