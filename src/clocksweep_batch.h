/*-------------------------------------------------------------------------
 *
 * clocksweep_batch.h
 *	  The settings.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CLOCKSWEEP_BATCH_H
#define CLOCKSWEEP_BATCH_H

extern bool csb_enabled;
extern int	csb_batch_size;
extern bool csb_abandon_at_xact_end;
extern bool csb_adaptive;
extern bool csb_numa_interleave;
extern bool csb_prefault;

#endif							/* CLOCKSWEEP_BATCH_H */
