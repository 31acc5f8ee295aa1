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

/* Those of a round, of an interval, or of all the time since the last reset */
typedef struct Totals
{
	double		seconds;
	ModelCounts models;
	IoCounts	io;
	uint64		replayed_bytes; /* of WAL, on a standby */

	/* These are in pages, sampled or not. */
	uint64		misses;
	double		late_misses;	/* how many the worker's lateness puts in
								 * doubt */
	double		late_hits;		/* likewise, for misses in smaller pools */
	double		mass_dropped;	/* pages that were dropped many at a time */

	/* Hits by scans that would go through a ring in each smaller pool */
	double		would_be_ring_hits[TODAYS_FACTOR];

	int			statistics_falls;	/* by a reset, or with a dropped database */
	bool		saw_rings;
} Totals;

extern void csb_count_round(Totals *totals, const Round *round, double gap_ms, double nap_ms);
extern void csb_add_totals(Totals *totals, const Totals *more);
extern double csb_pages_per_miss(const Totals *totals, Policy policy, int factor);
extern double csb_further_reads(const Totals *totals, Policy policy, int factor);
extern int64 csb_expected_reads(const Totals *totals, Policy policy, int factor);
extern double csb_modelled_reads(const Totals *totals);
extern double csb_unreported_misses(const Totals *totals);

#endif							/* CSB_TOTALS_H */
