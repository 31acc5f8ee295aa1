/*-------------------------------------------------------------------------
 *
 * run_relations.c
 *	  Run a copy of the advisor's table of relations.
 *
 * For tests only.
 *
 *-------------------------------------------------------------------------
 */
#include "advisor/relations.c"

#include "utils/array.h"
#include "views/row.c"

/* Each number is the file of a miss.  Returns the files that the table has kept. */
PG_FUNCTION_INFO_V1(count_relations);
Datum
count_relations(PG_FUNCTION_ARGS)
{
	ArrayType  *files = PG_GETARG_ARRAYTYPE_P(0);
	RelationTable *table = palloc0(sizeof(RelationTable));
	PageEvent	event = {.kind = PAGE_MISSED};
	Round		round = {.events = {&event, 1, 1}};

	for (int i = 0; i < ArrayGetNItems(ARR_NDIM(files), ARR_DIMS(files)); i++)
	{
		event.relation.filenode = ((int32 *) ARR_DATA_PTR(files))[i];
		csb_count_relations(table, &round);
	}

	begin_rows(fcinfo, 2);
	for (int place = 0; place < NUM_RELATIONS; place++)
	{
		Row			row = {0};

		put(&row, Int32GetDatum(table->files[place].filenode));
		put(&row, Int64GetDatum(table->counts[place].real_misses));
		add_row(fcinfo, &row);
	}
	return (Datum) 0;
}
