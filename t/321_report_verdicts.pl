# examples/report.sql gives each verdict to a cluster that deserves it, and the
# changes that it advises do what it says.  t/322 has its reasons to give none.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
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
my $misses = learn($stock, $page, 40_000, 20_000);
my $report = report($stock, @DEAR, 'min_percent=25');

like($report->{output}, qr/\nPool: .*\nPatch: .*\nNext: .*\n\z/, 'the report ends with its three lines');
like($report->{Server}, qr/^PostgreSQL @{[ server_major() ]}\S*, stock primary; clocksweep_batch 1\.3/,
	'it names the server');
like($report->{Stalls}, qr/^0 since 2/, 'and the stalls that were measured');
like($report->{Thresholds}, qr/min_percent=25 min_saved_ms=0 /, 'and its thresholds');
is(scalar @{ $report->{rows} }, 8, 'it has a row for each pool');
like($report->{output}, qr/cannot see free memory/, 'and says what it cannot see');

my ($rate, $ms) = $report->{Reads} =~ /^(\d+) a second, ([\d.]+) ms each/;
my ($own, $saved) = (split ' ', $report->{rows}[5])[ 2, 3 ];
my ($today) = (split ' ', $report->{rows}[2])[2];
ok(abs($saved - ($today - $own) * $ms) <= 1 + 0.0005 * $rate, 'the waiting saved is the reads saved, times their time');

like($report->{Pool}, qr/^Grow it to 31 MB/, 'with dear reads, it advises the pool after which little is gained');
unlike($report->{output}, qr/still improving/, 'and the largest is no better than the next');
my $grow = $report;

$report = report($stock, 'cached_ms=1000', 'min_saved_ms=0');
like($report->{Pool}, qr/^Keep it\. .* kernel's cache/, 'for cheap reads, it advises no memory');
like($report->{Patch}, qr/^Not needed for such cheap reads/, 'and no patch');
is($report->{Next} . changes($report), 'Change nothing.', 'nor anything else');

$report = report($stock, 'cached_ms=0', 'min_saved_ms=999999');
like("$report->{Pool} $report->{Patch}", qr/^Keep it\. .* only \d+ ms .* Not needed\. .* only \d+ ms/,
	'likewise if there is little waiting');

set_and_reload($stock, 'track_io_timing', 'off');
$report = report($stock, @DEAR);
like("$report->{Pool} $report->{Patch}", qr/^Undecided\..* Undecided\./, 'without track_io_timing, it cannot tell');
unlike($report->{output}, qr/\d ms/, 'and names no time');
is(scalar(split ' ', $report->{rows}[5]), 4, 'in the table either');
is(changes($report), "ALTER SYSTEM SET track_io_timing = 'on';", 'but says how to get it');
set_and_reload($stock, 'track_io_timing', 'on');

$stock->safe_psql('postgres', changes($grow));
$stock->restart;
worker_pid($stock);
as_expected($grow, 'resize the pool', $misses, learn($stock, $page, 20_000, 20_000));
$stock->safe_psql('postgres', way_back($grow));
$stock->restart;
worker_pid($stock);
is(status($stock, 'buffers'), $POOL, 'and the way back leads to the old one');

# No pool of these holds much of the table.
learn($stock, 'random() * 100000', 20_000, 10_000);
$report = report($stock, @DEAR, 'shrink_reads=0');
like("$report->{Pool} $report->{Patch}", qr/^Keep it\.  A larger one .* Not needed\./,
	'where nothing helps, nothing is advised');

# Here each further pool saves only a twelfth of the reads, but it goes on so.
learn($stock, "random() * 13 * $POOL", 20_000, 10_000);
$report = report($stock, @DEAR);
like($report->{Pool}, qr/^Grow it to 63 MB: 2\d% fewer/, 'a pool that is far too small is grown by the largest step');
like(report($stock, 'cached_ms=1000')->{Pool}, qr/^Keep it\. .* kernel's cache/, 'if its reads are dear');

learn($stock, $GAINS, 50_000, 20_000);
$report = report($stock, @DEAR);
like($report->{Patch}, qr/^Worth trying: probation would save \d\d% .* adding about \d+ MB to the pool/,
	'the patch is compared with the memory that would save as much');
like($report->{output}, qr/largest pool is still improving/, 'a curve that still falls is pointed out');
like(changes($report), qr/enabled = 'on'; .*probation = 'auto';/, 'the patch comes with its settings');

# A few hot pages, and others that never come back
$page = 'CASE i % 3 WHEN 0 THEN 20000 + i / 3 ELSE random() * 100 END';
learn($stock, $page, 10_000, 24_000);
my @free = ('shrink_reads=999999');
$report = report($stock, @DEAR, @free);
like($report->{Pool}, qr/^Keep it for now\. .* needs 24 hours/, 'a pool is not shrunk on less than a day');
is(changes($report), '', 'so there is no change');
$report = report($stock, @DEAR, @free, 'shrink_hours=0');
like($report->{Pool}, qr/^Shrink it to 8000 kB/, 'but it is once the window is long enough');
is(changes($report), "ALTER SYSTEM SET shared_buffers = '8000kB';", 'with that change');
$stock->stop;

my $node = start_reported_node('patched');
$misses = learn($node, $GAINS, 50_000, 20_000);
$report = report($node, @DEAR);
like("$report->{Patch} $report->{Next}", qr/^Switch it on: .* needs no restart/,
	'on a patched server, probation comes before more memory');

$node->safe_psql('postgres', join ' ', changes($report) =~ /(ALTER SYSTEM SET clocksweep.*?;)/g);
$node->reload;
wait_for($node, 'SHOW clocksweep_batch.probation', 'auto');
as_expected($report, 'use the patch', $misses, learn($node, $GAINS, 30_000, 20_000));
like(report($node, @DEAR)->{Patch}, qr/^In use\.  Probation saves \d\d%/, 'then it says what probation saves');

my $loses = '20000 + ' . page_of('window', 0.5 * $POOL);
run_load($node, reading(10_000, $loses));
like(report($node, @DEAR, 'min_percent=2')->{Patch}, qr/^Probation would save .* but is not in use: \w/,
	'or why auto has dropped it');

set_and_reload($node, 'clocksweep_batch.probation', 'on');
learn($node, "10000 + $loses", 20_000, 20_000);
$report = report($node, @DEAR);
like($report->{Patch}, qr/^Set probation to auto: left on, it adds \d+%/, 'and where it loses');
like($report->{Pool}, qr/^Keep it/, 'which is no reason for more memory');

# A pool that is large enough to stall, with the bound switched off
$node->safe_psql('postgres', 'ALTER SYSTEM RESET ALL');
restart_with($node, "shared_buffers = 26000\nclocksweep_batch.max_sweep_ticks = 0");
worker_pid($node);
run_load($node, reading(109_000, 'i') . 'SELECT probe_set_usage(5), probe_sweep(1);');
learn($node, 'random() * 110000', 1, 60_000);
$report = report($node, 'stall_ms=0', 'min_percent=90');
like($report->{Patch}, qr/^Switch it on: its bound would end stalls/, 'stalls call for the bound');
is(changes($report), "ALTER SYSTEM SET clocksweep_batch.max_sweep_ticks = '4096';", 'and for nothing else');
set_and_reload($node, 'clocksweep_batch.max_sweep_ticks', 4096);
unlike(report($node, 'stall_ms=0', 'min_percent=90')->{Patch}, qr/stalls|No rec/, 'once it is set, they are history');

done_testing();
