/*-------------------------------------------------------------------------
 *
 * relations.h
 *	  What the models have counted for each of the busiest relations.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_RELATIONS_H
#define CSB_RELATIONS_H

#include "advisor/models.h"
#include "advisor/round.h"

/* The table is set-associative: a relation's hash chooses its set of places. */
#define RELATION_SET_BITS	7
#define RELATIONS_PER_SET	8
#define NUM_RELATIONS		(RELATIONS_PER_SET << RELATION_SET_BITS)

typedef struct RelationCounts
{
	uint64		weight;			/* the lightest of a set is displaced first */

	/* These are in sampled pages, as in ModelCounts. */
	uint64		uses;
	uint64		real_misses;
	uint64		real_ring_misses;
	uint64		baseline_misses;
	uint64		misses[NUM_MODELS];

	/* A bit for each sampled page that was used, by hash */
	uint64		pages_used;

	/* Its scans that had a ring in the real pool; see csb_prewarm_saving() */
	uint64		ring_scans;
	uint32		blocks;			/* these three are as of the last */
	uint32		last_ring_misses;
	double		passes;
	uint64		late_scans;		/* over a pass after the one before */
} RelationCounts;

/* All zeroes make an empty table. */
typedef struct RelationTable
{
	RelationFile files[NUM_RELATIONS];
	RelationCounts counts[NUM_RELATIONS];
	double		passes;			/* of the smallest model's hand, so far */
} RelationTable;

StaticAssertDecl(sizeof(RelationTable) < 250000, "the relations may take 250 kB");

extern int	csb_find_relation(const RelationTable *table, RelationFile file);
extern void csb_count_relations(RelationTable *table, const Round *round);
extern double csb_prewarm_saving(const RelationTable *table, int place,
								 const ModelCounts *all);

#endif							/* CSB_RELATIONS_H */
