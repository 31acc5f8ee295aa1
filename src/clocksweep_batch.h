/*-------------------------------------------------------------------------
 *
 * clocksweep_batch.h
 *	  What the files of the library know of each other, but for shared memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CLOCKSWEEP_BATCH_H
#define CLOCKSWEEP_BATCH_H

#include "lib/stringinfo.h"
#include "storage/buf_internals.h"

/* The CPUs and NUMA nodes that the server can run on */
typedef struct Topology
{
	int			cpus;			/* in the postmaster's affinity mask */
	int			numa_nodes;		/* that hold any of those CPUs */
	const char *numa_problem;	/* why one node is only assumed, or NULL */

	/* Those of the nodes whose memory we may use; valid if there's no problem */
	struct bitmask *pool_nodes;
} Topology;

/* clocksweep_batch.c: the settings */
extern bool csb_enabled;
extern int	csb_batch_size;
extern bool csb_abandon_at_xact_end;
extern bool csb_adaptive;
extern bool csb_numa_interleave;
extern bool csb_prefault;

/* hooks.c */
extern void csb_install_hooks(void);
extern const char *csb_inactive_reason(void);
extern void csb_assign_enabled(bool newval, void *extra);

/* placement.c */
extern void csb_place_pool(void);

/* sizing.c */
extern int	csb_automatic_limit(int cpus, int numa_nodes, int buffers,
								int max_backends);
extern int	csb_limit(int batch_size, StringInfo reason);

/* sweep.c */
extern BufferDesc *csb_find_victim(void);
extern void csb_abandon_batch(void);
extern void csb_assign_batch_size(int newval, void *extra);

/* topology.c */
extern Topology csb_topology;
extern void csb_detect_topology(void);

#endif							/* CLOCKSWEEP_BATCH_H */
