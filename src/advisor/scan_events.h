/*-------------------------------------------------------------------------
 *
 * scan_events.h
 *	  Adding the scans that backends have reported to a round.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SCAN_EVENTS_H
#define CSB_SCAN_EVENTS_H

#include "advisor/round.h"

typedef struct ScanReader ScanReader;

extern ScanReader *csb_create_scan_reader(void);
extern void csb_add_scans(ScanReader *reader, Round *round, uint64 queue_end);

#endif							/* CSB_SCAN_EVENTS_H */
