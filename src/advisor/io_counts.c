/*-------------------------------------------------------------------------
 *
 * io_counts.c
 *	  The server's own counts of its reads and writes.
 *
 * From PostgreSQL 16 on they come from pg_stat_io, and before that from
 * pg_stat_database.  The background writer's come from pg_stat_bgwriter.
 *
 * The usual accessors take the locks under which backends add to the
 * statistics, and copy all of them into a snapshot.  The worker must not be
 * able to hold up a backend, so we read the few counters that we need where
 * they lie.  Each is an aligned word that only grows, until it is reset.  They
 * need not agree with each other any better than backends' reports do, which
 * come a second apart.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/io_counts.h"
#include "common/hashfn.h"
#include "common/relpath.h"
#include "miscadmin.h"
#include "postmaster/bgwriter.h"
#include "storage/bufmgr.h"
#include "storage/fd.h"
#include "utils/pgstat_internal.h"

/* The size of a bulk write's ring; see GetAccessStrategy() */
#define BULK_RING_PAGES Min(16 * 1024 * 1024 / BLCKSZ, NBuffers / 8)

/* No read or write is quicker than this, even with the kernel's cache. */
#define QUICKEST_CALL_US 0.25

#if SERVER_COUNTS_RINGS

/* From 18 on, one read or extension can be of several pages. */
#if PG_VERSION_NUM >= 180000
#define PAGES(io, context, op) ((io)->bytes[IOOBJECT_RELATION][context][op] / BLCKSZ)
#else
#define PAGES(io, context, op) ((io)->counts[IOOBJECT_RELATION][context][op])
#endif

/*
 * Add the victims of one type of process.  Temporary tables are another kind
 * of object, and rings have contexts of their own, so the writes of both are
 * left out.  The background writer could not have made them.
 */
static void
add_victims(WriteCounts *writes, const volatile PgStat_BktypeIO *io)
{
	for (int context = 0; context < IOCONTEXT_NUM_TYPES; context++)
		writes->evictions += io->counts[IOOBJECT_RELATION][context][IOOP_EVICT];

	writes->plain_evictions += io->counts[IOOBJECT_RELATION][IOCONTEXT_NORMAL][IOOP_EVICT];
	writes->backend_writes += PAGES(io, IOCONTEXT_NORMAL, IOOP_WRITE);
	writes->backend_write_us +=
		io->times[IOOBJECT_RELATION][IOCONTEXT_NORMAL][IOOP_WRITE] +
		io->times[IOOBJECT_RELATION][IOCONTEXT_NORMAL][IOOP_WRITEBACK];
}

static void
read_backends_counts(IoCounts *counts)
{
	memset(counts, 0, sizeof(IoCounts));

	for (int type = 0; type < BACKEND_NUM_TYPES; type++)
	{
		const volatile PgStat_BktypeIO *io = &pgStatLocal.shmem->io.stats.stats[type];

		if (type != B_BG_WRITER && type != B_CHECKPOINTER)
			add_victims(&counts->writes, io);

		for (int context = 0; context < IOCONTEXT_NUM_TYPES; context++)
		{
			int64		reads = PAGES(io, context, IOOP_READ);
			int64		hits = io->counts[IOOBJECT_RELATION][context][IOOP_HIT];
			int64		extends = PAGES(io, context, IOOP_EXTEND);
			int64		reuses = io->counts[IOOBJECT_RELATION][context][IOOP_REUSE];

			counts->reads += reads;
			counts->hits += hits;
			counts->extends += extends;
			counts->ring_reuses += reuses;

			if (context == IOCONTEXT_NORMAL)
			{
				counts->timed_reads += reads;
				counts->read_calls += io->counts[IOOBJECT_RELATION][context][IOOP_READ];
				counts->read_us += io->times[IOOBJECT_RELATION][context][IOOP_READ];
			}
			else if (context == IOCONTEXT_BULKREAD || context == IOCONTEXT_VACUUM)
			{
				counts->ring_reads += reads;
				counts->ring_hits += hits;
				if (context == IOCONTEXT_VACUUM)
					continue;
				counts->scan_reads += reads;
				counts->scan_hits += hits;
				counts->scan_read_calls += io->counts[IOOBJECT_RELATION][context][IOOP_READ];
				counts->scan_read_us += io->times[IOOBJECT_RELATION][context][IOOP_READ];
			}
			else if (context == IOCONTEXT_BULKWRITE)
			{
				counts->bulk_pages += reads + extends - reuses;
				counts->bulk_evictions += io->counts[IOOBJECT_RELATION][context][IOOP_EVICT];
			}
		}
	}
}

#else

static void
add_database(IoCounts *counts, Oid database)
{
	/* This takes a lock only until it has first found the database's entry. */
	PgStat_EntryRef *ref = pgstat_get_entry_ref(PGSTAT_KIND_DATABASE, database,
												InvalidOid, false, NULL);
	const volatile PgStat_StatDBEntry *entry;
	int64		hits;

	if (ref == NULL)
		return;

	entry = &((PgStatShared_Database *) ref->shared_stats)->stats;
	hits = entry->n_blocks_hit;
	pg_read_barrier();			/* so that the reads are never too low */
	counts->reads += entry->n_blocks_fetched - hits;
	counts->hits += hits;
	counts->read_us += entry->n_block_read_time;
}

/*
 * Append the OIDs that the entries of a directory are named by.  We cannot
 * read pg_database instead without a transaction, and with that, locks and a
 * snapshot.
 */
static List *
list_oids(List *oids, const char *path)
{
	DIR		   *dir = AllocateDir(path);
	struct dirent *file;

	/* A tablespace can be dropped at any time. */
	if (dir == NULL)
		return oids;

	while ((file = ReadDirExtended(dir, path, LOG)) != NULL)
		oids = lappend_oid(oids, atooid(file->d_name));
	FreeDir(dir);

	return oids;
}

static void
read_backends_counts(IoCounts *counts)
{
	/*
	 * list_oids() turns "." and ".." into InvalidOid.  We rely on that, since
	 * the statistics of the shared catalogs are kept under InvalidOid.
	 */
	List	   *databases = list_oids(NIL, "base");
	List	   *tablespaces = list_oids(NIL, "pg_tblspc");
	IoCounts	again = {0};
	ListCell   *cell;

	foreach(cell, tablespaces)
	{
		char		path[MAXPGPATH];

		snprintf(path, sizeof(path), "pg_tblspc/%u/%s", lfirst_oid(cell),
				 TABLESPACE_VERSION_DIRECTORY);
		if (OidIsValid(lfirst_oid(cell)))
			databases = list_oids(databases, path);
	}
	list_sort(databases, list_oid_cmp);
	list_deduplicate_oid(databases);

	/*
	 * A backend adds to the fetches and then to the hits, and in between its
	 * hits would pass for reads.  So count twice, and believe the lower sum.
	 */
	memset(counts, 0, sizeof(IoCounts));
	foreach(cell, databases)
		add_database(counts, lfirst_oid(cell));
	pg_usleep(10);
	foreach(cell, databases)
		add_database(&again, lfirst_oid(cell));
	if (again.reads < counts->reads)
		*counts = again;
	counts->timed_reads = counts->reads;

	list_free(databases);
	list_free(tablespaces);
}

#endif							/* SERVER_COUNTS_RINGS */

/*
 * Take a reading of the server's statistics.
 */
void
csb_read_io_counts(IoCounts *counts)
{
	/* A reset of pg_stat_bgwriter leaves these alone, and stores offsets. */
	const volatile PgStat_BgWriterStats *bgwriter = &pgStatLocal.shmem->bgwriter.stats;
	int			settings[] = {BgWriterDelay, bgwriter_lru_maxpages, bgwriter_flush_after};

	read_backends_counts(counts);
	counts->writes.writer_writes = bgwriter->buf_written_clean;
	counts->writes.writer_stops = bgwriter->maxwritten_clean;
	counts->writer_settings = hash_bytes((unsigned char *) settings, sizeof(settings));
}

static WriteCounts
write_growth(const WriteCounts *before, const WriteCounts *now)
{
	WriteCounts growth = {
		.evictions = Max(now->evictions - before->evictions, 0),
		.plain_evictions = Max(now->plain_evictions - before->plain_evictions, 0),
		.backend_writes = Max(now->backend_writes - before->backend_writes, 0),
		.backend_write_us = Max(now->backend_write_us - before->backend_write_us, 0),
		.writer_writes = now->writer_writes - before->writer_writes,
		.writer_stops = now->writer_stops - before->writer_stops,
	};

	if (growth.backend_write_us > QUICKEST_CALL_US * growth.backend_writes)
		growth.timed_writes = growth.backend_writes;
	return growth;
}

/*
 * Return how many pages CREATE DATABASE has filled between two readings.
 *
 * The server counts them as neither reads nor extends.  But they go through a
 * bulk write's ring, so they are what is left of such rings' evictions and
 * reuses, once the reads and extends are taken off.  A ring that was filled
 * from the freelist made no evictions; if it has many reuses, it was full.
 */
static int64
copied_pages(const IoCounts *before, const IoCounts *now)
{
	int64		explained = now->bulk_pages - before->bulk_pages;
	int64		taken = now->bulk_evictions - before->bulk_evictions;

	if (explained < -BULK_RING_PAGES)
		taken = Max(taken, BULK_RING_PAGES);
	return Max(taken - explained, 0);
}

/*
 * Store in *growth what the counts have grown by between two readings.
 *
 * If they have fallen, someone has reset the statistics or dropped a database.
 * What was read between the two readings is unknown then, and we return false.
 */
bool
csb_io_growth(IoCounts *growth, const IoCounts *before, const IoCounts *now)
{
	int64		to_time = Max(now->timed_reads - before->timed_reads, 0);
	double		least_us = QUICKEST_CALL_US * Max(now->read_calls - before->read_calls, 0);

	memset(growth, 0, sizeof(IoCounts));
	growth->writes = write_growth(&before->writes, &now->writes);
	growth->writes.writer_changed = now->writer_settings != before->writer_settings;
	if (now->reads < before->reads || now->hits < before->hits)
		return false;

	growth->reads = now->reads - before->reads;
	growth->hits = now->hits - before->hits;
	growth->extends = Max(now->extends - before->extends, 0);
	growth->ring_reuses = Max(now->ring_reuses - before->ring_reuses, 0);
	growth->ring_reads = Max(now->ring_reads - before->ring_reads, 0);
	growth->ring_hits = Max(now->ring_hits - before->ring_hits, 0);
	growth->scan_hits = Max(now->scan_hits - before->scan_hits, 0);
	growth->scan_read_us = Max(now->scan_read_us - before->scan_read_us, 0);
	growth->scan_read_calls = Max(now->scan_read_calls - before->scan_read_calls, 0);
	growth->scan_reads = Max(now->scan_reads - before->scan_reads, 0);
	growth->copied = copied_pages(before, now);

	/*
	 * Reads count as timed only if a plausible time came with them.  A
	 * session can override track_io_timing, and its reads then distort the
	 * mean.  So also count the reads that were timed although the server's
	 * setting is off, and the reverse.  The reverse proves nothing on 15,
	 * which counts new pages as reads and does not time them.
	 */
	if (now->read_us - before->read_us > least_us && to_time > 0)
	{
		growth->timed_reads = to_time;
		growth->read_calls = Max(now->read_calls - before->read_calls, 0);
		growth->read_us = now->read_us - before->read_us;
		growth->mixed_timing_reads = track_io_timing ? 0 : to_time;
	}
	else if (track_io_timing && SERVER_COUNTS_RINGS)
		growth->mixed_timing_reads = to_time;
	return true;
}

static void
add_write_counts(WriteCounts *total, const WriteCounts *growth)
{
	total->evictions += growth->evictions;
	total->plain_evictions += growth->plain_evictions;
	total->backend_writes += growth->backend_writes;
	total->backend_write_us += growth->backend_write_us;
	total->writer_writes += growth->writer_writes;
	total->writer_stops += growth->writer_stops;
	total->timed_writes += growth->timed_writes;
	total->writer_changed |= growth->writer_changed;
}

void
csb_add_io_counts(IoCounts *total, const IoCounts *growth)
{
	total->reads += growth->reads;
	total->extends += growth->extends;
	total->ring_reuses += growth->ring_reuses;
	total->ring_reads += growth->ring_reads;
	total->hits += growth->hits;
	total->ring_hits += growth->ring_hits;
	total->scan_hits += growth->scan_hits;
	total->scan_read_us += growth->scan_read_us;
	total->scan_read_calls += growth->scan_read_calls;
	total->scan_reads += growth->scan_reads;
	total->timed_reads += growth->timed_reads;
	total->read_calls += growth->read_calls;
	total->read_us += growth->read_us;
	add_write_counts(&total->writes, &growth->writes);
	total->copied += growth->copied;
	total->mixed_timing_reads += growth->mixed_timing_reads;
}
