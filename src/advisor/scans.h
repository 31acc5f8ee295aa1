/*-------------------------------------------------------------------------
 *
 * scans.h
 *	  Noticing scans that a smaller pool would make through a ring.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SCANS_H
#define CSB_SCANS_H

#include "advisor/totals.h"

typedef struct ScanFinder ScanFinder;

extern ScanFinder *csb_create_scan_finder(void);
extern void csb_find_scans(ScanFinder *finder, const EventList *events, Totals *totals);

#endif							/* CSB_SCANS_H */
