/*-------------------------------------------------------------------------
 *
 * topology.h
 *	  The CPUs and NUMA nodes that the server can run on.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_TOPOLOGY_H
#define CSB_TOPOLOGY_H

typedef struct Topology
{
	int			cpus;			/* in the postmaster's affinity mask */
	int			numa_nodes;		/* that hold any of those CPUs */
	const char *numa_problem;	/* why one node is only assumed, or NULL */

	/*
	 * The set of those nodes, if there is no problem.  placement.c removes
	 * the ones whose memory the server may not use.
	 */
	struct bitmask *pool_nodes;
} Topology;

extern Topology csb_topology;

extern void csb_detect_topology(void);

#endif							/* CSB_TOPOLOGY_H */
