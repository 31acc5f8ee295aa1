/*-------------------------------------------------------------------------
 *
 * dirty.h
 *	  Keeping the writes of probation's victims away from queries.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_DIRTY_H
#define CSB_DIRTY_H

#include "buffer.h"

/* The passes for which a victim waits for WAL to be flushed */
#define PASSES_FOR_FLUSH 2

extern bool csb_should_wait_for_flush(BufferDesc *buf, BufferState state,
									  uint64 ticks);
extern void csb_wake_writer(int buf_id, uint32 pass);

#endif							/* CSB_DIRTY_H */
