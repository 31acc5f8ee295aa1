/*-------------------------------------------------------------------------
 *
 * scans.c
 *	  Noticing scans that a smaller pool would make through a ring.
 *
 * The server scans a table through a ring if it is larger than a quarter of the
 * pool.  So with a smaller pool, the scans of some tables would no longer keep
 * them resident, and would no longer push other pages out.  The models do not
 * imitate that, so we count the hits of such scans, to cast doubt on them.
 *
 * We take a fork to be scanned where most of a stretch of its pages is used in
 * one round.  Look-ups that are frequent enough pass for a scan too.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "advisor/scans.h"

/* The server scans a table of more pages than this through a ring. */
#define RING_THRESHOLD(factor)	(csb_size_factors[factor] * NBuffers / 4)

/* The tables of interest have at least half of their pages from here on. */
#define FIRST_BLOCK			(RING_THRESHOLD(0) / 2)

/* A stretch of a fork is as long as it takes to have about so many samples. */
#define SAMPLES_PER_STRETCH 16
#define MAX_STRETCHES		(MAX_SAMPLE_SIZE / 4 / SAMPLES_PER_STRETCH + 1)

/* Few forks reach FIRST_BLOCK, so two that are in use seldom share an entry. */
#define NUM_FORKS			509

typedef struct SeenFork
{
	uint32		fork;
	uint32		last_block;		/* the highest that we have seen used */
	uint32		round;			/* the one that "uses" is for */
	uint8		uses[MAX_STRETCHES];
} SeenFork;

struct ScanFinder
{
	uint32		round;
	SeenFork	forks[NUM_FORKS];
};

ScanFinder *
csb_create_scan_finder(void)
{
	return palloc0(sizeof(ScanFinder));
}

/*
 * Note the use of a page, and return whether that seems to be part of a scan
 * that has no ring.
 */
static bool
is_scanned(SeenFork *seen, PageId page, uint32 round)
{
	int			stretch;

	if (seen->fork != page.fork)
	{
		memset(seen, 0, sizeof(SeenFork));
		seen->fork = page.fork;
	}

	seen->last_block = Max(seen->last_block, page.block);
	if (seen->last_block > RING_THRESHOLD(TODAYS_FACTOR))
		return false;

	if (seen->round != round)
		memset(seen->uses, 0, sizeof(seen->uses));
	seen->round = round;

	stretch = (int) (page.block / PAGES_PER_SAMPLE / SAMPLES_PER_STRETCH);
	return ++seen->uses[stretch] > SAMPLES_PER_STRETCH / 2;
}

/*
 * Count the hits of such scans among a round's events.
 */
void
csb_find_scans(ScanFinder *finder, const EventList *events, Totals *totals)
{
	finder->round++;

	for (int i = 0; i < events->count; i++)
	{
		const PageEvent *event = &events->items[i];
		SeenFork   *seen = &finder->forks[event->page.fork % NUM_FORKS];

		if (event->kind == FORK_TRUNCATED && seen->fork == event->page.fork)
			seen->last_block = Min(seen->last_block, event->page.block);

		if ((event->kind != PAGE_HIT && event->kind != PAGE_MISSED) ||
			event->page.block < FIRST_BLOCK ||
			!is_scanned(seen, event->page, finder->round))
			continue;

		/* We notice half of each stretch, in about half of the table. */
		for (int factor = 0; factor < TODAYS_FACTOR; factor++)
		{
			if (event->kind == PAGE_HIT && seen->last_block >= RING_THRESHOLD(factor))
				totals->would_be_ring_hits[factor] += 4 * PAGES_PER_SAMPLE;
		}
	}
}
