# On steady loads the forecast is right on both sides of today's pool, and has
# no caveat.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use SweepTest;
use Test::More;

sub forecasts
{
	my ($name, $result, $truth, $percent) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	for my $factor (sort keys %$truth)
	{
		my $reads = row_of($result, $factor)->{reads} // -1e9;

		cmp_ok(error_of($reads, $truth->{$factor}, $result->{reads}),
			'<=', $percent, "$name, at $factor: $reads reads for $truth->{$factor}");
	}
	near(row_of($result, 1)->{observed_reads}, $result->{reads}, 1, "$name: observed_reads");
	return;
}

# A uniform load hits as often as the pool's share of its pages.
sub uniform_truth
{
	my ($requests, $pools) = @_;

	return { map { $_ => $_ < $pools ? int $requests * (1 - $_ / $pools) : 0 } @FACTORS };
}

my $stock = start_advised_node('stock', stock => 1);
is( join(' ', forecast($stock, 'size_factor, shared_buffers / 8192')),
	'0.5|1000 0.75|1500 1|2000 1.25|2500 1.5|3000 2|4000 3|6000 4|8000',
	'there is a row for each pool');

my $result = observe($stock, steady('random() * 10000', 25_000, 25_000));
forecasts('uniform', $result, uniform_truth(25_000, 5), 2);
is(caveats($result), 'none', 'with no caveat');
cmp_ok(row_of($result, 1)->{modelled_percent}, '>=', 98, 'the models cover it all');
is(row_of($result, 1)->{read_ms}, undef, 'reads are not timed unless the server does it');

set_and_reload($stock, 'track_io_timing', 'on');
my $times =
  server_major() >= 16
  ? "SELECT sum(read_time) FROM pg_stat_io WHERE object = 'relation'"
  : 'SELECT sum(blk_read_time) FROM pg_stat_database';
$result = observe($stock, { load => reading(5000, 'random() * 10000') });
my $share = row_of($result, 1)->{read_ms} * $result->{reads} / $stock->safe_psql('postgres', $times);
ok($share > 0.7 && $share < 1.1, "read_ms accounts for $share of the server's time in reads");
set_and_reload($stock, 'track_io_timing', 'off');

my $zipf = steady('40000 ^ random()', 80_000, 50_000);
$result = measure($stock, $zipf);
forecasts('Zipf', $result, true_reads($stock, $zipf, 0.5, 1.5, 4), 2);
is(caveats($result), 'none', 'with no caveat');

# Every usage count would stay at 5, were it not for the worker's writes.
my $fits = steady('random() * 1700', 20_000, 20_000);
$result = measure($stock, $fits);
forecasts('a pool that holds everything', $result, true_reads($stock, $fits, 0.5), 4);
is(row_of($result, 0.5)->{caveat_code}, undef, 'with no caveat');
$stock->stop;

# Large enough that only a sample of its pages is followed
my $node = start_advised_node('patched', conf => 'shared_buffers = 10007');
is(status($node, 'clocksweep_batch_size()'), 64, 'batching is in force');
$result = observe($node, steady('random() * 50035', 120_000, 100_000));
forecasts('batches', $result, uniform_truth(100_000, 5), 3);
is(caveats($result), 'none', 'with no caveat');

done_testing();
