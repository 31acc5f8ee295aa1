/*-------------------------------------------------------------------------
 *
 * placement.h
 *	  Where and when the buffer pool gets its physical memory.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_PLACEMENT_H
#define CSB_PLACEMENT_H

extern Size csb_pool_page_size(void);
extern void csb_place_pool(void);

#endif							/* CSB_PLACEMENT_H */
