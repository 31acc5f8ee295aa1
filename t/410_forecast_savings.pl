# The forecast is right about what larger pools save on loads whose true answer
# is known, and the advisor about the length of the server's searches.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use List::Util qw(max);
use SweepTest;
use Test::More;

# Run a load until the advisor knows it.  On a second one, test the percentage
# of the reads that each larger pool would save.
sub saves
{
	my ($node, $name, $count, $warm_up, $load, @truth) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my $result = observe($node, { warm_up => reading($count, $warm_up), load => reading($count, $load) });
	my $today = row_of($result, 1);

	near($today->{reads}, $result->{misses}, 5, "$name: today's reads are right");
	cmp_ok($today->{modelled_percent}, '>=', 95, "$name: the models cover them");

	my @saved = map { sprintf '%.1f', 100 * (1 - row_of($result, $_)->{reads} / $today->{reads}) }
	  grep { $_ > 1 } @FACTORS;
	return cmp_ok(max(map { abs $saved[$_] - $truth[$_] } 0 .. 4),
		'<=', 2, "$name: larger pools save @saved percent");
}

# Of five pools' worth of pages, each further pool keeps a quarter of the rest.
my @uniform = (6.25, 12.5, 25, 50, 75);

my $stock = start_advised_node(
	'stock',
	stock => 1,
	conf => 'clocksweep_batch.enabled = off');

# The hand stands still, but pages arrive.
my $result = observe($stock, { load => reading(600, 'i') });
is(row_of($result, 2)->{reads}, undef, 'few samples give no estimate');
cmp_ok(row_of($result, 2)->{modelled_percent}, '>=', 90, 'though the worker saw the pages arrive');
$result = observe($stock, { load => reading(10_000, 'i % 1300') });
is( join(' ', map { row_of($result, $_)->{reads} - row_of($result, 1)->{reads} } grep { $_ > 1 } @FACTORS),
	'0 0 0 0 0',
	'no larger pool saves a read of a working set that fits');

saves($stock, 'uniform', 30_000, ('random() * 10000') x 2, @uniform);
saves($stock, 'a loop of 1.1 pools', 11_000, '20000 + (i - 1) % 2200', '20000 + i % 2200', (100) x 5);
saves($stock, 'a stream', 10_000, '30000 + i', '50000 + i', (0) x 5);

# These are what restarting with each larger pool shows.
saves($stock, 'a moving hot set', 40_000,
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
saves($node, 'batches', 90_000, ('random() * 50035') x 2, @uniform);

set_and_reload($node, 'clocksweep_batch.enabled', 'off');
saves($node, 'after a switch', 60_000, ('random() * 50035') x 2, @uniform);
set_and_reload($node, 'clocksweep_batch.enabled', 'on');

$result = observe($node, { load => reading(4000, '100000 + i') });
is(row_of($result, 2)->{reads}, undef, 'the worker follows a sample, of under a quarter of the pages');

# Let the worker find the server's victims while it catches up with our hand.
$node->safe_psql('postgres', $PAUSE . unwatched(6000, '60000 + i'));
set_and_reload($node, 'clocksweep_batch.enabled', 'off');
$node->safe_psql('postgres', 'SELECT probe_set_usage(0);' . unwatched(3000, '70000 + i') . $RESUME);
read_pages($node, 4000, '80000 + i');
cmp_ok($node->safe_psql('postgres', $longest), '<', 1024, 'a switch invents no long search');

done_testing();
