/*-------------------------------------------------------------------------
 *
 * intervals.c
 *	  The SQL function that says what was in use in each interval of the
 *	  history, and what the server read and wrote in it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "utils/timestamp.h"
#include "views/row.h"

#define INTERVALS_COLS	9

/* The time of the writes is shown if at least this share of them was timed. */
#define LEAST_TIMED_SHARE	0.99

PG_FUNCTION_INFO_V1(clocksweep_batch_intervals);

static bool
writes_were_timed(const IoCounts *io)
{
	if (!SERVER_COUNTS_VICTIM_WRITES)
		return false;

	/* Without a write, only the reads show whether timing was on. */
	if (io->writes.backend_writes == 0)
		return io->timed_reads > 0;
	return io->writes.timed_writes >= LEAST_TIMED_SHARE * io->writes.backend_writes;
}

Datum
clocksweep_batch_intervals(PG_FUNCTION_ARGS)
{
	HistoryCopy copy;

	begin_rows(fcinfo, INTERVALS_COLS);
	csb_read_history(&copy);
	if (!csb_check_results(copy.state, "history"))
		return (Datum) 0;

	for (int i = 0; i < copy.history->count; i++)
	{
		const HistoryInterval *interval = &copy.history->intervals[i];
		const HandCounts *hand = &interval->hand;
		const IoCounts *io = &interval->totals.io;
		Row			row = {0};

		put(&row, TimestampTzGetDatum(wall_time(&copy, interval->start)));
		put(&row, Float8GetDatum(interval->totals.seconds));
		put(&row, Int64GetDatum(io->reads));
		put_text(&row, hand->our_sweep == WAS_SWITCHED ? NULL :
				 hand->our_sweep == WAS_ON ? "batched" : "server");
		put_if(&row, hand->probation != WAS_SWITCHED, BoolGetDatum(hand->probation == WAS_ON));
		put_if(&row, SERVER_COUNTS_VICTIM_WRITES, Int64GetDatum(victim_writes(&io->writes)));
		put_if(&row, writes_were_timed(io), Float8GetDatum(victim_write_ms(&io->writes)));
		put(&row, Int64GetDatum(io->writes.writer_writes));
		put(&row, Int64GetDatum(io->writes.writer_stops));
		add_row(fcinfo, &row);
	}

	return (Datum) 0;
}
