# What users built on an older version works on this library, before and after
# ALTER EXTENSION ... UPDATE.  These databases are made by today's scripts;
# t/release/old_releases.pl makes them with the files that were released.
use strict;
use warnings FATAL => 'all';

use Digest::SHA qw(sha256_hex);
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

# A database that has run a script never sees a later change to it.
my %frozen = (
	'1.0' => 'eda0884717679eff22cda4f6df508921615d943097916bea8bd4d7d38a5f0be6',
	'1.0--1.1' => '1caacde5933a5b1c288fe732621b8b0317da1681f320002de1ec6c168364d6c1',
	'1.1--1.2' => '5874b1e3710a83b19b8ef4abed971c4a1abda184f580158b00678fe5e7e5cf15',
	'1.2--1.3' => '8a617c54f34a434155367a797217adbabeaf4922bd71e65dcba39f4af5f022e8');

is(sha256_hex(slurp_file("clocksweep_batch--$_.sql")), $frozen{$_}, "the script $_ is unchanged")
  for sort keys %frozen;

my $node = start_node('main', conf => "clocksweep_batch.advisor = on\nclient_min_messages = warning");
$node->safe_psql(
	'postgres', q{
CREATE SCHEMA "Odd Name";
ALTER DATABASE postgres SET search_path = public, "Odd Name";
CREATE ROLE watcher;
GRANT USAGE ON SCHEMA "Odd Name" TO PUBLIC});
wait_for($node, 'SELECT count(*) = 8 FROM clocksweep_batch_forecast');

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

for my $old ('1.0', '1.1', '1.2', '1.3')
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

	$node->safe_psql('postgres', 'ALTER EXTENSION clocksweep_batch UPDATE');
	works('1.4');
	is($node->psql('postgres', $grant), 0, 'the same GRANT can be run again');
	is( $node->safe_psql(
			'postgres', q{
SET ROLE pg_monitor;
SELECT (SELECT sweep FROM "Odd Name".clocksweep_batch_clock),
       (SELECT count(*) FROM "Odd Name".clocksweep_batch_forecast),
       (SELECT count(*) FROM "Odd Name".clocksweep_batch_stalls),
       (SELECT reason_code FROM "Odd Name".clocksweep_batch_probation)}),
		'batched|8|1|off',
		"and pg_monitor can read the other views after an update from $old");
}

# Release 1.2 had a view and a function that today's scripts do not create.
is( $node->safe_psql(
		'postgres', q{
DROP EXTENSION clocksweep_batch CASCADE;
CREATE EXTENSION clocksweep_batch VERSION '1.2';
CREATE FUNCTION clocksweep_batch_advice() RETURNS int RETURN 2;
CREATE VIEW clocksweep_batch_advice AS SELECT clocksweep_batch_advice();
ALTER EXTENSION clocksweep_batch ADD FUNCTION clocksweep_batch_advice();
ALTER EXTENSION clocksweep_batch ADD VIEW clocksweep_batch_advice;
ALTER EXTENSION clocksweep_batch UPDATE;
SELECT to_regclass('clocksweep_batch_advice'), to_regproc('clocksweep_batch_advice')}),
	'|',
	'the update drops the advice if that is ours');

# A user's objects whose names are like ours are neither dropped nor in the way.
$node->safe_psql(
	'postgres', q{
SELECT string_agg(format('CREATE FUNCTION %s(text) RETURNS int RETURN 1', proname), ';') AS overloads
FROM pg_proc WHERE proname ~ '^clocksweep_batch_' \gset
DROP EXTENSION clocksweep_batch CASCADE;
:overloads;
CREATE FUNCTION clocksweep_batch_advice() RETURNS int RETURN 2;
CREATE VIEW clocksweep_batch_advice AS SELECT 3});
is($node->psql('postgres', 'CREATE EXTENSION clocksweep_batch'), 0, 'each of our functions may have a namesake');
is( $node->safe_psql(
		'postgres', q{
SET ROLE watcher;
SELECT clocksweep_batch_report('x'), clocksweep_batch_advice();
RESET ROLE;
TABLE clocksweep_batch_advice}),
	"1|2\n3",
	"and the user's objects stay, with their privileges");

done_testing();
