/*-------------------------------------------------------------------------
 *
 * run_watcher.c
 *	  Run a copy of the advisor's watcher on a pool that a test has staged.
 *
 * For tests only.  The pool is in private memory, and all its pages are sampled.
 *
 *-------------------------------------------------------------------------
 */
/* The copy sees these in place of the server's. */
#define BufferDescriptors staged_descriptors
#define NBuffers staged_buffers

#include "advisor/round.c"
#include "advisor/sample.c"
#include "advisor/watcher.c"

#include "fmgr.h"
#include "headers.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

BufferDescPadded *staged_descriptors;
int			staged_buffers;
volatile SweepMark *csb_marks;

static Observer *staged_observer;
static uint64 servers_hand;
static uint64 our_hand;
static bool probation_in_use;

/* The server's hand moves on by so many ticks at each reading, which we count. */
static uint64 ticks_per_reading;
static int	readings;

uint64
csb_servers_hand(void)
{
	readings++;
	return servers_hand += ticks_per_reading;
}

uint64
csb_our_hand(void)
{
	return our_hand;
}

uint32
csb_probation_switches(void)
{
	return probation_in_use;
}

const char *
csb_inactive_reason(void)
{
	return our_hand > 0 ? NULL : "our hand has not moved";
}

/* Start with an empty pool of so many buffers, and a new watcher. */
PG_FUNCTION_INFO_V1(stage_pool);
Datum
stage_pool(PG_FUNCTION_ARGS)
{
	MemoryContext oldcontext = MemoryContextSwitchTo(TopMemoryContext);

	staged_buffers = PG_GETARG_INT32(0);
	staged_descriptors = palloc0(staged_buffers * sizeof(BufferDescPadded));
	csb_marks = palloc0(staged_buffers * sizeof(SweepMark));
	servers_hand = our_hand = ticks_per_reading = 0;
	probation_in_use = false;
	staged_observer = csb_create_observer(staged_buffers);
	MemoryContextSwitchTo(oldcontext);
	PG_RETURN_VOID();
}

/* Put a page in a buffer, numbered from 0.  Relation 0 empties it. */
PG_FUNCTION_INFO_V1(stage_page);
Datum
stage_page(PG_FUNCTION_ARGS)
{
	PageTag		tag = {{1, 1, PG_GETARG_INT32(1), 0}, PG_GETARG_INT32(2)};

	buffer_stage(GetBufferDescriptor(PG_GETARG_INT32(0)), PG_GETARG_INT32(1) ? &tag : NULL,
				 PG_GETARG_INT32(3), PG_GETARG_INT32(4));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(stage_mark);
Datum
stage_mark(PG_FUNCTION_ARGS)
{
	SweepMark	mark = {.generation = PG_GETARG_INT32(1),.removed = PG_GETARG_INT32(2)};

	csb_marks[PG_GETARG_INT32(0)] = mark;
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(stage_hands);
Datum
stage_hands(PG_FUNCTION_ARGS)
{
	servers_hand = PG_GETARG_INT64(0);
	our_hand = PG_GETARG_INT64(1);
	probation_in_use = PG_GETARG_BOOL(2);
	ticks_per_reading = PG_GETARG_INT64(3);
	readings = 0;
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(staged_usage);
Datum
staged_usage(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(state_usage(buffer_state(GetBufferDescriptor(PG_GETARG_INT32(0)))));
}

/* Make a round of the whole pool, and return what the watcher reports. */
PG_FUNCTION_INFO_V1(next_round);
Datum
next_round(PG_FUNCTION_ARGS)
{
	static const char *const kinds[] = {"hit", "missed", "dropped", "truncated"};
	const Round *seen = csb_make_round(staged_observer, staged_buffers);
	StringInfo	json = makeStringInfo();

	appendStringInfo(json, "{\"readings\": %d, \"unseen\": %d, \"longest\": %d, \"stalls\": %d, \"events\": \"",
					 readings, (int) seen->unseen_misses,
					 (int) (seen->longest_search.to - seen->longest_search.from), seen->stalls);
	for (int i = 0; i < seen->events.count; i++)
	{
		const PageEvent *event = &seen->events.items[i];

		appendStringInfo(json, "%s%s %u", i > 0 ? ", " : "", kinds[event->kind], event->page.block);
		if (event->times > 1)
			appendStringInfo(json, " x%d", event->times);
	}
	appendStringInfoString(json, "\"}");
	PG_RETURN_TEXT_P(cstring_to_text(json->data));
}

PG_FUNCTION_INFO_V1(stop_observing);
Datum
stop_observing(PG_FUNCTION_ARGS)
{
	csb_stop_observing(staged_observer);
	PG_RETURN_VOID();
}
