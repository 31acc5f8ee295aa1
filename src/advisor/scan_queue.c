/*-------------------------------------------------------------------------
 *
 * scan_queue.c
 *	  The queue through which backends tell the worker of their scans.
 *
 * A backend must never wait for the worker, so the queue is a circular buffer
 * with no lock, in which new entries overwrite the oldest whether or not those
 * have been read.  The worker checks an entry's stamp before and after it copies
 * the entry, and counts the ones that it has lost.
 *
 * A backend that is held up for a whole lap in the middle of a write can garble
 * a newer entry.  That entry is lost, or the models replay a scan that never was.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/advisor.h"
#include "advisor/scan_queue.h"
#include "storage/shmem.h"

static ScanQueue *queue;

void
csb_request_scan_queue(void)
{
	RequestAddinShmemSpace(sizeof(ScanQueue));
}

void
csb_create_scan_queue(void)
{
	bool		found;

	queue = ShmemInitStruct(SCAN_QUEUE_NAME, sizeof(ScanQueue), &found);
	pg_atomic_init_u64(&queue->end, 0);
	pg_atomic_init_u64(&queue->cut_short_pages, 0);
	for (int i = 0; i < SCAN_QUEUE_SIZE; i++)
		pg_atomic_init_u64(&queue->entries[i].stamp, 0);
}

void
csb_queue_scan(const TableScan *scan)
{
	uint64		position = pg_atomic_fetch_add_u64(&queue->end, 1);
	QueuedScan *entry = &queue->entries[position % SCAN_QUEUE_SIZE];

	pg_atomic_write_u64(&entry->stamp, 0);
	pg_write_barrier();
	entry->scan = *scan;
	pg_write_barrier();
	pg_atomic_write_u64(&entry->stamp, position + 1);
}

/*
 * Count the pages of a scan with a ring that did not run to its end.  The models
 * leave those out, and on 15 the server's statistics do not show them.
 */
void
csb_count_cut_short(uint32 pages)
{
	pg_atomic_fetch_add_u64(&queue->cut_short_pages, pages);
}

uint64
csb_cut_short_pages(void)
{
	return pg_atomic_read_u64(&queue->cut_short_pages);
}

uint64
csb_scan_queue_end(void)
{
	return pg_atomic_read_u64(&queue->end);
}

/*
 * Copy the first scan from *position on that has not been overwritten, and move
 * past it.  Those that were are added to *lost.  Returns false if there is none
 * yet.
 */
bool
csb_next_scan(uint64 *position, TableScan *scan, uint64 *lost)
{
	for (;; ++*position, ++*lost)
	{
		QueuedScan *entry = &queue->entries[*position % SCAN_QUEUE_SIZE];
		uint64		stamp = pg_atomic_read_u64(&entry->stamp);

		pg_read_barrier();
		*scan = entry->scan;
		pg_read_barrier();
		if (stamp == *position + 1 && pg_atomic_read_u64(&entry->stamp) == stamp)
		{
			++*position;
			return true;
		}

		/* Unless the queue has lapped us, the entry has yet to be written. */
		if (csb_scan_queue_end() - *position <= SCAN_QUEUE_SIZE)
			return false;
	}
}
