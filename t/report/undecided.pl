# The report recommends nothing that it has not measured, says why, and needs no
# reset.  Its periods, its errors and a standby are tested here too.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use PostgreSQL::Test::Utils;
use PsqlScript;
use ReportTest;
use SweepTest;
use Test::More;

sub undecided
{
	my ($report, $why, $next, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return subtest $name => sub {
		is("$report->{Pool} $report->{Patch}", 'No recommendation. No recommendation.', 'no verdict');
		unlike($report->{output}, qr/ALTER SYSTEM/, 'no change');
		like($report->{Caveat}, $why, 'why');
		like($report->{Next}, $next, 'when to try again');
	};
}

sub refused
{
	my ($report, $message, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return like("$report->{status} $report->{output}$report->{error}", qr/^[1-9]\d* \S+ ERROR: +$message/, $name);
}

my $node = start_reported_node(
	'stock',
	stock => 1,
	init => [ allows_streaming => 1 ],
	conf => 'clocksweep_batch.enabled = off');
my $uniform = 'random() * ' . 5 * $POOL;

refused(report($node, $_), (split /=/)[0] . ' must be a', "$_ is refused")
  for 'seconds=0', "seconds=1'; --", 'min_percent=', 'cached_ms=-1', 'shrink_hours=1 OR true';

for my $bad (
	"period => '-1 s'", "period => '0'", "until => now() + '1 min'", "until => '-infinity'",
	"min_percent => 'NaN'", "likely => 'Infinity'", 'stall_ms => NULL', 'min_pools => -1', 'shrink_hours => 193')
{
	my ($name) = $bad =~ /(\w+)/;

	like(($node->psql('postgres', "SELECT clocksweep_batch_$_($bad)"))[2], qr/ERROR: +"$name" must be/, "$_ refuses $bad")
	  for qw(verdicts report);
}

# Wait until an interval has begun, so that a load has one to itself.
sub next_interval
{
	my $count = 'SELECT count(*) FROM clocksweep_batch_history';

	wait_for($node, "SELECT ($count) > " . $node->safe_psql('postgres', $count));
	return;
}

run_load($node, reading(1.5 * $POOL, $uniform));
undecided(report($node, @DEAR), qr/learning/, qr/^Ask again in \d+ min/, 'while the advisor is learning');
like(short_report($node, 'min_saved_ms=99999')->{Pool}, qr/^Keep/, 'unless the waiting cannot matter');
like(verdict($node, 'pool', 'min_saved_ms=99999', "period='25 h'")->{reason}, qr/only 0% of the period.* too recently/,
	'but that says nothing of a whole day');

run_load($node, reading(10 * $POOL, $uniform));
next_interval();
run_load($node, reading(5 * $POOL, $uniform));
my $verdict = verdict($node, 'pool', @DEAR);
ok($verdict->{verdict} eq 'grow' && $verdict->{covered_percent} < 100,
	'once it has learnt, there is a verdict on the rest of the time, with no reset');

my $since = 'SELECT min(since) FROM clocksweep_batch_forecast';
my $before = $node->safe_psql('postgres', $since);
undecided(report($node, @DEAR, 'min_pools=500'), qr/too few reads|learning/, qr/^Ask again in \d+ min/, 'with too few reads');
is($node->safe_psql('postgres', $since), $before, 'the report resets nothing');

# This ends an interval at once.
my $earlier = $node->safe_psql('postgres', 'SELECT now() FROM clocksweep_batch_reset_advice(), next_round()');
run_load($node, $PAUSE . unwatched(10 * $POOL, $uniform) . $RESUME);
undecided(report($node, @DEAR), qr/faster than/, qr/^Ask again after/, 'a late worker');
is(verdict($node, 'pool', @DEAR, "period='1 h'", "until='$earlier'")->{verdict}, 'grow', 'the time before that can be asked about');

# A window has the intervals that overlap it.
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset_advice(), next_round()');
my $report = report_during($node, sub { run_load($node, reading(3 * $POOL, $uniform)); sleep 1 }, @DEAR, 'seconds=1');
like($report->{Pool}, qr/^Grow/, 'a window has a verdict');

# A pooler may hand the connection on after any transaction.
for my $timeout (qw(idle_session_timeout idle_in_transaction_session_timeout))
{
	my $offset = -s $node->logfile;
	my $run = psql_sampling(
		$node, qq{
SET $timeout = '2s';
SET statement_timeout = '900ms';
SET log_statement = 'all';
\\set ON_ERROR_STOP off
\\set AUTOCOMMIT @{[ $timeout =~ /transaction/ ? 'off' : 'on' ]}
\\i examples/report.sql
SELECT :'ON_ERROR_STOP' AS afterwards},
		sub { }, '--set=seconds=3');

	like("$run->{output}$run->{error}", qr/^Next: .*\nafterwards\|off\nSampling.*\n\z/m, "it outlasts $timeout");
	cmp_ok($run->{in_all}, '>=', 3, 'waits for its window');
	unlike(slurp_file($node->logfile, $offset), qr/set_config|statement: SET/, 'and sets nothing');
}

my (undef, $out, $err) = $node->psql('postgres', "\\setenv PATH /nowhere\n\\set seconds 30\n\\i examples/report.sql");
like("$out $err", qr/^ .*ERROR: +the window was cut short/s, 'a window that was not waited for is no result');

my $standby = start_standby($node);
learn($standby, $uniform, 15 * $POOL, 5 * $POOL);
$report = report($standby, @DEAR);
like("$report->{Server} $report->{Pool}", qr/ standby;.* Grow/, 'a standby gets its verdict');
$standby->stop;

sparse_table($node, 5 * $POOL, 'large');
learn($node, $uniform, 15 * $POOL, 5 * $POOL);
run_load($node, "COPY large TO '/dev/null';");
like(report($node, @DEAR)->{Pool}, qr/^Grow it to .*: at least [23]\d% fewer/, "COPY's reads are supposed to stay");

# The table stays in the pool, though it is scanned through a ring.
run_load($node, "CREATE TABLE scanned (LIKE log) WITH (fillfactor = 10); SELECT add_pages('scanned', 1100); VACUUM scanned;");
$node->restart;
worker_pid($node);
run_load($node, reading(1100, 'i', 'scanned') . reading(20, 'i'));
report($node);    # read its catalogs beforehand
for my $case (
	[ 'count(*) FROM scanned', qr/^Shrink it to 12 MB/, 'to a pool that still holds a scanned table' ],
	[ 'count(*) FROM (TABLE scanned LIMIT 1000) AS s', qr/^Keep it\. .* through a ring/, 'but not if the scans are cut short' ])
{
	my ($scan, $verdict, $name) = @$case;

	run_load($node,
		"SELECT clocksweep_batch_reset_advice(), next_round();\n"
		  . reading(5000, 'random() * 20')
		  . "SELECT $scan; SELECT next_round();\n" x 5);
	like(short_report($node, 'min_saved_ms=99999', 'shrink_hours=0', 'shrink_reads=100')->{Pool}, $verdict, "it shrinks $name");
}

set_and_reload($node, 'clocksweep_batch.advisor', 'off');
$report = report($node);
undecided($report, qr/advisor is off/, qr/^Start the advisor\.  Turn .* reload/, 'without the advisor');
is($report->{Stalls}, 'not measured', 'stalls that nothing counts are not ruled out');

restart_with($node, "shared_preload_libraries = ''");
undecided(report_during($node, sub { }, 'seconds=1'), qr/advisor is off/,
	qr/^Start the advisor\.  Add .*shared_preload_libraries/, 'without the preload');
like(join(' ', @{ verdict($node, 'stalls') }{qw(verdict reason)}), qr/^unknown .*shared_preload_libraries/,
	'a verdict says what to do, too');

$node->safe_psql('postgres', q{REVOKE USAGE ON SCHEMA "Odd 'Name" FROM pg_monitor});
refused(report($node), q{.* GRANT USAGE ON SCHEMA "Odd 'Name" TO pg_monitor}, 'a schema that it may not use is named');
$node->safe_psql('postgres', 'REVOKE pg_monitor FROM watcher');
refused(report($node), 'the report needs a member of pg_monitor', 'a role without the right is told');
$node->safe_psql('postgres', 'DROP EXTENSION clocksweep_batch');
refused(report($node), '.* run CREATE EXTENSION', 'and so is a database without the extension');
$node->safe_psql('postgres', "CREATE EXTENSION clocksweep_batch VERSION '1.2'");
refused(report($node), '.* ALTER EXTENSION', 'or with an old one');

done_testing();
