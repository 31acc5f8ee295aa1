/*-------------------------------------------------------------------------
 *
 * scan_queue.h
 *	  The queue through which backends tell the worker of their scans.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SCAN_QUEUE_H
#define CSB_SCAN_QUEUE_H

#include "advisor/events.h"

#define SCAN_QUEUE_NAME "clocksweep_batch scans"
#define SCAN_QUEUE_SIZE 4096

typedef struct QueuedScan
{
	/* One more than its position in the queue, or 0 while it is written */
	pg_atomic_uint64 stamp;
	TableScan	scan;
} QueuedScan;

typedef struct ScanQueue
{
	pg_atomic_uint64 end;		/* the next position to be given out */
	pg_atomic_uint64 cut_short_pages;	/* see csb_count_cut_short() */
	QueuedScan	entries[SCAN_QUEUE_SIZE];
} ScanQueue;

extern void csb_request_scan_queue(void);
extern void csb_create_scan_queue(void);
extern uint64 csb_scan_queue_end(void);
extern uint64 csb_cut_short_pages(void);
extern bool csb_next_scan(uint64 *position, TableScan *scan, uint64 *lost);

#endif							/* CSB_SCAN_QUEUE_H */
