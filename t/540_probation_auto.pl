# The tenth promise: with auto, the server reads at most 0.5% of its page
# requests more than stock, plus half a pool for each change of load.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ForecastTest;
use ProbationTest;
use SweepTest;
use Test::More;

my $node = start_advised_node('main');
my $distance = 0.8 * $POOL;
my $requests = 30_000;

for my $pattern (qw(queue window jumps loop uniform))
{
	my $scenario = changing([ $requests, page_of($pattern, $distance) ]);
	my ($auto, $stock) = reads_no_more($node, $scenario, $pattern);

	cmp_ok($auto->{probation}{switches}, '<=', 4, 'auto does not flap');
	next unless $pattern eq 'window';

	cmp_ok(measure($node, $scenario, probation => 'on', advisor => 'off')->{misses},
		'>', $stock->{misses} + 0.05 * $requests, 'whereas on loses here');
}

# The gain before a change could hide what it costs, so count from the change on.
for my $pattern (qw(window queue))
{
	my $change = {
		%{ changing([ 15_000, '50000 + ' . page_of($pattern, $distance) ]) },
		warm_up => reading(50_000, $GAINS),
		changes => 1
	};
	my ($auto) = reads_no_more($node, $change, "from a change of load on, to a $pattern");

	is($auto->{probation}{switches}, 2, 'auto switched on, and off again');
}
ticks_add_up($node, 'after both switches');
nothing_rests($node, 'after the second');

done_testing();
