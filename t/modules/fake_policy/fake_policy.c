/*-------------------------------------------------------------------------
 *
 * fake_policy.c
 *	  Report a memory policy that a machine with one NUMA node cannot have.
 *
 * For tests only.  Named in LD_PRELOAD, this replaces libnuma's
 * get_mempolicy().  FAKE_POLICY holds three numbers: the mode with its flags,
 * the mask of the policy's nodes, and the mask of the cpuset's nodes.
 *
 *-------------------------------------------------------------------------
 */
#include <limits.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern __attribute__((visibility("default")))
long		get_mempolicy(int *mode, unsigned long *mask, unsigned long maxnode,
						  void *address, unsigned int flags);

long
get_mempolicy(int *mode, unsigned long *mask, unsigned long maxnode,
			  void *address, unsigned int flags)
{
	const char *fake = getenv("FAKE_POLICY");
	int			policy;
	unsigned long bound;
	unsigned long allowed;

	if (fake == NULL || sscanf(fake, "%d %lu %lu", &policy, &bound, &allowed) != 3)
		abort();

	if (mode != NULL)
		*mode = policy;
	if (mask != NULL)
	{
		memset(mask, 0, (maxnode - 1) / CHAR_BIT);
		mask[0] = (flags & MPOL_F_MEMS_ALLOWED) ? allowed : bound;
	}
	return 0;
}
