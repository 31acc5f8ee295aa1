/*-------------------------------------------------------------------------
 *
 * views.c
 *	  The SQL-callable functions.
 *
 * Privileges are granted in the extension's script, not checked here.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "advisor/advisor.h"
#include "clock.h"
#include "funcapi.h"
#include "hook_api.h"
#include "numa/topology.h"
#include "postmaster/bgworker.h"
#include "settings.h"
#include "sweep/sweep.h"
#include "utils/builtins.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#define COUNTER_COLS	(COUNT_ALL_PINNED_SCANS + 1)
#define BACKENDS_COLS	(9 + COUNTER_COLS)
#define STATUS_COLS		(13 + COUNTER_COLS)
#define CLOCK_COLS		6
#define ADVICE_COLS		7

/* Advice needs so many samples, and to have followed so much of the hands' travel. */
#define LEAST_SAMPLES	1000
#define LEAST_COVERAGE	0.5

/* Beyond these, it comes with a caution. */
#define GOOD_COVERAGE		0.9
#define FEW_EARLY_MISSES	0.05

/* An output row, filled from left to right */
typedef struct Row
{
	int			filled;
	Datum		values[Max(BACKENDS_COLS, STATUS_COLS)];
	bool		nulls[Max(BACKENDS_COLS, STATUS_COLS)];
} Row;

PG_FUNCTION_INFO_V1(clocksweep_batch_size);
PG_FUNCTION_INFO_V1(clocksweep_batch_size_for);
PG_FUNCTION_INFO_V1(clocksweep_batch_backends);
PG_FUNCTION_INFO_V1(clocksweep_batch_status);
PG_FUNCTION_INFO_V1(clocksweep_batch_clock);
PG_FUNCTION_INFO_V1(clocksweep_batch_advice);
PG_FUNCTION_INFO_V1(clocksweep_batch_reset);

static void
put_if(Row *row, bool known, Datum value)
{
	Assert(row->filled < lengthof(row->values));
	row->values[row->filled] = value;
	row->nulls[row->filled++] = !known;
}

static void
put(Row *row, Datum value)
{
	put_if(row, true, value);
}

static void
put_text(Row *row, const char *value)
{
	put_if(row, value != NULL, value ? CStringGetTextDatum(value) : (Datum) 0);
}

static void
put_percent_if(Row *row, bool known, double share)
{
	put_if(row, known, NumericGetDatum(int64_div_fast_to_numeric((int64) rint(1000 * share), 1)));
}

static void
put_counters(Row *row, const uint64 *counters)
{
	for (int c = 0; c < COUNTER_COLS; c++)
		put(row, Int64GetDatum(counters[c]));
}

static void
check_columns(TupleDesc tupdesc, int expected)
{
	if (tupdesc == NULL || tupdesc->natts != expected)
		elog(ERROR, "incorrect number of output arguments");
}

/* The 1-based number of the buffer that a tick looks at */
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

/* The same words as in pg_stat_activity */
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
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	SweepSnapshot *snapshot = csb_take_snapshot();

	InitMaterializedSRF(fcinfo, 0);
	check_columns(rsinfo->setDesc, BACKENDS_COLS);
	if (snapshot == NULL)
		return (Datum) 0;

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

		Assert(row.filled == BACKENDS_COLS);
		tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, row.values, row.nulls);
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
	put(row, TimestampTzGetDatum(snapshot->stats_reset));
}

/*
 * One row for the whole server, even where our sweep is not registered.
 */
Datum
clocksweep_batch_status(PG_FUNCTION_ARGS)
{
	const char *inactive_reason = csb_inactive_reason();
	TupleDesc	tupdesc;
	SweepSnapshot *snapshot = csb_take_snapshot();
	StringInfoData reason;
	Row			row = {0};

	get_call_result_type(fcinfo, NULL, &tupdesc);
	check_columns(tupdesc, STATUS_COLS);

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

	if (snapshot != NULL)
		put_totals(&row, snapshot);
	while (row.filled < STATUS_COLS)
		put_text(&row, NULL);

	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(tupdesc, row.values, row.nulls)));
}

/*
 * One row about whichever sweep is in use, on any server.
 */
Datum
clocksweep_batch_clock(PG_FUNCTION_ARGS)
{
	bool		batched = csb_inactive_reason() == NULL;
	SweepSnapshot *snapshot = csb_take_snapshot();
	TupleDesc	tupdesc;
	Row			row = {0};

	get_call_result_type(fcinfo, NULL, &tupdesc);
	check_columns(tupdesc, CLOCK_COLS);

	put_text(&row, batched ? "batched" : "server");
	put(&row, BoolGetDatum(find_sweep_hook() != NULL));
	put(&row, Int32GetDatum(NBuffers));
	put(&row, Int64GetDatum(csb_servers_hand() + csb_our_hand()));

	if (batched)
		put(&row, Int64GetDatum(snapshot->longest_search));
	else
	{
		Tally		tally = {0};
		bool		running;

		csb_read_tally(&tally, &running);
		put_if(&row, running, Int64GetDatum(tally.longest_sweep));
	}

	put_if(&row, snapshot != NULL,
		   Int64GetDatum(snapshot ? snapshot->counters[COUNT_BOUNDED_SWEEPS] : 0));

	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(tupdesc, row.values, row.nulls)));
}

static void
explain_no_advice(void)
{
	if (!csb_advisor)
		ereport(NOTICE,
				(errmsg("clocksweep_batch has no advice: the advisor is off"),
				 csb_preloaded ?
				 errhint("Turn \"clocksweep_batch.advisor\" on, and restart the server.") :
				 errhint("Add clocksweep_batch to \"shared_preload_libraries\", turn \"clocksweep_batch.advisor\" on, and restart the server.")));
	else if (!IsUnderPostmaster)
		ereport(NOTICE,
				(errmsg("clocksweep_batch has no advice: the advisor cannot run in single-user mode")));
	else
		ereport(NOTICE,
				(errmsg("clocksweep_batch has no advice: the advisor's worker has not started"),
				 errhint("It needs a free slot in \"max_worker_processes\".  See the server log.")));
}

/*
 * A row for each larger pool.
 */
Datum
clocksweep_batch_advice(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;
	double		pages_per_sample = (double) NBuffers / SAMPLE_SIZE;
	double		coverage = 1;
	Tally		tally;
	bool		running;

	InitMaterializedSRF(fcinfo, 0);
	check_columns(rsinfo->setDesc, ADVICE_COLS);
	if (!csb_read_tally(&tally, &running))
	{
		explain_no_advice();
		return (Datum) 0;
	}

	if (tally.ticks_missed > 0)
		coverage = (double) tally.ticks_followed / (tally.ticks_followed + tally.ticks_missed);

	if (!running)
		ereport(NOTICE,
				(errmsg("clocksweep_batch's advice is not current: the advisor's worker is not running")));
	if (coverage < GOOD_COVERAGE)
		ereport(NOTICE,
				(errmsg("clocksweep_batch's advice is unreliable: the advisor missed %.0f%% of the clock hand's travel",
						100 * (1 - coverage)),
				 errhint("Call clocksweep_batch_reset() under steady load, and look again later.")));
	else if (tally.misses >= LEAST_SAMPLES && tally.early_misses > tally.misses * FEW_EARLY_MISSES)
		ereport(NOTICE,
				(errmsg("clocksweep_batch's advice may be too low: %.0f%% of the misses came while the advisor was still learning",
						100.0 * tally.early_misses / tally.misses),
				 errhint("Call clocksweep_batch_reset() under steady load, and look again later.")));

	for (int i = 0; i < NUM_FACTORS; i++)
	{
		Row			row = {0};

		put(&row, DirectFunctionCall1(float8_numeric, Float8GetDatum(csb_size_factors[i])));
		put(&row, Int64GetDatum((int64) (csb_size_factors[i] * NBuffers) * BLCKSZ));
		put(&row, Int64GetDatum((int64) (tally.misses * pages_per_sample)));
		put(&row, Int64GetDatum((int64) (tally.avoidable[i] * pages_per_sample)));
		put_percent_if(&row, tally.misses >= LEAST_SAMPLES && coverage >= LEAST_COVERAGE,
					   (double) tally.avoidable[i] / Max(tally.misses, 1));
		put(&row, Int64GetDatum(tally.misses));
		put_percent_if(&row, true, coverage);

		Assert(row.filled == ADVICE_COLS);
		tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, row.values, row.nulls);
	}

	return (Datum) 0;
}

/*
 * Zero the counters.
 */
Datum
clocksweep_batch_reset(PG_FUNCTION_ARGS)
{
	if (!csb_preloaded)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("clocksweep_batch has no counters to reset: %s",
						csb_inactive_reason())));

	csb_reset_counters();
	csb_reset_tally();
	PG_RETURN_VOID();
}
