/*-------------------------------------------------------------------------
 *
 * probation.c
 *	  Probation's memory: switching it on and off, and looking at buffers.
 *
 * Only the postmaster switches, so that all processes change policy together.
 * It accepts no connection meanwhile, so a switch clears nothing.  The notes of
 * an earlier epoch are told by their number, and ignored.
 *
 * In this file, "pass" is the hand's count, and own_pass() gives probation's.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "storage/shmem.h"
#include "sweep/dirty.h"
#include "sweep/mapping.h"
#include "sweep/marks.h"
#include "sweep/probation.h"

/* The count of proven pages is estimated from at most this many buffers. */
#define PROVEN_SAMPLE	8192

static Probation probation;

/* The state under which this process's current search runs */
static ProbationState my_state;

void
csb_request_probation(void)
{
	RequestAddinShmemSpace(probation_memory_size(NBuffers));
}

void
csb_create_probation(void)
{
	Size		size = probation_memory_size(NBuffers);
	bool		found;
	void	   *memory = ShmemInitStruct("clocksweep_batch probation memory", size, &found);

	memset(memory, 0, size);
	init_probation(&probation, memory, NBuffers);
}

/*
 * Follow a change of clocksweep_batch.probation or clocksweep_batch.enabled.
 * As with the latter, only the postmaster's value counts.
 */
void
csb_switch_probation(bool wanted)
{
	ProbationState state;
	uint32		pass;
	uint8		low_byte;

	/* Test this first: the logging collector has no shared memory. */
	if (IsUnderPostmaster)
		return;

	state = probation_state();
	if ((wanted && csb_clock->enabled) == probation_is_on(state))
		return;

	/*
	 * Resume with the hand's next pass, so that no buffer misses its turn.
	 * Nothing is due in the rest of this one.
	 */
	pass = csb_our_hand() / NBuffers;
	low_byte = probation_is_on(state) ? (uint8) (state + pass) : (uint8) (state - (pass + 1));

	csb_shared->empty_pass = pass;
	pg_atomic_write_u32(&csb_shared->probation, (state / ONE_SWITCH + 1) * ONE_SWITCH + low_byte);
}

/*
 * Return how often probation has been switched; odd means that it is in use.
 */
uint32
csb_probation_switches(void)
{
	return csb_have_sweep ? probation_state() / ONE_SWITCH : 0;
}

bool
csb_probation_in_use(void)
{
	return csb_probation_switches() % 2 == 1;
}

/*
 * Return a count that grows by about 1 for each pool's worth of pages that
 * probation evicts.
 */
double
csb_probation_turnover(void)
{
	if (!csb_have_sweep)
		return 0;
	return (double) probation.learner.table->misses * probation.learner.weight;
}

/*
 * Record that a heap has been scanned to its end through a ring.  The tag names
 * its main fork.
 */
void
csb_note_ring_scan(PageTag tag)
{
	if (csb_probation_in_use())
		note_ring_scan(&probation, page_id(tag).fork);
}

/*
 * Have the functions below work under the given state, in which probation is on.
 */
void
csb_follow_probation(ProbationState state)
{
	my_state = state;
	probation.epoch = state / ONE_SWITCH / 2 % NUM_EPOCHS;
}

static inline uint32
own_pass(uint32 pass)
{
	return pass + my_state % ONE_SWITCH;
}

/*
 * Where there is no freelist, an empty buffer would wait until it is due, while
 * pages are evicted.  Buffers are emptied many at a time, so once we have come
 * upon one, we check every buffer until a whole pass has shown no more.
 */
static inline bool
seeking_empty_buffers(uint32 pass)
{
	return !SERVER_HAS_FREELIST && pass - csb_shared->empty_pass <= 1;
}

/*
 * Return how many buffers, of so many from "first" on, come before one that
 * needs a look in the given pass.
 */
int
csb_count_not_due(int first, int count, uint32 pass)
{
	return seeking_empty_buffers(pass) ? 0 : count_not_due(&probation, first, count, own_pass(pass));
}

/*
 * Start to fetch those of these buffers' descriptors that are due.
 */
void
csb_prefetch_due(int first, int count, uint32 pass)
{
	int			end = first + count;

	while ((first += count_not_due(&probation, first, end - first, own_pass(pass))) < end)
		buffer_prefetch(GetBufferDescriptor(first++));
}

/*
 * Look at a buffer whose unlocked state is given, and return what that did.  The
 * search has walked so many ticks.
 */
TickAction
csb_look_on_probation(BufferDesc *buf, BufferState state, uint32 pass, uint64 ticks)
{
	int			buf_id = buffer_index(buf);
	int			usage = state_usage(state);
	PageNote	note = read_note(&probation, buf_id);
	TickAction	action = tick_action(state_is_pinned(state), usage);
	PageId		page;

	/*
	 * In seeking empty buffers we come to pages that are not due.  Leave
	 * them.
	 */
	if (!SERVER_HAS_FREELIST && state_has_page(state) &&
		probation.due[buf_id] != (uint8) own_pass(pass))
		return action == TICK_SKIP ? TICK_SKIP : TICK_AGE;

	if (action == TICK_SKIP)
	{
		probation.due[buf_id] = own_pass(pass) + 1;
		return TICK_SKIP;
	}

	/* An empty buffer is taken whatever its note says, and teaches nothing. */
	if (!state_has_page(state) && usage == 0)
		return try_take_victim(buf, state) ? TICK_TAKE : TICK_RETRY;

	if (action == TICK_TAKE && csb_should_wait_for_flush(buf, state, ticks))
	{
		probation.due[buf_id] = own_pass(pass) + PASSES_FOR_FLUSH;
		return TICK_AGE;
	}

	/* We read the tag unlocked.  A torn one can only misjudge this page. */
	page = page_id(buffer_tag(buf));

	/*
	 * Learn before the swap, which up to 18 leaves us holding a spinlock.  If
	 * the swap then fails, we have counted one eviction too many.
	 */
	if (action == TICK_TAKE)
	{
		evict_on_probation(&probation, note, page, ticks);
		return try_take_victim(buf, state) ? TICK_TAKE : TICK_RETRY;
	}

	/*
	 * If this swap fails, the page is most likely being used just now.  Its
	 * next look will then take the old count for hits, which is near enough.
	 */
	usage = age_on_probation(&probation, buf_id, note, page, usage, own_pass(pass));
	if (usage != state_usage(state) && buffer_try_set_usage(buf, state, usage))
		mark_removed(buf, state_usage(state) - usage);
	if (usage == 0 && state_is_dirty(state))
		csb_wake_writer(buf_id, pass);
	return TICK_AGE;
}

/*
 * Prepare a victim for its next page, however the search has found it.
 */
void
csb_admit_on_probation(BufferDesc *buf, uint32 pass)
{
	int			buf_id = buffer_index(buf);

	if (!SERVER_HAS_FREELIST && !state_has_page(buffer_state(buf)))
	{
		Stage		stage = read_note(&probation, buf_id).stage;

		/*
		 * An empty buffer that is still noted as new is no sign of more.  It
		 * was a victim whose page another process was quicker to read.  Nor
		 * must a process that was held up set the pass back.
		 */
		if (stage != STAGE_NEW && csb_shared->empty_pass - pass > PG_UINT8_MAX)
			csb_shared->empty_pass = pass;

		/*
		 * The pages that first fill the pool stay unknown, as those from a
		 * freelist do.  They are no misses to learn from.
		 */
		if (stage == STAGE_UNKNOWN)
		{
			write_note(&probation, buf_id, STAGE_UNKNOWN, 0, own_pass(pass) + 1);
			return;
		}
	}

	admit_on_probation(&probation, buf_id, own_pass(pass));
}

/* Is the page resting because it has been used again? */
static inline bool
is_proven(PageNote note)
{
	return note.stage == STAGE_RESTING && !is_unused_tier(note.tier);
}

/*
 * Return the usage count that a page would deserve under the server's policy.
 */
int
csb_heat_on_probation(int buf_id, int usage)
{
	PageNote	note = read_note(&probation, buf_id);

	return 1 + hits_since_look(note, usage) + is_proven(note);
}

/*
 * Estimate the pages that rest above tier 0.  A buffer keeps its note when its
 * page is dropped.
 */
int
csb_count_proven(void)
{
	ProbationState state = probation_state();
	int			sampled = Min(NBuffers, PROVEN_SAMPLE);
	int64		count = 0;

	if (!probation_is_on(state))
		return 0;
	csb_follow_probation(state);

	/* Take one arbitrary buffer from each of so many stretches of the pool. */
	for (int i = 0; i < sampled; i++)
	{
		int			first = (int64) i * NBuffers / sampled;
		int			length = (int64) (i + 1) * NBuffers / sampled - first;
		int			buf_id = first + (mix_bits(i) >> 32) % length;

		if (is_proven(read_note(&probation, buf_id)) &&
			state_has_page(buffer_state(GetBufferDescriptor(buf_id))))
			count++;
	}
	return count * NBuffers / sampled;
}
