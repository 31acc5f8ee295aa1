/*-------------------------------------------------------------------------
 *
 * batches.c
 *	  The SQL functions about the batched sweep.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "numa/topology.h"
#include "postmaster/bgworker.h"
#include "settings.h"
#include "sweep/sweep.h"
#include "utils/timestamp.h"
#include "views/row.h"

#define COUNTER_COLS	(COUNT_ALL_PINNED_SCANS + 1)
#define BACKENDS_COLS	(9 + COUNTER_COLS)
#define STATUS_COLS		(13 + COUNTER_COLS)

PG_FUNCTION_INFO_V1(clocksweep_batch_size);
PG_FUNCTION_INFO_V1(clocksweep_batch_size_for);
PG_FUNCTION_INFO_V1(clocksweep_batch_backends);
PG_FUNCTION_INFO_V1(clocksweep_batch_status);

static void
put_counters(Row *row, const uint64 *counters)
{
	for (int c = 0; c < COUNTER_COLS; c++)
		put(row, Int64GetDatum(counters[c]));
}

/* The 1-based number of the buffer that a tick is for */
static Datum
buffer_of_tick(uint64 tick)
{
	return Int32GetDatum(tick % NBuffers + 1);
}

/* How far the hand is ahead of the ticks that wait in a slot, if any do */
static double
passes_behind(const SlotSnapshot *slot, uint64 hand)
{
	if (slot->held + slot->abandoned == 0)
		return 0;
	return (double) (hand - slot->first_waiting) / NBuffers;
}

/* Describe a process in the words that pg_stat_activity uses. */
static const char *
backend_type_name(const SlotSnapshot *slot)
{
	const char *name = NULL;

	if (slot->backend_type == B_BG_WORKER)
		name = GetBackgroundWorkerTypeByPid(slot->pid);
	return name ? name : GetBackendTypeDesc(slot->backend_type);
}

/*
 * The limit in force for this session.
 */
Datum
clocksweep_batch_size(PG_FUNCTION_ARGS)
{
	/* The server's own sweep takes one tick at a time. */
	PG_RETURN_INT32(csb_inactive_reason() ? 1 : csb_limit(csb_batch_size, NULL));
}

/*
 * The automatic limit for any machine.
 */
Datum
clocksweep_batch_size_for(PG_FUNCTION_ARGS)
{
	static const char *const names[] = {"cpus", "numa_nodes", "buffers", "max_backends"};

	for (int i = 0; i < lengthof(names); i++)
	{
		if (PG_GETARG_INT32(i) < 1)
			ereport(ERROR,
					(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					 errmsg("\"%s\" must be at least 1, not %d",
							names[i], PG_GETARG_INT32(i))));
	}

	PG_RETURN_INT32(csb_automatic_limit(PG_GETARG_INT32(0), PG_GETARG_INT32(1),
										PG_GETARG_INT32(2), PG_GETARG_INT32(3)));
}

/*
 * A row for each live process that has swept.
 */
Datum
clocksweep_batch_backends(PG_FUNCTION_ARGS)
{
	SweepSnapshot *snapshot;

	begin_rows(fcinfo, BACKENDS_COLS);
	if (!csb_have_sweep)
		return (Datum) 0;

	snapshot = csb_take_snapshot();
	for (int i = 0; i < snapshot->num_slots; i++)
	{
		const SlotSnapshot *slot = &snapshot->slots[i];
		uint64		hand = snapshot->hand;
		int			claimed = slot->last_claim_size;
		int			held = slot->held;
		int			abandoned = slot->abandoned;
		Row			row = {0};

		if (slot->pid == 0)
			continue;

		put(&row, Int32GetDatum(slot->pid));
		put_text(&row, backend_type_name(slot));
		put_if(&row, claimed > 0, Int32GetDatum(claimed));
		put(&row, Int32GetDatum(slot->limit));
		put(&row, Int32GetDatum(held));
		put_if(&row, held > 0, buffer_of_tick(slot->first_waiting));
		put(&row, Int32GetDatum(abandoned));
		put_if(&row, held + abandoned > 0, Float8GetDatum(passes_behind(slot, hand)));
		put_if(&row, claimed > 0, Int64GetDatum(slot->last_claim_start / NBuffers));
		put_counters(&row, slot->counters);
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}

/* The status columns that come from shared memory */
static void
put_totals(Row *row, const SweepSnapshot *snapshot)
{
	int64		held = 0;
	int64		abandoned = 0;
	double		max_behind = 0;

	for (int i = 0; i < snapshot->num_slots; i++)
	{
		const SlotSnapshot *slot = &snapshot->slots[i];

		held += slot->held;
		abandoned += slot->abandoned;
		max_behind = Max(max_behind, passes_behind(slot, snapshot->hand));
	}

	put(row, buffer_of_tick(snapshot->hand));
	put(row, Int64GetDatum(snapshot->hand / NBuffers));
	put(row, Int64GetDatum(held));
	put(row, Int64GetDatum(abandoned));
	put(row, Float8GetDatum(max_behind));
	put_counters(row, snapshot->counters);
	put(row, TimestampTzGetDatum(snapshot->searches.since));
}

/*
 * One row for the whole server, even where our sweep is not registered.
 */
Datum
clocksweep_batch_status(PG_FUNCTION_ARGS)
{
	const char *inactive_reason = csb_inactive_reason();
	StringInfoData reason;
	Row			row = {0};

	put(&row, BoolGetDatum(inactive_reason == NULL));
	put_text(&row, inactive_reason);
	if (inactive_reason == NULL)
	{
		initStringInfo(&reason);
		put(&row, Int32GetDatum(csb_limit(csb_batch_size, &reason)));
		put_text(&row, reason.data);
	}
	else
	{
		put(&row, Int32GetDatum(1));
		put_text(&row, "the batched sweep is inactive");
	}
	put(&row, Int32GetDatum(csb_topology.cpus));
	put(&row, Int32GetDatum(csb_topology.numa_nodes));
	put(&row, Int32GetDatum(NBuffers));

	if (csb_have_sweep)
		put_totals(&row, csb_take_snapshot());

	return single_row(fcinfo, &row, STATUS_COLS);
}
