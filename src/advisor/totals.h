/*-------------------------------------------------------------------------
 *
 * totals.h
 *	  The advisor's counts over some time, and the forecast from them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_TOTALS_H
#define CSB_TOTALS_H

#include "advisor/io_counts.h"
#include "advisor/models.h"
#include "advisor/round.h"
#include "miscadmin.h"

/*
 * About this many of the pool's pages are sampled, or all of a small pool's.
 * The worker's CPU time grows with their share.
 */
#define MAX_SAMPLE_SIZE 8192
#define SAMPLE_SIZE		Min(NBuffers, Max(2048, Min(NBuffers / 32, MAX_SAMPLE_SIZE)))
#define PAGES_PER_SAMPLE ((double) NBuffers / SAMPLE_SIZE)

/* The counts of a round, of an interval, or of all the time since a reset */
typedef struct Totals
{
	double		seconds;
	ModelCounts models;
	IoCounts	io;
	uint64		replayed_bytes; /* of WAL, on a standby */

	/* These are in pages, sampled or not. */
	uint64		misses;
	double		late_misses;	/* misses that a late worker may have got
								 * wrong */
	double		late_hits;		/* hits that it may have overlooked, and that
								 * a smaller pool would have missed */
	double		mass_dropped;	/* pages that were dropped many at a time */

	/* Pages that scans with a ring used, whether they hit or missed */
	uint64		replayed_scan_pages;	/* by those that the models replayed */
	uint64		other_scan_pages;	/* by COPY, or by scans that did not end */

	int			statistics_falls;	/* times that the server's counts fell */
	bool		saw_rings;		/* did the watcher see a ring reuse a buffer? */
} Totals;

/* Pages of replayed scans that the server's statistics do not have yet */
typedef struct UnreportedScans
{
	uint64		recent;
	uint64		older;
	double		seconds;		/* since "recent" began */
} UnreportedScans;

/* Return about how many pages the replayed scans read into reused buffers. */
static inline double
replayed_ring_reads(const Totals *totals)
{
	return totals->models.real_ring_misses * PAGES_PER_SAMPLE;
}

extern void csb_count_round(Totals *totals, const Round *round, double gap_ms, double nap_ms);
extern void csb_match_scans(Totals *growth, UnreportedScans *due);
extern void csb_add_totals(Totals *totals, const Totals *more);
extern double csb_pages_per_miss(const Totals *totals, Policy policy, int factor);
extern double csb_further_reads(const Totals *totals, Policy policy, int factor);
extern int64 csb_expected_reads(const Totals *totals, Policy policy, int factor);
extern double csb_ordinary_reads(const Totals *totals);
extern double csb_modelled_reads(const Totals *totals);
extern double csb_unmodelled_ring_reads(const Totals *totals);
extern double csb_unmodelled_scan_hits(const Totals *totals);
extern double csb_unreported_misses(const Totals *totals);

#endif							/* CSB_TOTALS_H */
