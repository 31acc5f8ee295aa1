/*-------------------------------------------------------------------------
 *
 * scan_events.c
 *	  Adding the scans that backends have reported to a round.
 *
 * The watcher sees part of a scan by itself: each page if it has no ring, and
 * otherwise the usage counts that it raises from 0 to 1, and the misses that
 * first fill its ring.  A model that replays the scan must not get those events
 * too.  They would count twice, and would bring into the model pages that a ring
 * keeps out of it.
 *
 * Such an event looks like any other, and may come many rounds before its scan
 * is reported.  So each scan gives its table an allowance of as many events as
 * one scan can cause, and the table's next events of the right kind are charged
 * to that.  If look-ups use the allowance up instead, the next scan's events pass
 * for look-ups, and the number that the models get is still about right.  Only a
 * table's first scan can count twice, for the part that earlier rounds saw.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <float.h>

#include "advisor/sample.h"
#include "advisor/scan_events.h"
#include "advisor/scan_queue.h"
#include "advisor/totals.h"

/* If two tables hash to the same entry, each scan resets the other's allowance. */
#define NUM_SCANNED_TABLES 4096

/* After so many rounds, an entry that has not been written counts as lost. */
#define MOST_ROUNDS_WAITED 20

typedef struct ScannedTable
{
	uint32		fork;
	uint32		blocks;
	uint16		with_ring;		/* the models that give it a ring */
	int			rings;			/* that were made since its last ScanEvent */
	uint32		round;			/* the last that reported a scan of it */
	int			scans_in_round;

	/* The events that have yet to be charged to its scans */
	float		uses;
	float		ring_fills;		/* misses, if it has a ring in the real pool */
} ScannedTable;

struct ScanReader
{
	uint32		round;
	uint64		position;		/* in the queue */
	int			rounds_waited;	/* for the entry there to be written */
	uint64		cut_short_pages;	/* as of the last round */
	ScannedTable tables[NUM_SCANNED_TABLES];
};

ScanReader *
csb_create_scan_reader(void)
{
	ScanReader *reader = palloc0(sizeof(ScanReader));

	reader->position = csb_scan_queue_end();
	return reader;
}

/*
 * Return the buffers in a scan's ring, in a pool of so many times the real one's
 * size.  This follows GetAccessStrategy().
 */
static double
ring_size(double size_factor)
{
	double		buffers = 256 * 1024 / BLCKSZ;

#if PG_VERSION_NUM >= 180000
	buffers = Min(buffers + io_combine_limit * effective_io_concurrency,
				  Max(buffers, size_factor * GetPinLimit()));
#endif
	return Min(buffers, size_factor * NBuffers / 8);
}

/*
 * Add one scan's events to an allowance, after cutting what is left of it down
 * to so many scans' worth.
 */
static void
renew(float *allowance, double events, int scans_kept)
{
	*allowance = events + Min(*allowance, scans_kept * events);
}

static void
add_scan(ScanReader *reader, Round *round, const TableScan *report)
{
	uint32		fork = page_id(report->tag).fork;
	ScannedTable *table = &reader->tables[fork % NUM_SCANNED_TABLES];
	ScanEvent  *scan;
	int			cold;

	if (table->fork != fork)
	{
		memset(table, 0, sizeof(ScannedTable));
		table->fork = fork;

		/* Its first scan had no allowance, so let renew() give it one. */
		table->uses = table->ring_fills = FLT_MAX;
	}
	table->rings += report->rings;
	if (report->scans == 0)
		return;

	scan = palloc0(sizeof(ScanEvent));
	scan->tag = report->tag;
	scan->blocks = report->blocks;
	for (int factor = 0; factor < NUM_FACTORS; factor++)
	{
		double		size_factor = csb_size_factors[factor];

		if (scan->blocks > RING_THRESHOLD(size_factor * NBuffers))
			scan->with_ring |= models_of_size(factor);
		scan->ring_size[factor] =
			table->rings * ring_size(size_factor) / PAGES_PER_SAMPLE;
	}
	round->scans = lappend(round->scans, scan);

	/*
	 * The allowance must cover each scan that this round reports, since all
	 * their events may be in it, and also the next.  Anything more lapses.
	 */
	table->scans_in_round = table->round == reader->round ? table->scans_in_round + 1 : 1;
	table->round = reader->round;

	if (had_real_ring(scan))
	{
		csb_count_in_sample(round->sample, fork, scan->blocks,
							&scan->resident, &cold);
		renew(&table->uses, cold, table->scans_in_round);
		renew(&table->ring_fills, scan->ring_size[TODAYS_FACTOR],
			  table->scans_in_round);
	}
	else
		renew(&table->uses, scan->blocks / PAGES_PER_SAMPLE + 1,
			  table->scans_in_round);

	table->blocks = scan->blocks;
	table->with_ring = scan->with_ring;
	table->rings = 0;
}

/*
 * If a scan may have caused an event, charge it to its table's allowance, and
 * hide it from the models that replay that scan.
 */
static void
charge_event(ScannedTable *table, PageEvent *event)
{
	bool		real_ring = (table->with_ring & models_of_size(TODAYS_FACTOR)) != 0;
	float	   *allowance = &table->uses;

	if (real_ring && !event->like_ring)
		return;
	if (real_ring && event->kind == PAGE_MISSED)
		allowance = &table->ring_fills;
	if (*allowance > 0)
	{
		--*allowance;
		event->ignored_by = real_ring ? ALL_MODELS : table->with_ring;
	}
}

/*
 * Add to a round the scans that were queued before it began, when the queue
 * ended at queue_end.  The round has seen all that they did to the pool.
 */
void
csb_add_scans(ScanReader *reader, Round *round, uint64 queue_end)
{
	uint64		cut_short_pages = csb_cut_short_pages();
	TableScan	report;

	reader->round++;
	while (reader->position < queue_end &&
		   csb_next_scan(&reader->position, &report, &round->lost_scans))
	{
		add_scan(reader, round, &report);
		reader->rounds_waited = 0;
	}

	/* One backend that is held up must not keep all later scans from us. */
	if (reader->position < queue_end && ++reader->rounds_waited > MOST_ROUNDS_WAITED)
	{
		reader->position++;
		reader->rounds_waited = 0;
		round->lost_scans++;
	}

	round->cut_short_pages = cut_short_pages - reader->cut_short_pages;
	reader->cut_short_pages = cut_short_pages;

	for (int i = 0; i < round->events.count; i++)
	{
		PageEvent  *event = &round->events.items[i];
		ScannedTable *table = &reader->tables[event->page.fork % NUM_SCANNED_TABLES];

		if ((event->kind == PAGE_HIT || event->kind == PAGE_MISSED) &&
			table->fork == event->page.fork && event->page.block < table->blocks)
			charge_event(table, event);
	}
}
