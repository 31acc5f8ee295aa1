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
	CaveatSet	caveats[NUM_FACTORS];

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

	/* The file that would gain most from being prewarmed, if any would */
	Share		to_prewarm;
	double		prewarm_percent;	/* of all reads, that this would save */
} Breakdown;

/* Returns the table that a local file counts towards, or InvalidOid */
typedef Oid (*TableFinder) (RelationFile file);

/* Is a file in this session's database, or in a shared catalog? */
static inline bool
is_local_file(RelationFile file)
{
	return !OidIsValid(file.database) || file.database == MyDatabaseId;
}

extern Breakdown *csb_break_down_forecast(TableFinder table_of);

#endif							/* CSB_BREAKDOWN_H */
