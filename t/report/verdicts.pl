# Each topic gets its verdict on a real cluster, and the changes that the report
# advises do what it says.  t/report/verdict_rules.pl has every verdict, on plain values.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use KnownLoad;
use PostgreSQL::Test::Utils;
use ProbationTest;
use ReportTest;
use SweepTest;
use Test::More;

sub changes  { return join ' ', shift->{output} =~ /^ +(ALTER SYSTEM .*)$/gm }
sub way_back { return join ' ', shift->{output} =~ /^ +-- the way back: (.*)$/gm }

# Test that the misses changed as the report expected today's reads to.
sub as_expected
{
	my ($report, $change, $before, $after) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my ($today) = $report->{Reads} =~ /^(\d+)/;
	my ($expected) = $report->{output} =~ /^To $change.* Expect (\d+) reads a second/m;

	return ok(abs($after / $before - $expected / $today) < 0.05,
		"to $change: from $before to $after misses, for $today to $expected reads a second");
}

my $stock = start_reported_node('stock', stock => 1, conf => 'clocksweep_batch.enabled = off');

# A quarter of the requests go to pages that never come back.  The rest would
# fit in two pools, but for the room that those take.
my $page = 'CASE i % 4 WHEN 0 THEN 10000 + i / 4 ELSE random() * 2500 END';
my @grow = (@DEAR, 'min_percent=25');
my $misses = learn($stock, $page, 40_000, 20_000);
my $grow = report($stock, @grow);

like($grow->{output}, qr/\nPool: .*\nPatch: .*\nBatches: .*\nWriter: .*\nNext: .*\n\z/, 'the report ends with its five lines');
like($grow->{Server}, qr/^PostgreSQL @{[ server_major() ]}\S*, stock primary;/, 'it names the server');
is($grow->{Stalls}, 0, 'and the stalls that were measured');
like($grow->{Thresholds}, qr/min_percent=25 min_saved_ms=0 /, 'and its thresholds');
is(scalar @{ $grow->{rows} }, 8, 'it has a row for each pool');
like($grow->{Pool}, qr/^Grow it to 31 MB/, 'with dear reads, it advises the pool after which little is gained');
is("@{ verdict($stock, 'pool', @grow) }{qw(verdict setting value)}", 'grow shared_buffers 32000kB', 'as the verdicts do');
like(way_back($grow), qr/^ALTER SYSTEM RESET shared_buffers;/, 'the way back leaves postgresql.conf in charge');

my $report = short_report($stock, 'cached_ms=1000', 'maybe=999999999');
like("$report->{Pool} $report->{Patch} $report->{Batches}", qr/^Keep it\. .* kernel's cache.* Not needed.* Not needed/,
	'for cheap reads, it advises no memory and no patch');
is($report->{Next} . changes($report), 'Change nothing.', 'nor anything else');

# ALTER SYSTEM can be forbidden in two ways.
my $auto = $stock->data_dir . '/postgresql.auto.conf';
my $managed = qr/wherever the configuration is managed.*\n    shared_buffers = '32000kB'$/m;
chmod(0400, $auto) or die "could not change the mode: $!";
isnt($stock->psql('postgres', changes($grow)), 0, 'a read-only postgresql.auto.conf refuses the steps');
like(report($stock, @grow)->{output}, $managed, 'so the report gives the settings instead');
chmod(0600, $auto) or die "could not change the mode: $!";
SKIP:
{
	skip 'allow_alter_system came in 17', 1 if server_major() < 17;
	$stock->append_conf('postgresql.conf', 'allow_alter_system = off');
	$stock->reload;
	wait_for($stock, 'SHOW allow_alter_system', 'off');
	like(report($stock, @grow)->{output}, $managed, 'as it does without allow_alter_system');
	$stock->adjust_conf('postgresql.conf', 'allow_alter_system', 'on');
}

$stock->append_conf('postgresql.conf', 'shared_buffers = 1GB');
$stock->reload;
wait_for($stock, q{SELECT pending_restart FROM pg_settings WHERE name = 'shared_buffers'});
like(report($stock, @grow)->{Pool}, qr/^Grow .* 1024MB is pending/, 'a pool that waits for a restart is named');
$stock->append_conf('postgresql.conf', "shared_buffers = 16000kB\ninclude_if_exists = 'absent.conf'");
my $offset = -s $stock->logfile;
unlike(report($stock, @grow)->{output}, qr/pending/, 'until it is taken back');
unlike(slurp_file($stock->logfile, $offset), qr/absent\.conf/, 'reading the files for that logs nothing');
$stock->adjust_conf('postgresql.conf', 'include_if_exists', undef);

$stock->safe_psql('postgres', changes($grow) =~ s/;.*//r);
like(report($stock, @grow)->{Pool}, qr/32000kB is pending/, 'and so is one that was not reloaded');

my $saved = $stock->basedir . '/old.csv';
$stock->safe_psql('postgres', ($grow->{output} =~ /(\\copy .*)/)[0] =~ s/old\.csv/'$saved'/r);
like(slurp_file($saved), qr/\Astarted,seconds,.*\n\d/, 'the history can be saved as the step says');

$stock->stop;
command_like([ ($grow->{output} =~ /: (postgres) (-C) (\w+)$/m), '-D', $stock->data_dir ],
	qr/\A-?\d+\n\z/, 'and the huge pages counted');
$stock->start;
worker_pid($stock);
as_expected($grow, 'resize the pool', $misses, learn($stock, $page, 20_000, 20_000));

# A few hot pages, and others that never come back
learn($stock, 'CASE i % 3 WHEN 0 THEN 20000 + i / 3 ELSE random() * 100 END', 50_000, 12_000);
my @free = ('min_saved_ms=99999', 'shrink_reads=999999');
like(short_report($stock, @free)->{Pool}, qr/^Keep it\. .* needs 24 hours/, 'a pool is not shrunk on less than a day');
$report = report($stock, @free, 'shrink_hours=0');
is( changes($report) . way_back($report),
	"ALTER SYSTEM SET shared_buffers = '16000kB';ALTER SYSTEM SET shared_buffers = '32000kB';",
	'but it is once the period is long enough, with a way back to what ALTER SYSTEM had set');

$stock->safe_psql('postgres', way_back($grow));
$stock->restart;
is(status($stock, 'buffers'), $POOL, 'the way back leads to the old pool');

# A restart takes the command line from this file.
my $options = $stock->data_dir . '/postmaster.opts';
truncate $options, (-s $options) - 1 or die "could not truncate: $!";
append_to_file($options, qq{ "-c" "shared_buffers=$POOL"\n});
$stock->restart;
worker_pid($stock);
learn($stock, $GAINS, 50_000, 20_000);
$report = report($stock, @DEAR);
like($report->{output}, qr/^    -- set shared_buffers=\w+ on the server's command line/m,
	'a value from the command line is to be changed there');
unlike($report->{output}, qr/ALTER SYSTEM \w+ shared_buffers|auto\.conf/, 'and not by ALTER SYSTEM');
like($report->{Patch}, qr/^Worth trying: probation would save \d\d% .* adding about \d+ MB to the pool/,
	'the patch is compared with the memory that would save as much');
like(changes($report), qr/enabled = 'on'; .*probation = 'on';/, 'and comes with its settings');

# A pool that is large enough to stall
restart_with($stock, 'shared_buffers = 26000');
worker_pid($stock);
watched_stall($stock);
$report = report($stock, 'stall_ms=0');
like($report->{Stalls}, qr/^1; the longest took about [\d.]+ ms/, "a stall of the server's sweep is reported");
like("$report->{Patch} $report->{Next}", qr/^Worth trying: its bound .* Try the patch on a standby/,
	'and is a reason for the patch');
$stock->stop;

my $node = start_reported_node('patched');
$misses = learn($node, $GAINS, 50_000, 20_000);
$report = report($node, @DEAR);
like("$report->{Patch} $report->{Next}", qr/^Switch it on: .* needs no restart/,
	'on a patched server, probation comes before more memory');
like($report->{Batches}, qr/^In use, .* avoided [1-9]\d* writes to the hand a second, or 9\d%/, 'batches are in use');

my $before_switch = $node->safe_psql('postgres', 'SELECT now() FROM clocksweep_batch_reset_advice()');
$node->safe_psql('postgres', join ' ', changes($report) =~ /(ALTER SYSTEM SET clocksweep.*?;)/g);
$node->reload;
wait_for($node, 'SHOW clocksweep_batch.probation', 'on');
as_expected($report, 'use the patch', $misses, learn($node, $GAINS, 70_000, 20_000));

like(report($node, @DEAR)->{Patch}, qr/^In use\.  Probation saves \d\d%/, 'then it says what probation saves');


# Whether the worker is overdue, after it has slept through so many misses
sub overdue_after
{
	my ($misses) = @_;

	return $node->safe_psql(
		'postgres', qq{
SELECT count(*) AS n, next_round() FROM clocksweep_batch_forecast \\gset
$PAUSE @{[ unwatched($misses, "100000 + $misses + i") ]} SELECT pg_sleep(0.1) \\gset
SELECT count(*) > 0 FROM clocksweep_batch_forecast WHERE caveat_code = 'behind';
$RESUME});
}
is(overdue_after($POOL / 2), 'f', "probation's short passes do not make the worker overdue");
is(overdue_after(2 * $POOL), 't', 'but many misses do');

like(verdict($node, 'probation', @DEAR, "period='1 h'", "until='$before_switch'")->{reason},
	qr/^Probation was not in use then/, 'but not of the time before');

set_and_reload($node, 'clocksweep_batch.batch_size', 1);
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset_advice(), next_round()');
is( verdict($node, 'batches', 'maybe=0', 'likely=0')->{verdict},
	status($node, 'cpus') > 4 ? 'use' : 'not_needed',
	'batches of 1 are not in use');

# Our own sweep counts its stalls without the advisor too.
for my $advisor ('on', 'off')
{
	restart_with($node,
		"shared_buffers = 26000\nclocksweep_batch.max_sweep_ticks = 0\nclocksweep_batch.advisor = $advisor");
	$node->safe_psql('postgres', 'ALTER SYSTEM RESET ALL; SELECT pg_reload_conf()');
	wait_for($node, 'SELECT NOT in_use FROM clocksweep_batch_probation');
	$node->safe_psql('postgres', 'SELECT wait_for_worker(), probe_set_usage(5), probe_sweep(1)');
	is( changes(report($node, 'stall_ms=0')),
		"ALTER SYSTEM SET clocksweep_batch.max_sweep_ticks = '4096';",
		"with the advisor $advisor, stalls call for the bound, and for nothing else");
}
set_and_reload($node, 'clocksweep_batch.max_sweep_ticks', 4096);
$node->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
is(verdict($node, 'stalls', 'stall_ms=0')->{verdict}, 'in_use', 'once it is set, a reset makes them history');

$node->safe_psql('postgres', 'ALTER ROLE CURRENT_USER SET clocksweep_batch.max_sweep_ticks = 0');
$node->safe_psql('postgres', 'SELECT probe_set_usage(5), probe_sweep(1)');
$report = report($node, 'stall_ms=0');
like("$report->{Patch} $report->{Next}", qr/^Searches stalled .* Look for a role/, "another role's stalls are not ruled out");

done_testing();
