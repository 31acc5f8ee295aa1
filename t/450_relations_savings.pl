# What each relation would save is what it does save after a restart.
# t/full/relations.pl has more loads, on a larger pool.
use strict;
use warnings FATAL => 'all';

use RelationsTest;
use Test::More;

# Half of the pages are sampled.
my $buffers = 4096;
my $node = start_relations_node('main', tables => { hot => $buffers });

my %rows = map { ($_->{relation} // 'others') => $_ } true_by_relation(
	$node, 'a hot table beside a large one',
	mixing(hot => 0.9 * $buffers, pages => 5 * $buffers),
	$buffers, [0.5], [2], [ 1, 'probation' ]);

for my $column (qw(truth reads_saved_with_probation))
{
	ok($rows{hot}{$column} > 1000 && $rows{pages}{$column} < -500,
		"$column: under probation one table loses $rows{pages}{$column}, for the other to gain $rows{hot}{$column}");
}

done_testing();
