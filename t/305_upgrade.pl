# What users built on a released version works on this library, before and after
# ALTER EXTENSION ... UPDATE.
use strict;
use warnings FATAL => 'all';

use Digest::SHA qw(sha256_hex);
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my %released = (
	'1.0' => 'eda0884717679eff22cda4f6df508921615d943097916bea8bd4d7d38a5f0be6',
	'1.0--1.1' => 'b3d2568c8a4507dc14f811065563d2a9b631589f05d7d39c328773ac9803696c');

is(sha256_hex(slurp_file("clocksweep_batch--$_.sql")), $released{$_}, "the script $_ is as released")
  for sort keys %released;

my $node = start_node('main', conf => "clocksweep_batch.advisor = on\nclient_min_messages = warning");
$node->safe_psql(
	'postgres', q{
CREATE SCHEMA "Odd Name";
ALTER DATABASE postgres SET search_path = public, "Odd Name";
CREATE ROLE watcher;
GRANT USAGE ON SCHEMA "Odd Name" TO PUBLIC});
wait_for($node, 'SELECT count(*) = 5 FROM clocksweep_batch_advice');

# A name without parentheses would be ambiguous if a function were overloaded.
my $grant = q{
GRANT EXECUTE ON FUNCTION clocksweep_batch_status, clocksweep_batch_backends,
	clocksweep_batch_reset TO watcher;};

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

for my $old ('1.0', '1.1')
{
	$node->safe_psql(
		'postgres', qq{
DROP EXTENSION clocksweep_batch CASCADE;
CREATE EXTENSION clocksweep_batch VERSION '$old' SCHEMA "Odd Name";
CREATE VIEW my_status AS SELECT * FROM clocksweep_batch_status;
CREATE VIEW my_backends AS SELECT *, clocksweep_batch_size() FROM clocksweep_batch_backends();
GRANT SELECT ON my_status, my_backends, clocksweep_batch_backends TO watcher;
$grant
REVOKE SELECT ON clocksweep_batch_status FROM pg_monitor});
	works($old);

	my $advice = 'SELECT sweep, count(*) FROM clocksweep_batch_clock, clocksweep_batch_advice GROUP BY 1';
	if ($old eq '1.1')
	{
		$node->safe_psql('postgres', "CREATE VIEW my_advice AS $advice");
		$advice = 'TABLE my_advice';
		is($node->safe_psql('postgres', $advice), 'batched|5', 'so does one on the advice');
	}

	$node->safe_psql('postgres', 'ALTER EXTENSION clocksweep_batch UPDATE');
	works('1.2');
	is($node->psql('postgres', $grant), 0, 'the same GRANT can be run again');
	is($node->safe_psql('postgres', $advice), 'batched|5', 'the advice has its five rows');
	is( $node->safe_psql(
			'postgres', q{
SET ROLE pg_monitor;
SELECT (SELECT count(*) FROM "Odd Name".clocksweep_batch_forecast),
       (SELECT count(*) FROM "Odd Name".clocksweep_batch_stalls),
       (SELECT reason_code FROM "Odd Name".clocksweep_batch_probation)}),
		'8|1|off',
		"and the new views are beside those of $old");
}

done_testing();
