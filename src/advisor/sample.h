/*-------------------------------------------------------------------------
 *
 * sample.h
 *	  The buffers that hold sampled pages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SAMPLE_H
#define CSB_SAMPLE_H

#include "advisor/watcher.h"

typedef struct Sample Sample;

extern Sample *csb_create_sample(int size);
extern int	csb_check_sample(Sample *sample, const Ageing *ageing, EventList *events);
extern void csb_add_to_sample(Sample *sample, const ArrivalList *arrivals, EventList *events);
extern void csb_count_in_sample(const Sample *sample, uint32 fork,
								uint32 blocks, int *resident, int *cold);
extern void csb_return_counts(Sample *sample);

#endif							/* CSB_SAMPLE_H */
