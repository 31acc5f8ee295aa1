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

#include "access/htup_details.h"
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
#include "utils/tuplestore.h"

#define COUNTER_COLS	(COUNT_ALL_PINNED_SCANS + 1)
#define BACKENDS_COLS	(9 + COUNTER_COLS)
#define STATUS_COLS		(13 + COUNTER_COLS)
#define CLOCK_COLS		6
#define STALLS_COLS		4
#define ADVICE_COLS		7
#define FORECAST_COLS	10
#define PROBATION_COLS	5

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
PG_FUNCTION_INFO_V1(clocksweep_batch_forecast);
PG_FUNCTION_INFO_V1(clocksweep_batch_stalls);
PG_FUNCTION_INFO_V1(clocksweep_batch_probation);
PG_FUNCTION_INFO_V1(clocksweep_batch_reset);
PG_FUNCTION_INFO_V1(clocksweep_batch_reset_counters);
PG_FUNCTION_INFO_V1(clocksweep_batch_reset_advice);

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

/* Form the result of a function that returns one row. */
static Datum
single_row(FunctionCallInfo fcinfo, Row *row, int columns)
{
	TupleDesc	tupdesc;

	get_call_result_type(fcinfo, NULL, &tupdesc);
	check_columns(tupdesc, columns);

	/* The columns that the caller left out are not known. */
	while (row->filled < columns)
		put_text(row, NULL);

	return HeapTupleGetDatum(heap_form_tuple(tupdesc, row->values, row->nulls));
}

/* Prepare to return a set of rows. */
static void
begin_rows(FunctionCallInfo fcinfo, int columns)
{
	InitMaterializedSRF(fcinfo, 0);
	check_columns(((ReturnSetInfo *) fcinfo->resultinfo)->setDesc, columns);
}

static void
add_row(FunctionCallInfo fcinfo, Row *row)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;

	Assert(row->filled == rsinfo->setDesc->natts);
	tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, row->values, row->nulls);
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
	SweepSnapshot *snapshot = csb_take_snapshot();

	begin_rows(fcinfo, BACKENDS_COLS);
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
	SweepSnapshot *snapshot = csb_take_snapshot();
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

	if (snapshot != NULL)
		put_totals(&row, snapshot);

	return single_row(fcinfo, &row, STATUS_COLS);
}

/*
 * Copy the record of whichever sweep is in use, or return false if nothing
 * measures that.
 */
static bool
read_searches(SearchRecord *searches)
{
	AdvisorReport report;

	if (csb_inactive_reason() == NULL)
	{
		*searches = csb_take_snapshot()->searches;
		return true;
	}

	csb_read_advisor(&report);
	*searches = report.searches;
	return advisor_is_measuring(&report);
}

/*
 * One row about whichever sweep is in use, on any server.
 */
Datum
clocksweep_batch_clock(PG_FUNCTION_ARGS)
{
	SweepSnapshot *snapshot = csb_take_snapshot();
	SearchRecord searches;
	bool		measured = read_searches(&searches);
	Row			row = {0};

	put_text(&row, csb_inactive_reason() == NULL ? "batched" : "server");
	put(&row, BoolGetDatum(find_sweep_hook() != NULL));
	put(&row, Int32GetDatum(NBuffers));
	put(&row, Int64GetDatum(csb_servers_hand() + csb_our_hand()));
	put_if(&row, measured, Int64GetDatum(searches.longest));
	if (snapshot != NULL)
		put(&row, Int64GetDatum(snapshot->counters[COUNT_BOUNDED_SWEEPS]));

	return single_row(fcinfo, &row, CLOCK_COLS);
}

/*
 * One row about the stalls of whichever sweep is in use.
 */
Datum
clocksweep_batch_stalls(PG_FUNCTION_ARGS)
{
	SearchRecord searches;
	Row			row = {0};

	if (read_searches(&searches))
	{
		put(&row, Int64GetDatum(searches.stalls));
		put_if(&row, searches.stalls > 0, TimestampTzGetDatum(searches.last_stall));
		put(&row, TimestampTzGetDatum(searches.since));
		put(&row, Float8GetDatum(searches.longest * csb_tick_ms));
	}
	return single_row(fcinfo, &row, STALLS_COLS);
}

/*
 * One row about probation, on any server.
 */
Datum
clocksweep_batch_probation(PG_FUNCTION_ARGS)
{
	uint32		switches = csb_probation_switches();
	bool		in_use = switches % 2 == 1;
	Reason		reason = csb_probation_reason(in_use);
	Row			row = {0};

	put(&row, BoolGetDatum(in_use));
	put_text(&row, reason.sentence);
	put_text(&row, reason.code);
	put(&row, Int64GetDatum(switches));
	put(&row, Int32GetDatum(in_use ? csb_count_proven() : 0));

	return single_row(fcinfo, &row, PROBATION_COLS);
}

/* The first two columns of the advice and of the forecast */
static void
put_pool(Row *row, int factor)
{
	put(row, DirectFunctionCall1(float8_numeric, Float8GetDatum(csb_size_factors[factor])));
	put(row, Int64GetDatum((int64) (csb_size_factors[factor] * NBuffers) * BLCKSZ));
}

/*
 * A row for each larger pool.
 */
Datum
clocksweep_batch_advice(PG_FUNCTION_ARGS)
{
	AdvisorReport report;

	begin_rows(fcinfo, ADVICE_COLS);
	csb_read_advisor(&report);
	if (!csb_check_results(&report, "advice"))
		return (Datum) 0;

	csb_report_advice_caveat(&report);
	for (int factor = TODAYS_FACTOR + 1; factor < NUM_FACTORS; factor++)
	{
		Advice		advice = csb_advice(&report.tally, factor);
		Row			row = {0};

		put_pool(&row, factor);
		put(&row, Int64GetDatum(advice.misses));
		put(&row, Int64GetDatum(advice.avoidable));
		put_percent_if(&row, advice.share_is_known,
					   (double) advice.avoidable / Max(advice.misses, 1));
		put(&row, Int64GetDatum(report.tally.models.real_misses));
		put_percent_if(&row, true, advice.coverage);
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}

/*
 * A row for each pool, smaller or larger.
 */
Datum
clocksweep_batch_forecast(PG_FUNCTION_ARGS)
{
	AdvisorReport report;
	const Tally *tally = &report.tally;

	begin_rows(fcinfo, FORECAST_COLS);
	csb_read_advisor(&report);
	if (!csb_check_results(&report, "forecast"))
		return (Datum) 0;

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		Reason		caveat = csb_forecast_caveat(&report, factor);
		Row			row = {0};

		put_pool(&row, factor);
		for (int policy = 0; policy < NUM_POLICIES; policy++)
			put_if(&row, csb_has_estimate(tally), Int64GetDatum(tally->reads[policy][factor]));
		put(&row, Int64GetDatum(tally->io.reads));
		put_percent_if(&row, tally->io.reads > 0, csb_modelled_share(tally));
		put_if(&row, track_io_timing && tally->io.timed_reads > 0,
			   Float8GetDatum(tally->io.read_us / 1000.0 / Max(tally->io.timed_reads, 1)));
		put(&row, TimestampTzGetDatum(tally->since));
		put_text(&row, caveat.sentence);
		put_text(&row, caveat.code);
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}

static void
check_preloaded(void)
{
	if (!csb_preloaded)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("clocksweep_batch has no counters to reset: %s",
						csb_inactive_reason())));
}

/*
 * Zero the counters of our sweep, and the stalls of both.
 */
Datum
clocksweep_batch_reset_counters(PG_FUNCTION_ARGS)
{
	check_preloaded();
	csb_reset_counters();
	csb_reset_server_searches();
	PG_RETURN_VOID();
}

/*
 * Zero the advice and the forecast.
 */
Datum
clocksweep_batch_reset_advice(PG_FUNCTION_ARGS)
{
	check_preloaded();
	csb_reset_advice();
	PG_RETURN_VOID();
}

/*
 * Zero everything.
 */
Datum
clocksweep_batch_reset(PG_FUNCTION_ARGS)
{
	clocksweep_batch_reset_counters(fcinfo);
	return clocksweep_batch_reset_advice(fcinfo);
}
