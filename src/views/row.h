/*-------------------------------------------------------------------------
 *
 * row.h
 *	  Forming the results of the SQL functions.
 *
 * The functions in this folder only copy and format.  Their privileges are
 * granted in the extension's scripts, not checked here.
 *
 *-------------------------------------------------------------------------
 */
#ifndef CSB_ROW_H
#define CSB_ROW_H

#include "fmgr.h"

#define MAX_COLUMNS		20

/* An output row, filled from left to right */
typedef struct Row
{
	int			filled;
	Datum		values[MAX_COLUMNS];
	bool		nulls[MAX_COLUMNS];
} Row;

extern void put_if(Row *row, bool known, Datum value);
extern void put(Row *row, Datum value);
extern void put_text(Row *row, const char *value);
extern void put_percent_if(Row *row, bool known, double share);
extern Datum single_row(FunctionCallInfo fcinfo, Row *row, int columns);
extern void begin_rows(FunctionCallInfo fcinfo, int columns);
extern void begin_values(FunctionCallInfo fcinfo);
extern void add_row(FunctionCallInfo fcinfo, Row *row);

#endif							/* CSB_ROW_H */
