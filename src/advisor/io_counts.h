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
	int64		replay_hits;	/* hits by the startup process; 0 on 15 */
	int64		scanned_rows;	/* about how many rows scans read; only on 15 */
	int64		timed_reads;	/* the reads that read_us is for */
	int64		read_us;
} IoCounts;

/* Before pg_stat_io, the three counts of rings are always zero. */
#define SERVER_COUNTS_RINGS (PG_VERSION_NUM >= 160000)

extern void csb_read_io_counts(IoCounts *counts);
extern bool csb_add_io_counts(IoCounts *total, const IoCounts *before, const IoCounts *now);

#endif							/* CSB_IO_COUNTS_H */
