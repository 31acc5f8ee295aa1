/*-------------------------------------------------------------------------
 *
 * breakdown.h
 *	  The forecast, relation by relation.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_BREAKDOWN_H
#define CSB_BREAKDOWN_H

#include "advisor/advisor.h"

#define MAX_LISTED		100

/* One relation's share of the forecast, or that of all that are not listed */
typedef struct Share
{
	RelationFile file;			/* all zeroes for the latter */
	int64		buffers;
	int64		pages_in;
	bool		scanned;
	int64		saved[NUM_POLICIES][NUM_FACTORS];	/* reads, against today's */
	Doubts		doubts[NUM_FACTORS];

	/* The advisor has no database, so it leaves these for the reader to find. */
	const char *database;		/* NULL for a shared catalog, or if dropped */
	bool		elsewhere;		/* is it of another database? */
	Oid			relid;			/* these are unset if so, or if it is gone */
	const char *schema;
	const char *name;
} Share;

typedef struct Breakdown
{
	AdvisorState state;
	bool		has_estimate;	/* are the savings known? */
	int			listed;

	/* Those that bring in most pages come first.  The others' share follows. */
	Share		shares[MAX_LISTED + 1];
} Breakdown;

extern Breakdown *csb_break_down_forecast(void);

#endif							/* CSB_BREAKDOWN_H */
