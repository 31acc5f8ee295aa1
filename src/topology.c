/*-------------------------------------------------------------------------
 *
 * topology.c
 *	  The CPUs and NUMA nodes that the server can run on.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <sched.h>
#ifdef CSB_USE_LIBNUMA
#include <numa.h>
#include <numaif.h>
#endif

#include "nodes/bitmapset.h"
#include "topology.h"

/* The most that Linux can be configured for; one cpu_set_t holds only 1024 */
#define MAX_CPUS 8192

Topology	csb_topology = {.cpus = 1, .numa_nodes = 1};

static void
count_nodes(const cpu_set_t *cpus, size_t size)
{
#ifdef CSB_USE_LIBNUMA
	Bitmapset  *nodes = NULL;

	/* Before 2.0.19, numa_available() overlooks a denied system call. */
	if (numa_available() < 0 || get_mempolicy(NULL, NULL, 0, NULL, 0) < 0)
	{
		csb_topology.numa_problem = "libnuma is refused by the system";
		return;
	}

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
	{
		int			node = CPU_ISSET_S(cpu, size, cpus) ? numa_node_of_cpu(cpu) : -1;

		if (node >= 0)
			nodes = bms_add_member(nodes, node);
	}
	csb_topology.numa_nodes = Max(bms_num_members(nodes), 1);
	bms_free(nodes);
#else
	csb_topology.numa_problem = "built without libnuma";
#endif
}

/*
 * Fill in csb_topology, for children to inherit.  This never fails.
 */
void
csb_detect_topology(void)
{
	cpu_set_t	cpus[MAX_CPUS / CPU_SETSIZE];

	if (sched_getaffinity(0, sizeof(cpus), cpus) < 0)
	{
		csb_topology.numa_problem = "the CPU affinity mask is unreadable";
		return;
	}
	csb_topology.cpus = CPU_COUNT_S(sizeof(cpus), cpus);
	count_nodes(cpus, sizeof(cpus));
}
