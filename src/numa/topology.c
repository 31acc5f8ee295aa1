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
#endif

#include "numa/topology.h"

/* Linux can be built for this many CPUs, but one cpu_set_t holds only 1024. */
#define MAX_CPUS 8192

Topology	csb_topology = {
	.cpus = 1,
	.numa_nodes = 1,
};

/*
 * Find the nodes of the given CPUs.  Returns NULL, or why that is impossible.
 *
 * Going by CPUs leaves out nodes that are only memory, such as CXL expanders,
 * and assumes nothing about how nodes are numbered.
 *
 * These functions of libnuma's only read /sys.  Asking numa_available() first
 * would give up in containers, which commonly deny the NUMA system calls.
 */
static const char *
find_nodes(const cpu_set_t *cpus, size_t size)
{
#ifdef CSB_USE_LIBNUMA
	struct bitmask *nodes = numa_allocate_nodemask();

	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
	{
		int			node = CPU_ISSET_S(cpu, size, cpus) ? numa_node_of_cpu(cpu) : -1;

		if (node >= 0)
			numa_bitmask_setbit(nodes, node);
	}
	if (numa_bitmask_weight(nodes) == 0)
	{
		numa_free_nodemask(nodes);
		return "libnuma finds no nodes in /sys";
	}
	csb_topology.numa_nodes = numa_bitmask_weight(nodes);
	csb_topology.pool_nodes = nodes;

	return NULL;
#else
	return "built without libnuma";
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
	csb_topology.numa_problem = find_nodes(cpus, sizeof(cpus));
}
