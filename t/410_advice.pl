# The advice is right for loads whose true answer is known, with either sweep.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use List::Util qw(max);
use SweepTest;
use Test::More;

# Run a load until the advisor knows it, and test its advice on a second one.
sub advises
{
	my ($node, $name, $count, $warm_up, $load, @truth) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my $result = observe($node, { warm_up => reading($count, $warm_up), load => reading($count, $load) });
	near($result->{advice}[0]{misses}, $result->{misses}, 5, "$name: misses are right");

	my @advice = map { $_->{avoidable_percent} // -99 } @{ $result->{advice} };
	return cmp_ok(max(map { abs $advice[$_] - $truth[$_] } 0 .. 4),
		'<=', 2, "$name: @advice percent are avoidable");
}

# Of five pools' worth of pages, each further pool keeps a quarter of the rest.
my @uniform = (6.25, 12.5, 25, 50, 75);

my $stock = start_advised_node(
	'stock',
	stock => 1,
	conf => 'clocksweep_batch.enabled = off');
is( join(' ', advice($stock, 'size_factor, shared_buffers / 8192')),
	'1.25|2500 1.5|3000 2|4000 3|6000 4|8000',
	'there is a row for each larger pool');

# The hand stands still, but pages arrive.
$stock->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
read_pages($stock, 600, 'i');
wait_for($stock, 'SELECT min(misses) >= 500 FROM clocksweep_batch_advice');
is(join('', advice($stock, 'avoidable_percent')), '', 'few samples give no percentage');
read_pages($stock, 10_000, 'i % 1300');
wait_for($stock, 'SELECT min(misses) >= 1200 FROM clocksweep_batch_advice');
is( join(' ', advice($stock, 'avoidable_percent')),
	'0.0 0.0 0.0 0.0 0.0',
	'a working set that fits gets no advice');

advises($stock, 'uniform', 30_000, ('random() * 10000') x 2, @uniform);
advises($stock, 'a loop of 1.1 pools', 11_000, '20000 + (i - 1) % 2200', '20000 + i % 2200', (100) x 5);
advises($stock, 'a stream', 10_000, '30000 + i', '50000 + i', (0) x 5);

# These are what restarting with each larger pool shows.
advises($stock, 'a moving hot set', 40_000,
	(map { "$_ + i / 4 + random() * 4000" } 60_000, 70_000),
	15.7, 28.2, 43.4, 53.2, 55);

my $longest = 'SELECT longest_sweep FROM clocksweep_batch_clock';
read_pages($stock, 10_000, 'random() * 10000');
$stock->safe_psql('postgres', 'SELECT clocksweep_batch_reset()');
read_pages($stock, 10_001, 'random() * 10000');
cmp_ok($stock->safe_psql('postgres', $longest), '<', 400, 'searches are short under uniform load');

# The next miss ages the whole pool.
$stock->safe_psql('postgres', "SELECT probe_set_usage(1), probe_read('pages', '{99999}')");
ok($stock->poll_query_until('postgres', "SELECT ($longest) BETWEEN 1000 AND 2100"),
	"a long one is seen in the server's own sweep");
$stock->stop;

# Large enough that only a sample of its pages is followed
my $node = start_advised_node('patched', conf => 'shared_buffers = 10007');
is(status($node, 'clocksweep_batch_size()'), 64, 'batching is in force');
advises($node, 'batches', 90_000, ('random() * 50035') x 2, @uniform);
is(join('', advice($node, 'sampled_misses < misses / 4')), 'ttttt', 'by a sample');

set_and_reload($node, 'clocksweep_batch.enabled', 'off');
advises($node, 'after a switch', 20_000, ('random() * 50035') x 2, @uniform);
set_and_reload($node, 'clocksweep_batch.enabled', 'on');

# Let the worker find the server's victims while it catches up with our hand.
$node->safe_psql('postgres', $PAUSE . unwatched(6000, '60000 + i'));
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
$node->safe_psql('postgres', 'SELECT probe_set_usage(0);' . unwatched(3000, '70000 + i') . $RESUME);
read_pages($node, 4000, '80000 + i');
cmp_ok($node->safe_psql('postgres', $longest), '<', 1024, 'a switch invents no long search');

done_testing();
