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

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/partition.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_tablespace.h"
#include "commands/dbcommands.h"
#include "compat.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/relmapper.h"
#include "views/relations.h"
#include "views/row.h"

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
 * Return the relation that has a local file, or InvalidOid.
 *
 * A temporary table can have the same relfilenode as a permanent one.  In older
 * minor releases, RelidByRelfilenumber() then throws an error.
 */
static Oid
relation_of_file(RelationFile file)
{
	Oid			tablespace = file.tablespace == MyDatabaseTableSpace ? InvalidOid : file.tablespace;
	Oid			relid = RelationMapFilenumberToOid(file.filenode, tablespace == GLOBALTABLESPACE_OID);
	Relation	pg_class = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_class_reltablespace, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(tablespace));
	ScanKeyInit(&keys[1], Anum_pg_class_relfilenode, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(file.filenode));
	scan = systable_beginscan(pg_class, ClassTblspcRelfilenodeIndexId, true,
							  NULL, lengthof(keys), keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_class row = (Form_pg_class) GETSTRUCT(tuple);

		if (row->relpersistence != RELPERSISTENCE_TEMP)
			relid = row->oid;
	}
	systable_endscan(scan);
	table_close(pg_class, AccessShareLock);
	return relid;
}

/*
 * Return what a user would call a local file's table or index.  TOAST counts as
 * its table, and a partition as the root of its tree.
 */
static Oid
table_of_file(RelationFile file)
{
	Oid			relid = relation_of_file(file);
	List	   *ancestors;

	if (get_rel_namespace(relid) == PG_TOAST_NAMESPACE)
	{
		Oid			toast = get_rel_relkind(relid) == RELKIND_INDEX ?
			IndexGetRelation(relid, true) : relid;
		int32		column;

		/* Despite its name, this finds the owner of any kind of relation. */
		(void) sequenceIsOwned(toast, DEPENDENCY_INTERNAL, &relid, &column);
	}

	ancestors = get_rel_relispartition(relid) ? get_partition_ancestors(relid) : NIL;
	return ancestors != NIL ? llast_oid(ancestors) : relid;
}

static void
name_share(Share *share, TableFinder find)
{
	share->elsewhere = !is_local_file(share->file);
	share->database = database_name(share->file.database);
	if (!share->elsewhere)
		share->relid = find(share->file);
	if (OidIsValid(share->relid))
	{
		share->schema = get_namespace_name(get_rel_namespace(share->relid));
		share->name = get_rel_name(share->relid);
	}
}

/*
 * Return the forecast's breakdown by table or by file, with all the names that
 * this session can see.
 */
Breakdown *
csb_named_breakdown(bool by_table)
{
	Breakdown  *breakdown = csb_break_down_forecast(by_table ? table_of_file : NULL);

	for (int i = 0; i < breakdown->listed; i++)
		name_share(&breakdown->shares[i], by_table ? table_of_file : relation_of_file);
	if (breakdown->prewarm_percent > 0)
		name_share(&breakdown->to_prewarm, relation_of_file);
	return breakdown;
}

/*
 * A row for each pool, for each listed relation and for all others.
 */
Datum
clocksweep_batch_relations(PG_FUNCTION_ARGS)
{
	Breakdown  *breakdown = csb_named_breakdown(false);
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
			const CaveatWords *caveat = csb_first_caveat(share->caveats[factor]);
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
