/*-------------------------------------------------------------------------
 *
 * totals.h
 *	  The advisor's counts since the last reset, and the forecast from them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_TOTALS_H
#define CSB_TOTALS_H

#include "access/xlogdefs.h"
#include "advisor/io_counts.h"
#include "advisor/models.h"
#include "advisor/round.h"
#include "datatype/timestamp.h"
#include "miscadmin.h"

/*
 * About this many of the pool's pages are sampled, or all of a small pool's.
 * The worker's CPU time grows with their share.
 */
#define SAMPLE_SIZE		Min(NBuffers, Max(2048, Min(NBuffers / 32, 8192)))
#define PAGES_PER_SAMPLE ((double) NBuffers / SAMPLE_SIZE)

typedef struct Totals
{
	TimestampTz since;
	XLogRecPtr	replay_start;	/* how far WAL had been replayed then */
	ModelCounts models;
	IoCounts	io;

	/* These are in pages, sampled or not. */
	uint64		misses;
	double		late_misses;	/* how many the worker's lateness puts in
								 * doubt */
	double		late_hits;		/* likewise, for misses in smaller pools */
	double		mass_dropped;	/* pages that were dropped many at a time */

	int			statistics_falls;	/* by a reset, or with a dropped database */
	bool		saw_rings;
	bool		in_recovery;	/* at any time */

	/* The results, which are kept here because they must never fall */
	int64		reads[NUM_POLICIES][NUM_FACTORS];
} Totals;

extern bool csb_round_was_late(const Round *round);
extern void csb_add_round(Totals *totals, const Round *round, const ModelCounts *counts,
						  double lateness);
extern void csb_update_forecast(Totals *totals);

#endif							/* CSB_TOTALS_H */
