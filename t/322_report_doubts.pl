# examples/report.sql recommends nothing that it has not measured, and says why.
# Its window, its errors, a standby and stalls are tested here too.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use KnownLoad;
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
	tables => { scanned => 0.7 * $POOL },
	conf => 'clocksweep_batch.enabled = off');
my $uniform = 'random() * ' . 5 * $POOL;

refused(report($node, $_), (split /=/)[0] . ' must be a', "$_ is refused")
  for 'seconds=0', "seconds=1'; --", 'min_percent=', 'cached_ms=-1', 'shrink_hours=1 OR true';

run_load($node, reading(1.5 * $POOL, $uniform));
undecided(report($node, @DEAR), qr/learn/,
	qr/^After \d+ min, .* have a superuser run SELECT "Odd 'Name"\.clocksweep_batch_reset_advice\(\)/,
	'while the advisor is learning');

run_load($node, reading(15 * $POOL, $uniform));
$node->safe_psql('postgres', 'GRANT EXECUTE ON FUNCTION clocksweep_batch_reset_advice TO watcher');
undecided(report($node, @DEAR), qr/learn/, qr/^Now, run SELECT/, 'when it has learnt, but the count includes that time');
undecided(report_during($node, sub { }, @DEAR, 'seconds=1'), qr/learn/, qr/^Now, run SELECT/,
	'however short the window');

learn($node, $uniform, 1, 5 * $POOL);
my $since = 'SELECT min(since) FROM clocksweep_batch_forecast';
my $before = $node->safe_psql('postgres', $since);
like(report($node, @DEAR)->{Pool}, qr/^Grow/, 'after a reset, there is a verdict');
is($node->safe_psql('postgres', $since), $before, 'the report resets nothing');
undecided(report($node, @DEAR, 'min_pools=5'), qr/too few reads: \d+, where 10000/, qr/^Try again in \d+ min/,
	'with too few reads');
undecided(report($node, 'min_pools=999999999', 'min_saved_ms=999999', 'cached_ms=.5'),
	qr/too few reads/, qr/^Even saving all .* 24 hours/, 'which are not worth waiting for');

# The window's reads are its own, and its rate is over the time that passed.
$node->safe_psql('postgres', "ALTER ROLE watcher SET idle_session_timeout = '2s'");
my $misses;
my $report = report_during($node, sub { $misses = run_load($node, reading(2 * $POOL, $uniform)); sleep 2 },
	@DEAR, 'seconds=1');
my ($rate) = $report->{Reads} =~ /^(\d+)/;
ok( $misses / $report->{in_all} - 1 <= $rate && $rate <= ($misses + 300) / $report->{slept},
	"a window with $misses reads has $rate a second, and outlasts idle_session_timeout");
like($report->{Pool}, qr/^Grow/, 'and has a verdict');
$node->safe_psql('postgres', 'ALTER ROLE watcher RESET idle_session_timeout');

is( psql_sampling(
		$node, q{
SET idle_in_transaction_session_timeout = '2s';
\set ON_ERROR_STOP off
\set AUTOCOMMIT off
\i examples/report.sql
SELECT current_setting('idle_in_transaction_session_timeout') || ' ' || :'ON_ERROR_STOP' AS afterwards},
		sub { sleep 3 }, '--set=seconds=1')->{afterwards},
	'2s off',
	"it also outlasts the timeout of a transaction, and leaves the caller's settings as they were");

my (undef, $out, $err) = $node->psql('postgres', "\\setenv PATH /nowhere\n\\set seconds 30\n\\i examples/report.sql");
like("$out $err", qr/^ .*ERROR: +the window was cut short/s, 'a window that was not waited for is no result');

undecided(report_during($node, sub { }, @DEAR, 'seconds=1'), qr/too few reads/, qr/^Try again (?:under load|with -v seconds=\d+)/,
	'an idle window after a busy time');
undecided(report_during($node, sub { learn($node, $uniform, 1, 10 * $POOL) }, @DEAR, 'seconds=1'),
	qr/reset during the window/, qr/^Try again under load/, 'a reset in the window');

run_load($node, 'SELECT clocksweep_batch_reset_advice(), next_round();');
like(report_during($node, sub { run_load($node, reading(10 * $POOL, $uniform)) }, @DEAR, 'seconds=1')->{Pool},
	qr/^Grow/, 'a window can begin right after a reset');

run_load($node, $PAUSE . unwatched(10 * $POOL, $uniform) . $RESUME);
undecided(report($node, @DEAR), qr/faster than/, qr/^Once the cause is gone, run SELECT/, 'a late worker');

my $standby = start_standby($node);
learn($standby, $uniform, 15 * $POOL, 5 * $POOL);
$report = report($standby, @DEAR);
like("$report->{Server} $report->{Pool}", qr/ standby;.* Grow/, 'a standby gets its verdict');
$standby->stop;

# The statistics of 15 do not tell a ring's reads from others.
my @ring_reads =
  server_major() >= 16
  ? (qr/^Many reads are by large scans/, qr/^When the scans are over, run SELECT .* only a restart/)
  : (qr/^The advisor did not see many of the reads/, qr/^Try again in 2 min\. .* run SELECT/);
sparse_table($node, 5 * $POOL, 'large');
learn($node, $uniform, 15 * $POOL, 5 * $POOL);
run_load($node, 'SELECT count(*) FROM large;');
undecided(report($node, @DEAR), @ring_reads, 'when a large scan makes half of the reads');

# The table stays in the pool, though it is scanned through a ring.
$node->restart;
worker_pid($node);
run_load($node, reading(0.7 * $POOL, 'i', 'scanned') . reading(100, 'i'));
report($node);    # read its catalogs beforehand
run_load($node,
	"SELECT clocksweep_batch_reset_advice(), next_round();\n"
	  . reading(5000, 'random() * 100')
	  . "SELECT count(*), next_round() FROM scanned;\n" x 5);
$report = report($node, @DEAR, 'shrink_hours=0', 'shrink_reads=999999');
like($report->{Pool}, qr/^Keep it\. .* through a ring/, 'a pool that holds a scanned table is not shrunk');

set_and_reload($node, 'clocksweep_batch.advisor', 'off');
wait_for($node, 'SELECT stalls IS NULL FROM clocksweep_batch_stalls');
$report = report($node);
undecided($report, qr/not running/, qr/^Start the advisor/, 'without the advisor');
is($report->{Stalls}, 'not measured', 'stalls that nothing counts are not ruled out');

restart_with($node, "shared_preload_libraries = ''");
undecided(report_during($node, sub { }, 'seconds=1'), qr/not running/, qr/^Start the advisor/, 'without the preload');

# A pool that is large enough to stall
restart_with($node, "shared_preload_libraries = 'clocksweep_batch'\nshared_buffers = 26000");
$node->safe_psql('postgres', 'ALTER SYSTEM RESET ALL');
$node->restart;
worker_pid($node);
run_load($node, reading(109_000, 'i'));
watched_stall($node);
learn($node, 'random() * 110000', 1, 60_000);
$report = report($node, 'stall_ms=0');
like($report->{Stalls}, qr/^[1-9]\d* since .* took about [\d.]+ ms/, 'a stall is reported');
like("$report->{Patch} $report->{Next}", qr/^Worth trying: its bound .* Try the patch on a standby/,
	'and is a reason for the patch');
like(report($node, 'stall_ms=999999')->{Patch}, qr/^Not needed/, 'unless it was short');
like(report_during($node, sub { }, 'seconds=1')->{Stalls}, qr/^0 since/, 'a window counts only its own');

SKIP:
{
	skip 'allow_alter_system came in 17', 1 if server_major() < 17;
	restart_with($node, 'allow_alter_system = off');
	like(report($node)->{output}, qr/forbids ALTER SYSTEM/, 'it says if its commands would be refused');
}

$node->safe_psql('postgres', q{REVOKE USAGE ON SCHEMA "Odd 'Name" FROM pg_monitor});
refused(report($node), q{.* GRANT USAGE ON SCHEMA "Odd 'Name" TO pg_monitor}, 'a schema that it may not use is named');
$node->safe_psql('postgres', 'REVOKE pg_monitor FROM watcher');
refused(report($node), 'the report needs a member of pg_monitor', 'a role without the right is told');
$node->safe_psql('postgres', 'DROP EXTENSION clocksweep_batch');
refused(report($node), '.* run CREATE EXTENSION', 'and so is a database without the extension');
$node->safe_psql('postgres', "CREATE EXTENSION clocksweep_batch VERSION '1.2'");
refused(report($node), '.* ALTER EXTENSION', 'or with an old one');

done_testing();
