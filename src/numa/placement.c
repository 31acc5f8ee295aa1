/*-------------------------------------------------------------------------
 *
 * placement.c
 *	  Where and when the buffer pool gets its physical memory.
 *
 * This runs when shared memory has been created, before any other process
 * maps it.  Nothing here changes what the memory holds, so a call that fails
 * is only worth a warning.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <sys/mman.h>
#include <unistd.h>
#ifdef CSB_USE_LIBNUMA
#include <numa.h>
#include <numaif.h>
#endif

#include "buffer.h"
#include "miscadmin.h"
#include "numa/placement.h"
#include "numa/topology.h"
#include "settings.h"
#include "storage/fd.h"

/* The running kernel may be newer than the headers. */
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MPOL_F_RELATIVE_NODES
#define MPOL_F_RELATIVE_NODES (1 << 14)
#endif

/* The kernel reports a policy's mode together with flags, in the high bits. */
#define POLICY_MODE(policy) ((policy) & 0xFF)

/* The descriptors are cut into at most this many stripes for each node. */
#define STRIPES_PER_NODE 64

/* The whole pages that hold the descriptors and, right after them, the blocks */
typedef struct PoolPages
{
	char	   *start;
	Size		page_size;
	Size		descriptors_size;
	Size		size;
} PoolPages;

/*
 * Return the size of the kernel's pages that hold the pool.
 *
 * Whether huge_pages = try got its way is something that PostgreSQL 15 does
 * not record, so ask the kernel.  Without /proc, assume ordinary pages.
 */
Size
csb_pool_page_size(void)
{
	uintptr_t	address = (uintptr_t) BufferBlocks;
	FILE	   *file = AllocateFile("/proc/self/smaps", "r");
	Size		result = sysconf(_SC_PAGESIZE);
	char		line[MAXPGPATH];
	bool		inside = false;

	if (file == NULL)
		return result;

	while (fgets(line, sizeof(line), file))
	{
		unsigned long from,
					to,
					kilobytes;

		if (sscanf(line, "%lx-%lx", &from, &to) == 2)
			inside = from <= address && address < to;
		else if (inside && sscanf(line, "KernelPageSize: %lu kB", &kilobytes) == 1)
			result = kilobytes * 1024;
	}
	FreeFile(file);

	return result;
}

/*
 * A policy cannot begin or end within a huge page.  Rounding outwards takes in
 * some neighboring structures, but cannot leave the mapping.
 */
static PoolPages
find_pool(void)
{
	PoolPages	pool;
	char	   *start;
	char	   *blocks;
	char	   *end;

	buffer_pool_extent(&start, &blocks, &end);
	pool.page_size = csb_pool_page_size();
	pool.start = (char *) TYPEALIGN_DOWN(pool.page_size, start);
	pool.descriptors_size = TYPEALIGN(pool.page_size, blocks - pool.start);
	pool.size = TYPEALIGN(pool.page_size, end - pool.start);

	return pool;
}

#ifdef CSB_USE_LIBNUMA

/*
 * Does a binding include the given node, which is one of the allowed ones?
 *
 * Under MPOL_F_RELATIVE_NODES the kernel reports positions, not nodes.  They
 * count through the allowed nodes, and wrap around after the last.
 */
static bool
binding_includes(int policy, const struct bitmask *bound,
				 const struct bitmask *allowed, unsigned int node)
{
	unsigned int position = 0;

	if (!(policy & MPOL_F_RELATIVE_NODES))
		return numa_bitmask_isbitset(bound, node);

	for (unsigned int earlier = 0; earlier < node; earlier++)
		position += numa_bitmask_isbitset(allowed, earlier);
	for (; position < bound->size; position += numa_bitmask_weight(allowed))
	{
		if (numa_bitmask_isbitset(bound, position))
			return true;
	}
	return false;
}

/*
 * Drop the nodes that lack memory, or that a cpuset or numactl --membind bars.
 * Returns false, with errno set, if the kernel does not tell.
 *
 * A binding with flags is reported as the user gave it, so it can name nodes
 * that are not allowed.  Hence a node must pass both tests.
 *
 * numa_get_membind() would do, but finds no nodes where /proc is hidden.
 */
static bool
keep_usable_nodes(struct bitmask *nodes)
{
	struct bitmask *bound = numa_allocate_nodemask();
	struct bitmask *allowed = numa_allocate_nodemask();
	int			policy;
	bool		known;

	known = get_mempolicy(&policy, bound->maskp, bound->size + 1, NULL, 0) == 0 &&
		get_mempolicy(NULL, allowed->maskp, allowed->size + 1, NULL, MPOL_F_MEMS_ALLOWED) == 0;

	for (unsigned int node = 0; known && node < nodes->size; node++)
	{
		if (!numa_bitmask_isbitset(allowed, node) ||
			(POLICY_MODE(policy) == MPOL_BIND && !binding_includes(policy, bound, allowed, node)))
			numa_bitmask_clearbit(nodes, node);
	}
	numa_free_nodemask(bound);
	numa_free_nodemask(allowed);

	return known;
}

/*
 * Deal the descriptors out to the nodes.  Returns 0 or an errno.
 *
 * The server has initialized them, so they have their memory already.  Asking
 * for interleaving with MPOL_MF_MOVE would not do: that leaves alone any page
 * that is on one of the nodes.  Stripes, rather than pages, bound the number
 * of calls, and of times that a transparent huge page is carried to and fro.
 */
static int
move_descriptors(const PoolPages *pool, const struct bitmask *nodes)
{
	struct bitmask *target = numa_allocate_nodemask();
	Size		stripes = STRIPES_PER_NODE * numa_bitmask_weight(nodes);
	Size		stripe = TYPEALIGN(pool->page_size, pool->descriptors_size / stripes);
	unsigned int node = 0;
	int			error = 0;

	for (Size done = 0; done < pool->descriptors_size; done += stripe)
	{
		while (!numa_bitmask_isbitset(nodes, node))
			node = (node + 1) % nodes->size;
		numa_bitmask_setbit(numa_bitmask_clearall(target), node++);

		if (mbind(pool->start + done, Min(stripe, pool->descriptors_size - done),
				  MPOL_PREFERRED, target->maskp, target->size + 1,
				  MPOL_MF_MOVE | MPOL_MF_STRICT) < 0)
			error = errno;
	}
	numa_free_nodemask(target);

	return error;
}

/*
 * Spread the pool over the nodes.  Returns NULL, or why that failed.
 *
 * The policy belongs to the address range, not to the process, so it holds
 * for whoever touches a block first, and private memory stays local.
 */
static const char *
interleave(const PoolPages *pool)
{
	struct bitmask *nodes = csb_topology.pool_nodes;
	int			move_error;

	if (csb_topology.numa_problem != NULL)
		return csb_topology.numa_problem;
	if (!keep_usable_nodes(nodes))
		return psprintf("get_mempolicy() failed: %m");
	if (numa_bitmask_weight(nodes) == 0)
		return "no node has both CPUs and memory that the server may use";

	/*
	 * Move first, so that the pool's one policy replaces those of the
	 * stripes.
	 */
	move_error = move_descriptors(pool, nodes);
	if (mbind(pool->start, pool->size, MPOL_INTERLEAVE, nodes->maskp, nodes->size + 1, 0) < 0)
		return psprintf("mbind() failed: %m");

	ereport(LOG,
			(errmsg_plural("clocksweep_batch interleaved the buffer pool over %u NUMA node",
						   "clocksweep_batch interleaved the buffer pool over %u NUMA nodes",
						   numa_bitmask_weight(nodes), numa_bitmask_weight(nodes))));
	if (move_error != 0)
		ereport(WARNING,
				(errmsg("clocksweep_batch could not move all buffer descriptors: %s",
						strerror(move_error))));
	return NULL;
}

#else

static const char *
interleave(const PoolPages *pool)
{
	return csb_topology.numa_problem;
}

#endif							/* CSB_USE_LIBNUMA */

/*
 * Allocate the pool's memory.  Where touching a page would raise SIGBUS, this
 * call returns an error.  But a pool that exceeds the machine's or cgroup's
 * memory brings the OOM killer, as filling it with pages would.
 */
static void
prefault(const PoolPages *pool)
{
	if (madvise(pool->start, pool->size, MADV_POPULATE_WRITE) == 0)
		ereport(LOG,
				(errmsg("clocksweep_batch prefaulted %zu MB for the buffer pool",
						pool->size / (1024 * 1024))));
	else
	{
		bool		unknown_advice = errno == EINVAL;

		ereport(WARNING,
				(errmsg("clocksweep_batch could not prefault the buffer pool: %m"),
				 errdetail("The remaining memory is allocated when it is first used."),
				 unknown_advice ? errhint("Prefaulting needs Linux 5.14 or later.") : 0));
	}
}

/*
 * Apply clocksweep_batch.numa_interleave and clocksweep_batch.prefault.
 */
void
csb_place_pool(void)
{
	PoolPages	pool;

	if (!csb_numa_interleave && !csb_prefault)
		return;
	pool = find_pool();

	/*
	 * This comes first, as a policy affects only memory that is allocated
	 * later.
	 */
	if (csb_numa_interleave)
	{
		const char *problem = interleave(&pool);

		if (problem != NULL)
			ereport(WARNING,
					(errmsg("clocksweep_batch could not interleave the buffer pool: %s",
							problem)));
	}

	if (csb_prefault)
		prefault(&pool);
}
