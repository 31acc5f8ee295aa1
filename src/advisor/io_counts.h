/*-------------------------------------------------------------------------
 *
 * io_counts.h
 *	  The server's own count of its reads.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_IO_COUNTS_H
#define CSB_IO_COUNTS_H

/* All but the time are in pages. */
typedef struct IoCounts
{
	int64		reads;
	int64		extends;		/* new pages; 15 counts them as reads */
	int64		ring_reuses;	/* reads and extends that took no new buffer */
	int64		ring_reads;		/* reads by scans and vacuums with a ring */
	int64		hits;
	int64		ring_hits;		/* hits by those */
	int64		scan_hits;		/* hits by those scans alone */
	int64		scanned_rows;	/* about how many rows scans read; only on 15 */
	int64		timed_reads;	/* the reads that read_us is for */
	int64		read_us;

	/* Only in a reading */
	int64		read_calls;		/* those that made timed_reads; 0 on 15 */
	int64		bulk_pages;		/* reads and extends of bulk writes, less
								 * reuses */
	int64		bulk_evictions;

	/* Only in a sum of what readings have grown by */
	int64		copied;			/* new pages that the server does not count */
	int64		oddly_timed;	/* reads of sessions that differ from the
								 * server in track_io_timing */
} IoCounts;

/* Before pg_stat_io, the counts of rings are always zero. */
#define SERVER_COUNTS_RINGS (PG_VERSION_NUM >= 160000)

extern void csb_read_io_counts(IoCounts *counts);
extern bool csb_io_growth(IoCounts *growth, const IoCounts *before, const IoCounts *now);
extern void csb_add_io_counts(IoCounts *total, const IoCounts *growth);

#endif							/* CSB_IO_COUNTS_H */
