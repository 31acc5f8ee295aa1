/*-------------------------------------------------------------------------
 *
 * scans.h
 *	  Finding out from the executor which tables a query has scanned.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_SCANS_H
#define CSB_SCANS_H

#include "nodes/execnodes.h"

extern void csb_watch_scans(PlanState *plan);
extern void csb_report_scans(EState *estate, ScanDirection direction);

#endif							/* CSB_SCANS_H */
