/*-------------------------------------------------------------------------
 *
 * sweep.h
 *	  The batched clock sweep.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SWEEP_H
#define CSB_SWEEP_H

#include "storage/buf_internals.h"

extern BufferDesc *csb_find_victim(void);
extern void csb_abandon_batch(void);
extern void csb_update_limit(int batch_size);

#endif							/* CSB_SWEEP_H */
