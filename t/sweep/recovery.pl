# The startup process sweeps: in crash recovery, on a standby, and up to its
# promotion.  It has no transactions, so it keeps its batch until it exits.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use SweepAudit;
use SweepTest;
use Test::More;

my $primary = start_audited_node(
	'primary',
	streaming => 1,
	conf => 'max_prepared_transactions = 1');
$primary->backup('empty');

# Three pools' worth of pages, a third of them in a prepared transaction
my $rows = 'SELECT i, repeat(\'x\', 500) FROM generate_series(1, 1000) i';
$primary->safe_psql(
	'postgres', qq{
SELECT pg_create_physical_replication_slot('standby', true);
CREATE TABLE big (id int, filler text) WITH (fillfactor = 10);
INSERT INTO big $rows;
INSERT INTO big $rows;
BEGIN;
INSERT INTO big $rows;
PREPARE TRANSACTION 'p'});
my $contents = 'SELECT count(*), sum(id) FROM big';

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'empty', has_streaming => 1);
$standby->start;
$primary->wait_for_catchup($standby);

is($standby->safe_psql('postgres', $contents),
	'2000|1001000', 'the standby has the committed rows');
my $startup = $standby->safe_psql('postgres',
	"SELECT pid FROM clocksweep_batch_backends WHERE backend_type = 'startup'");
is(backend($standby, $startup, 'allocations >= 3000, ticks > 4 * claims'),
	't|t', 'its startup process sweeps in batches');
ticks_add_up($standby, 'on the standby');

$standby->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
is(backend($standby, $startup, 'allocations < 100'),
	't', 'a reset works on the standby');

# Replay until it has ticks to give up when it exits.
$primary->safe_psql('postgres', 'CREATE TABLE more (LIKE big) WITH (fillfactor = 10)');
my $inserts = 0;
until (backend($standby, $startup, 'held_buffers > 8') eq 't')
{
	# Each takes a buffer, so a new batch is due long before this.
	die "the startup process held no batch after $inserts inserts" if $inserts == 200;
	$inserts++;
	$primary->safe_psql('postgres', "INSERT INTO more $rows LIMIT 1");
	$primary->wait_for_catchup($standby);
}
my $held_by_the_dead =
  'held_buffers - (SELECT coalesce(sum(held_buffers), 0) FROM clocksweep_batch_backends)';

$primary->stop('immediate');
$standby->promote;
$standby->safe_psql('postgres', "COMMIT PREPARED 'p'");
is($standby->safe_psql('postgres', $contents),
	'3000|1501500', 'the promoted standby has all rows');
is(backend($standby, $startup, 'pid'), '', 'and no startup process');
is(status($standby, $held_by_the_dead), 0, 'which has left its ticks to others');
stop_and_audit($standby, 'after promotion');

$primary->start;
is( status(
		$primary, qq{
allocations - (SELECT sum(allocations) FROM clocksweep_batch_backends) >= 3000,
ticks > 4 * claims, $held_by_the_dead}),
	't|t|0',
	'crash recovery sweeps in batches');
$primary->safe_psql('postgres', "COMMIT PREPARED 'p'");
is($primary->safe_psql('postgres', $contents),
	'3000|1501500', 'and recovers all rows');
stop_and_audit($primary, 'after crash recovery');

done_testing();
