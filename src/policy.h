/*-------------------------------------------------------------------------
 *
 * policy.h
 *	  The rule of a tick, on plain values.
 *
 * The sweep applies this rule to the real pool, and the advisor's models apply it
 * to theirs.  It therefore knows neither descriptors nor shared memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_POLICY_H
#define CSB_POLICY_H

/* A hit raises a usage count no higher than this. */
#define MAX_USAGE		5

typedef enum TickAction
{
	TICK_SKIP,					/* leave the buffer as it is */
	TICK_TAKE,					/* make it the victim */
	TICK_AGE,					/* give it the next usage count */
} TickAction;

/* What a tick does to a buffer */
static inline TickAction
tick_action(bool pinned, int usage)
{
	if (pinned)
		return TICK_SKIP;
	return usage == 0 ? TICK_TAKE : TICK_AGE;
}

/* The next usage count of a buffer that is aged under the server's policy */
static inline int
age_like_server(int usage)
{
	return usage - 1;
}

#endif							/* CSB_POLICY_H */
