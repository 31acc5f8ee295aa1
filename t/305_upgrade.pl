# What users built on version 1.0 works on this library, before and after
# ALTER EXTENSION ... UPDATE.
use strict;
use warnings FATAL => 'all';

use Digest::SHA qw(sha256_hex);
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

is( sha256_hex(slurp_file('clocksweep_batch--1.0.sql')),
	'eda0884717679eff22cda4f6df508921615d943097916bea8bd4d7d38a5f0be6',
	'the released script is unchanged');

my $node = start_node('main');
$node->safe_psql(
	'postgres', q{
DROP EXTENSION clocksweep_batch;
CREATE SCHEMA "Odd Name";
CREATE EXTENSION clocksweep_batch VERSION '1.0' SCHEMA "Odd Name";
ALTER DATABASE postgres SET search_path = public, "Odd Name";
SET search_path = public, "Odd Name";
CREATE ROLE watcher;
GRANT USAGE ON SCHEMA "Odd Name" TO PUBLIC;
CREATE VIEW my_status AS SELECT * FROM clocksweep_batch_status;
CREATE VIEW my_backends AS SELECT *, clocksweep_batch_size() FROM clocksweep_batch_backends();
GRANT SELECT ON my_status, my_backends, clocksweep_batch_backends TO watcher;
GRANT EXECUTE ON FUNCTION clocksweep_batch_status, clocksweep_batch_backends,
	clocksweep_batch_reset TO watcher;
REVOKE SELECT ON clocksweep_batch_status FROM pg_monitor});

sub works
{
	my ($version) = @_;

	return is(
		$node->safe_psql(
			'postgres', q{
SELECT extversion FROM pg_extension WHERE extname = 'clocksweep_batch';
SET ROLE watcher;
SELECT clocksweep_batch_reset(), probe_sweep(5000) \gset
SELECT active, batch_size_limit, allocations >= 5000 FROM my_status;
SELECT m.batch_size, clocksweep_batch_size, clocksweep_batch_size_for(32, 1, 99999, 9)
FROM my_backends m JOIN clocksweep_batch_backends USING (pid) WHERE pid = pg_backend_pid();
SELECT has_table_privilege('pg_monitor', 'clocksweep_batch_status', 'SELECT')}),
		"$version\nt|64|t\n64|64|32\nf",
		"a user's views and grants work with version $version");
}

works('1.0');
$node->safe_psql('postgres', 'ALTER EXTENSION clocksweep_batch UPDATE');
works('1.1');
is( $node->safe_psql(
		'postgres', q{
SET ROLE pg_monitor;
SELECT sweep, (SELECT count(*) FROM "Odd Name".clocksweep_batch_advice)
FROM "Odd Name".clocksweep_batch_clock}),
	'batched|0',
	'and the new views are beside the old');

done_testing();
