/*-------------------------------------------------------------------------
 *
 * clocksweep_batch.h
 *	  What the files of the library know of each other, but for shared memory
 *	  and the advisor.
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

	/* Those nodes, until placement.c drops the unusable; valid if no problem */
	struct bitmask *pool_nodes;
} Topology;

/* clocksweep_batch.c: the settings */
extern bool csb_enabled;
extern int	csb_batch_size;
extern int	csb_max_sweep_ticks;
extern bool csb_abandon_at_xact_end;
extern bool csb_adaptive;
extern bool csb_advisor;
extern bool csb_numa_interleave;
extern bool csb_prefault;

/* hands.c */
extern int	csb_report_progress(int buf_id, uint32 *complete_passes,
								uint32 *num_buf_alloc);
extern void csb_assign_enabled(bool newval, void *extra);
extern uint64 csb_our_hand(void);
extern uint64 csb_servers_hand(void);

/* hooks.c */
extern bool csb_preloaded;
extern void csb_install_hooks(void);
extern bool csb_server_patched(void);
extern const char *csb_inactive_reason(void);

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
