/*-------------------------------------------------------------------------
 *
 * server.h
 *	  The server's own rule for evicting pages, on plain values.
 *
 * The sweep applies the rules in this directory to the real pool, and the
 * models apply them to theirs.  They therefore know neither descriptors nor
 * shared memory.
 *
 * The server lowers a usage count at every tick, and evicts the page at zero.
 * That gives all pages much the same lifetime: two passes after one use, and
 * six after any number.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_POLICY_SERVER_H
#define CSB_POLICY_SERVER_H

/* A hit raises a usage count no higher than this. */
#define MAX_USAGE		5

typedef enum TickAction
{
	TICK_SKIP,					/* leave the buffer as it is */
	TICK_TAKE,					/* make it the victim */
	TICK_AGE,					/* keep its page, perhaps with a lower count */
	TICK_RETRY,					/* it changed meanwhile, so judge it again */
} TickAction;

/* What a tick does; under probation, what it does to a buffer that is due */
static inline TickAction
tick_action(bool pinned, int usage)
{
	if (pinned)
		return TICK_SKIP;
	return usage == 0 ? TICK_TAKE : TICK_AGE;
}

/* Return the next usage count of a buffer under the server's rule. */
static inline int
age_like_server(int usage)
{
	return usage - 1;
}

#endif							/* CSB_POLICY_SERVER_H */
