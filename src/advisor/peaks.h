/*-------------------------------------------------------------------------
 *
 * peaks.h
 *	  The highest rates in any short interval of some time.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_PEAKS_H
#define CSB_PEAKS_H

#include "advisor/models.h"

/* The worst that a smaller pool would have done, in pages a second */
typedef struct SmallerPeaks
{
	double		added[NUM_POLICIES];	/* reads beyond those of today's pool */
	double		reads[NUM_POLICIES];	/* today's reads at that time */
	double		added_with_scans[NUM_POLICIES]; /* had rings' scans missed too */

	/* Of the intervals with a caveat, the one that used the most pages */
	double		caveat_uses;
	double		caveat_start;
	uint32		caveats;		/* its CaveatSet, or 0 if there is none */
} SmallerPeaks;

typedef struct Peaks
{
	double		allocations;	/* a second */
	SmallerPeaks smaller[TODAYS_FACTOR];
} Peaks;

struct HistoryInterval;

extern void csb_add_peaks(Peaks *peaks, const struct HistoryInterval *interval,
						  double least_seconds);

#endif							/* CSB_PEAKS_H */
