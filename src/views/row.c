/*-------------------------------------------------------------------------
 *
 * row.c
 *	  Forming the results of the SQL functions.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/numeric.h"
#include "utils/tuplestore.h"
#include "views/row.h"

void
put_if(Row *row, bool known, Datum value)
{
	Assert(row->filled < lengthof(row->values));
	row->values[row->filled] = value;
	row->nulls[row->filled++] = !known;
}

void
put(Row *row, Datum value)
{
	put_if(row, true, value);
}

void
put_text(Row *row, const char *value)
{
	put_if(row, value != NULL, value ? CStringGetTextDatum(value) : (Datum) 0);
}

void
put_percent_if(Row *row, bool known, double share)
{
	put_if(row, known, NumericGetDatum(int64_div_fast_to_numeric((int64) rint(1000 * share), 1)));
}

static void
check_columns(TupleDesc tupdesc, int expected)
{
	if (tupdesc == NULL || tupdesc->natts != expected)
		elog(ERROR, "incorrect number of output arguments");
}

/* Form the result of a function that returns one row. */
Datum
single_row(FunctionCallInfo fcinfo, Row *row, int columns)
{
	TupleDesc	tupdesc;

	get_call_result_type(fcinfo, NULL, &tupdesc);
	check_columns(tupdesc, columns);

	/* The columns that the caller left out are not known. */
	while (row->filled < columns)
		put_text(row, NULL);

	return HeapTupleGetDatum(heap_form_tuple(tupdesc, row->values, row->nulls));
}

/* Prepare to return a set of rows. */
void
begin_rows(FunctionCallInfo fcinfo, int columns)
{
	InitMaterializedSRF(fcinfo, 0);
	check_columns(((ReturnSetInfo *) fcinfo->resultinfo)->setDesc, columns);
}

/* The same for a set of plain values, each of which is added as a row. */
void
begin_values(FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	check_columns(((ReturnSetInfo *) fcinfo->resultinfo)->setDesc, 1);
}

void
add_row(FunctionCallInfo fcinfo, Row *row)
{
	ReturnSetInfo *rsinfo = (ReturnSetInfo *) fcinfo->resultinfo;

	Assert(row->filled == rsinfo->setDesc->natts);
	tuplestore_putvalues(rsinfo->setResult, rsinfo->setDesc, row->values, row->nulls);
}
