/*-------------------------------------------------------------------------
 *
 * relations.h
 *	  The forecast's breakdown, with names.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_VIEWS_RELATIONS_H
#define CSB_VIEWS_RELATIONS_H

#include "advisor/breakdown.h"

extern Breakdown *csb_named_breakdown(bool by_table);

#endif							/* CSB_VIEWS_RELATIONS_H */
