/*-------------------------------------------------------------------------
 *
 * relations.c
 *	  The SQL function about relations, and the look-up of their names.
 *
 * We read only the catalogs, and open none of the relations, so we wait for
 * none of their locks.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/dbcommands.h"
#include "compat.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "views/relations.h"
#include "views/row.h"

#if PG_VERSION_NUM >= 160000
#include "utils/relfilenumbermap.h"
#else
#include "utils/relfilenodemap.h"
#endif

#define RELATIONS_COLS	10

PG_FUNCTION_INFO_V1(clocksweep_batch_relations);

/*
 * Return the name of a database, or NULL.  It is in the encoding of the one from
 * which it was created, and if we cannot read that, we keep only its ASCII.
 */
static char *
database_name(Oid database)
{
	char	   *name = get_database_name(database);

	if (name != NULL && !pg_verifymbstr(name, strlen(name), true))
	{
		for (char *c = name; *c; c++)
			*c = IS_HIGHBIT_SET(*c) ? '?' : *c;
	}
	return name;
}

/*
 * Return the forecast's breakdown, with all the names that this session can see.
 */
Breakdown *
csb_named_breakdown(void)
{
	Breakdown  *breakdown = csb_break_down_forecast();

	for (int i = 0; i < breakdown->listed; i++)
	{
		Share	   *share = &breakdown->shares[i];
		Oid			database = share->file.database;

		share->elsewhere = OidIsValid(database) && database != MyDatabaseId;
		share->database = database_name(database);
		if (!share->elsewhere)
			share->relid = RelidByRelfilenumber(share->file.tablespace, share->file.filenode);
		if (OidIsValid(share->relid))
		{
			share->schema = get_namespace_name(get_rel_namespace(share->relid));
			share->name = get_rel_name(share->relid);
		}
	}
	return breakdown;
}

/*
 * A row for each pool, for each listed relation and for all others.
 */
Datum
clocksweep_batch_relations(PG_FUNCTION_ARGS)
{
	Breakdown  *breakdown = csb_named_breakdown();
	Datum		size_factors[NUM_FACTORS];

	begin_rows(fcinfo, RELATIONS_COLS);
	if (!csb_check_results(breakdown->state, "forecast"))
		return (Datum) 0;

	for (int factor = 0; factor < NUM_FACTORS; factor++)
		size_factors[factor] = DirectFunctionCall1(float8_numeric, Float8GetDatum(csb_size_factors[factor]));

	for (int i = 0; i <= breakdown->listed; i++)
	{
		const Share *share = &breakdown->shares[i];
		NameData	database;

		namestrcpy(&database, share->database ? share->database : "");
		for (int factor = 0; factor < NUM_FACTORS; factor++)
		{
			const CaveatWords *caveat = csb_first_caveat(share->doubts[factor]);
			Row			row = {0};

			put_if(&row, share->database != NULL, NameGetDatum(&database));
			put_if(&row, i < breakdown->listed, ObjectIdGetDatum(share->file.filenode));
			put_if(&row, OidIsValid(share->relid), ObjectIdGetDatum(share->relid));
			put(&row, size_factors[factor]);
			put(&row, Int64GetDatum(share->buffers));
			put(&row, Int64GetDatum(share->pages_in));
			for (int policy = 0; policy < NUM_POLICIES; policy++)
				put_if(&row, breakdown->has_estimate, Int64GetDatum(share->saved[policy][factor]));
			put(&row, BoolGetDatum(share->scanned));
			put_text(&row, caveat ? caveat->code : NULL);
			add_row(fcinfo, &row);
		}
	}

	return (Datum) 0;
}
