/*-------------------------------------------------------------------------
 *
 * forecast.c
 *	  The SQL functions about the forecast and its history.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "views/row.h"

#define FORECAST_COLS	10
#define HISTORY_COLS	12

PG_FUNCTION_INFO_V1(clocksweep_batch_forecast);
PG_FUNCTION_INFO_V1(clocksweep_batch_history);

static Datum
size_factor(int factor)
{
	return DirectFunctionCall1(float8_numeric, Float8GetDatum(csb_size_factors[factor]));
}

/*
 * A row for each pool, smaller or larger.
 */
Datum
clocksweep_batch_forecast(PG_FUNCTION_ARGS)
{
	AdvisorReport report;
	const Totals *totals = &report.totals;

	begin_rows(fcinfo, FORECAST_COLS);
	csb_read_advisor(&report);
	if (!csb_check_results(report.state, "forecast"))
		return (Datum) 0;

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		const CaveatWords *caveat = csb_first_caveat(report.worker_caveats | csb_caveats(totals, factor));
		Row			row = {0};

		put(&row, size_factor(factor));
		put(&row, Int64GetDatum((int64) (csb_size_factors[factor] * NBuffers) * BLCKSZ));
		for (int policy = 0; policy < NUM_POLICIES; policy++)
			put_if(&row, csb_has_estimate(totals), Int64GetDatum(report.reads[policy][factor]));
		put(&row, Int64GetDatum(totals->io.reads));
		put_percent_if(&row, totals->io.reads > 0, csb_modelled_reads(totals) / Max(totals->io.reads, 1));
		put_if(&row, track_io_timing && csb_is_timed(totals), Float8GetDatum(csb_read_ms(totals)));
		put(&row, TimestampTzGetDatum(report.since));
		put_text(&row, caveat ? psprintf("%s  %s", caveat->cause, caveat->remedy) : NULL);
		put_text(&row, caveat ? caveat->code : NULL);
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}

/*
 * A row for each interval and each pool.
 */
Datum
clocksweep_batch_history(PG_FUNCTION_ARGS)
{
	HistoryCopy copy;
	Datum		size_factors[NUM_FACTORS];

	begin_rows(fcinfo, HISTORY_COLS);
	csb_read_history(&copy);
	if (!csb_check_results(copy.state, "history"))
		return (Datum) 0;

	for (int factor = 0; factor < NUM_FACTORS; factor++)
		size_factors[factor] = size_factor(factor);

	for (int i = 0; i < copy.history->count; i++)
	{
		const HistoryInterval *interval = &copy.history->intervals[i];
		const Totals *totals = &interval->totals;

		for (int factor = 0; factor < NUM_FACTORS; factor++)
		{
			const CaveatWords *caveat = csb_first_caveat(csb_interval_caveats(interval, factor) |
														 csb_reporting_caveats(totals));
			Row			row = {0};

			put(&row, TimestampTzGetDatum(wall_time(&copy, interval->start)));
			put(&row, Float8GetDatum(totals->seconds));
			put(&row, size_factors[factor]);
			for (int policy = 0; policy < NUM_POLICIES; policy++)
				put(&row, Int64GetDatum(csb_expected_reads(totals, policy, factor)));
			put(&row, Int64GetDatum(totals->io.reads));
			put_if(&row, csb_is_timed(totals), Float8GetDatum(csb_read_ms(totals)));
			put_text(&row, caveat ? caveat->code : NULL);
			put_if(&row, SERVER_COUNTS_RINGS, Int64GetDatum(totals->io.ring_reads));
			put(&row, Int64GetDatum(interval->hand.allocations));
			put(&row, Int64GetDatum(interval->hand.writes));
			put(&row, Int64GetDatum(interval->hand.stalls));
			add_row(fcinfo, &row);
		}
	}

	return (Datum) 0;
}
