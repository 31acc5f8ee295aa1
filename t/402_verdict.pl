# The judge of probation, alone, on made-up counts of misses.
use strict;
use warnings FATAL => 'all';

use SweepTest;
use Test::More;

# A look has 100 misses under the server's policy, so a pool's worth takes 16.
need_module('test_advisor');
my $node = new_node('main', either => 1, preload => '', conf => 'shared_buffers = 1600');
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION test_advisor');

# A phase is so many looks, the misses of probation's model, and its real ones.
# A negative number of looks stands for looks with no hits.
sub switches
{
	my (@phases) = @_;
	my $list = join ',', map { ($_->[0], 100, $_->[1], $_->[2]) } @phases;

	return $node->safe_psql('postgres', "SELECT run_verdict('{$list}')") =~ s/,$//r;
}

is(switches([ 1600, 80, 80 ]), '33', 'it comes into use once it has gone from a quarter of a pool behind to an eighth ahead');
is(switches([ 1600, 99, 99 ]), '', 'a gain under 2% is not worth a switch');
is(switches([ 1000, 80, 80 ], [ 100, 110, 110 ]),
	'33,1033', 'a long good run pays for only a quarter of a pool of losses');
is(switches([ 1000, 80, 80 ], [ 100, 400, 400 ]), '33,1001', 'and for less of a steep one');
is(switches([ 1000, 80, 80 ], [ -100, 100, 100 ]), '33,1006', 'a third of a pool with no hits ends it');
is(switches([ 1000, 200, 200 ], [ 100, 80, 80 ]), '1033', 'a long bad run is soon forgotten');
is(switches([ 8000, 80, 110 ]),
	'33,50,562,595,2643,2676', 'if the model is wrong, each false start is followed by a longer wait');

done_testing();
