# clocksweep_batch_clock counts the ticks of whichever sweep runs, on any server.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

sub clock
{
	my ($node) = @_;

	return $node->safe_psql(
		'postgres', q{
SELECT sweep, server_patched, buffers, longest_sweep IS NULL, bounded_sweeps IS NULL
FROM clocksweep_batch_clock});
}

# Each tick either lowers a usage count or yields a victim, so the headers tell
# how many there were.  Returns that number.
sub ticks_match_headers
{
	my ($node, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my ($before, undef, undef, $picture, $after) = split /\|/, $node->safe_psql(
		'postgres', q{
PREPARE walk AS
SELECT (clocksweep_batch_clock()).ticks, swap_headers(rpad('', 20011, '3105')) IS NULL,
       probe_sweep($1), swap_headers(repeat('0', 20011)), (clocksweep_batch_clock()).ticks;
EXECUTE walk(0) \g /dev/null
EXECUTE walk(30000)});
	my $aged = unpack('%32C*', substr '3105' x 5003, 0, 20011) - unpack('%32C*', $picture);

	is($after - $before, $aged + 30000, "ticks match the buffer headers $name");
	return $after - $before;
}

my $stock = start_node('stock', stock => 1, preload => '', conf => $QUIET);
is(clock($stock), 'server|f|20011|t|t', 'a stock server needs no preload');
restart_warm($stock);
ticks_match_headers($stock, 'on a stock server');

my $allocated = 'SELECT buffers_alloc FROM pg_stat_bgwriter';
$stock->stop('immediate');    # zeroes the statistics
$stock->start;
$stock->safe_psql(
	'postgres', q{
SELECT probe_set_usage(0);
SELECT count(probe_sweep(1) + (clocksweep_batch_clock()).ticks) FROM generate_series(1, 30000)});
my $least = 30000 + (has_freelist() ? 20011 : 0);
ok($stock->poll_query_until('postgres', "SELECT ($allocated) >= $least"),
	'reading it takes no allocation from the background writer');

unlike(
	restart_with(
		$stock, "shared_preload_libraries = 'clocksweep_batch'\nclocksweep_batch.enabled = off"),
	qr/WARNING/,
	'a stock server that only observes draws no warning');
is($stock->psql('postgres', 'SELECT clocksweep_batch_reset()'), 0, 'and can reset');
$stock->stop;

my $node = start_node('patched', preload => '', conf => $QUIET);
is(clock($node), 'server|t|20011|t|t', 'the patch is seen before any preload');

$node->append_conf('postgresql.conf',
	"shared_preload_libraries = 'clocksweep_batch'\nclocksweep_batch.batch_size = 1");
restart_warm($node);
my $ticks =
  has_freelist() ? 0 : $node->safe_psql('postgres', 'SELECT ticks FROM clocksweep_batch_clock');
for my $enabled (qw(on off on off on))
{
	set_and_reload($node, 'clocksweep_batch.enabled', $enabled);
	is( clock($node),
		$enabled eq 'on' ? 'batched|t|20011|f|f' : 'server|t|20011|t|f',
		"it describes the sweep with enabled = $enabled");
	$ticks += ticks_match_headers($node, "with enabled = $enabled");
}
is( $node->safe_psql(
		'postgres', q{
SELECT clocksweep_batch_reset() \gset
SELECT ticks, longest_sweep FROM clocksweep_batch_clock}),
	"$ticks|0",
	'neither switches nor a reset change the sum');

for my $hook ('request', 'startup')
{
	restart_with(
		$node, qq{
shared_preload_libraries = 'clocksweep_batch,test_sweep'
clocksweep_batch.advisor = on
test_sweep.cut_hook = $hook});
	$node->safe_psql('postgres', 'SELECT probe_set_usage(1), probe_sweep(100)');
	is( status($node, 'inactive_reason, (SELECT count(*) FROM clocksweep_batch_forecast)'),
		'another library did not pass on the shared memory hooks|0',
		"the server sweeps by itself if a library cuts the $hook hook");
	is(clock($node), 'server|t|20011|t|t', 'and the clock says so');
}

done_testing();
