/*-------------------------------------------------------------------------
 *
 * sizing.c
 *	  The limit on the size of a batch.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "miscadmin.h"
#include "numa/topology.h"
#include "sweep/sweep.h"

/*
 * Under probation a search takes ten to fifty ticks instead of two or three,
 * so even a small machine needs batches to keep the hand's writes as rare.
 */
#define PROBATION_FACTOR	8
#define LEAST_FOR_PROBATION 64

/*
 * The more it costs to move the hand's cache line, and the more CPUs want it,
 * the more a batch saves.
 */
static int
size_for_hardware(int cpus, int numa_nodes)
{
	if (numa_nodes > 1)
		return 64;
	if (cpus > 16)
		return 32;
	if (cpus > 8)
		return 16;
	if (cpus > 4)
		return 8;
	return 1;
}

/*
 * Cap a size so that at most half of the pool is in batches, even if every
 * backend holds a full one.
 */
static int
cap_to_pool(int size, int buffers, int max_backends)
{
	return Max(Min(size, buffers / 2 / max_backends), 1);
}

/*
 * The limit that batch_size = 0 gives.  All arguments must be positive.
 */
int
csb_automatic_limit(int cpus, int numa_nodes, int buffers, int max_backends)
{
	return cap_to_pool(size_for_hardware(cpus, numa_nodes), buffers, max_backends);
}

static void
describe_hardware(StringInfo reason)
{
	appendStringInfo(reason, "automatic: %d CPU%s", csb_topology.cpus,
					 csb_topology.cpus == 1 ? "" : "s");
	if (csb_topology.numa_problem != NULL)
		appendStringInfo(reason, ", assuming 1 NUMA node (%s)",
						 csb_topology.numa_problem);
	else
		appendStringInfo(reason, " on %d NUMA node%s", csb_topology.numa_nodes,
						 csb_topology.numa_nodes == 1 ? "" : "s");
}

/*
 * The limit that a value of clocksweep_batch.batch_size gives on this server.
 * If reason isn't NULL, a few words on what decided it are appended there.
 */
int
csb_limit(int batch_size, StringInfo reason)
{
	int			wanted = batch_size;
	bool		probation = csb_probation_in_use();
	int			limit;

	if (batch_size == 0)
		wanted = size_for_hardware(csb_topology.cpus, csb_topology.numa_nodes);
	if (batch_size == 0 && probation)
		wanted = Max(wanted * PROBATION_FACTOR, LEAST_FOR_PROBATION);
	limit = cap_to_pool(wanted, NBuffers, MaxBackends);

	if (reason != NULL)
	{
		if (batch_size == 0)
			describe_hardware(reason);
		else
			appendStringInfoString(reason, "set by clocksweep_batch.batch_size");
		if (batch_size == 0 && probation)
			appendStringInfoString(reason, "; raised for probation");
		if (limit < wanted)
			appendStringInfo(reason, "; capped from %d to fit %d backends in %d buffers",
							 wanted, MaxBackends, NBuffers);
	}
	return limit;
}
