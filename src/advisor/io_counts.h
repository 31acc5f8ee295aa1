/*-------------------------------------------------------------------------
 *
 * io_counts.h
 *	  The server's own counts of its reads and writes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_IO_COUNTS_H
#define CSB_IO_COUNTS_H

/* Who has written the dirty pages that the sweep evicted */
typedef struct WriteCounts
{
	/* By any process but the checkpointer and the background writer; 0 on 15 */
	int64		evictions;		/* clean or dirty */
	int64		plain_evictions;	/* those that were not for a ring */
	int64		backend_writes; /* likewise not for a ring */
	int64		backend_write_us;

	/* By the background writer */
	int64		writer_writes;
	int64		writer_stops;	/* rounds that bgwriter_lru_maxpages ended */

	/* Only in a difference between readings */
	int64		timed_writes;	/* the backend_writes that came with a time */
	bool		writer_changed; /* were its settings changed? */
} WriteCounts;

/*
 * A reading of the server's counters, or the difference between two readings.
 * All but the times are in pages.
 */
typedef struct IoCounts
{
	int64		reads;
	int64		extends;		/* new pages; 15 counts them as reads */
	int64		ring_reuses;	/* reads and extends that took no new buffer */
	int64		ring_reads;		/* reads by scans and vacuums with a ring */
	int64		scan_reads;		/* the same, without the vacuums */
	int64		hits;
	int64		ring_hits;		/* hits by scans and vacuums with a ring */
	int64		scan_hits;		/* the same, without the vacuums */
	int64		timed_reads;	/* the reads that read_us is for */
	int64		read_calls;		/* the calls that made timed_reads; 0 on 15 */
	int64		read_us;
	int64		scan_read_us;	/* for scan_reads, which read_us leaves out */
	int64		scan_read_calls;
	WriteCounts writes;

	/* Only in a reading */
	int64		bulk_pages;		/* reads and extends of bulk writes, less
								 * reuses */
	int64		bulk_evictions;
	uint32		writer_settings;	/* a hash, to notice a change by */

	/* Only in a difference between readings */
	int64		copied;			/* new pages that the server does not count */
	int64		mixed_timing_reads; /* by sessions that override
									 * track_io_timing */
} IoCounts;

/* Before pg_stat_io, the counts of rings are always zero. */
#define SERVER_COUNTS_RINGS (PG_VERSION_NUM >= 160000)

/* Nor can backends' writes of victims be told from their other writes. */
#define SERVER_COUNTS_VICTIM_WRITES (PG_VERSION_NUM >= 160000)

/*
 * Return how many dirty victims backends wrote.  The server also counts the
 * pages that commands such as ALTER TABLE SET TABLESPACE flush, but those come
 * with no eviction.
 */
static inline int64
victim_writes(const WriteCounts *writes)
{
	return Min(writes->backend_writes, writes->plain_evictions);
}

/* Return the time that was measured for victim_writes(), in all. */
static inline double
victim_write_ms(const WriteCounts *writes)
{
	return writes->backend_write_us / 1000.0 *
		victim_writes(writes) / Max(writes->backend_writes, 1);
}

extern void csb_read_io_counts(IoCounts *counts);
extern bool csb_io_growth(IoCounts *growth, const IoCounts *before, const IoCounts *now);
extern void csb_add_io_counts(IoCounts *total, const IoCounts *growth);

#endif							/* CSB_IO_COUNTS_H */
