/*-------------------------------------------------------------------------
 *
 * forecast.c
 *	  The SQL function about the forecast.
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

PG_FUNCTION_INFO_V1(clocksweep_batch_forecast);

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
	if (!csb_check_results(&report))
		return (Datum) 0;

	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		Reason		caveat = csb_forecast_caveat(&report, factor);
		Row			row = {0};

		put(&row, DirectFunctionCall1(float8_numeric, Float8GetDatum(csb_size_factors[factor])));
		put(&row, Int64GetDatum((int64) (csb_size_factors[factor] * NBuffers) * BLCKSZ));
		for (int policy = 0; policy < NUM_POLICIES; policy++)
			put_if(&row, csb_has_estimate(totals), Int64GetDatum(totals->reads[policy][factor]));
		put(&row, Int64GetDatum(totals->io.reads));
		put_percent_if(&row, totals->io.reads > 0, csb_modelled_share(totals));
		put_if(&row, track_io_timing && totals->io.timed_reads > 0,
			   Float8GetDatum(totals->io.read_us / 1000.0 / Max(totals->io.timed_reads, 1)));
		put(&row, TimestampTzGetDatum(totals->since));
		put_text(&row, caveat.sentence);
		put_text(&row, caveat.code);
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}
