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

/* A relation's hash chooses a set, and it can have any place in that. */
#define RELATION_SET_BITS	7
#define RELATIONS_PER_SET	8
#define NUM_RELATIONS		(RELATIONS_PER_SET << RELATION_SET_BITS)

typedef struct RelationCounts
{
	uint64		weight;			/* its claim to a place in the table */

	/* These are in sampled pages, as in ModelCounts. */
	uint64		uses;
	uint64		real_misses;
	uint64		misses_as_run;
	uint64		misses[NUM_MODELS];

	/* A bit for each sampled page that was used, by hash */
	uint64		pages_used;

	/* Its pages that we happened to see in rings, sampled or not */
	uint64		clean_in_rings;
	uint64		dirty_in_rings;
} RelationCounts;

/* All zeroes make an empty table. */
typedef struct RelationTable
{
	RelationFile files[NUM_RELATIONS];
	RelationCounts counts[NUM_RELATIONS];
} RelationTable;

StaticAssertDecl(sizeof(RelationTable) < 250000, "the relations may take 250 kB");

extern int	csb_find_relation(const RelationTable *table, RelationFile file);
extern void csb_count_relations(RelationTable *table, const Round *round);

#endif							/* CSB_RELATIONS_H */
