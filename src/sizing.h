/*-------------------------------------------------------------------------
 *
 * sizing.h
 *	  The limit on the size of a batch.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SIZING_H
#define CSB_SIZING_H

#include "lib/stringinfo.h"

extern int	csb_automatic_limit(int cpus, int numa_nodes, int buffers,
								int max_backends);
extern int	csb_limit(int batch_size, StringInfo reason);

#endif							/* CSB_SIZING_H */
