# What each relation would save is what it does save after a restart.
# t/full/relations.pl has more loads, on a larger pool.
use strict;
use warnings FATAL => 'all';

use ForecastTest;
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

# However often it is used, a table with one or two sampled pages is badly known.
my $small = measure(
	$node,
	{
		buffers => 32768,
		warm_up => in_steps(10_000, mixing(hot => 32, pages => 1000)),
		load => in_steps(100_000, mixing(hot => 32, pages => 1000)),
		ask => q{SELECT json_object_agg(relation, caveat_code) AS codes FROM clocksweep_batch_relations
		         WHERE size_factor = 1 AND relation::text IN ('hot', 'pages')}
	});
is_deeply($small->{answer}{codes}, { hot => 'too_few_samples', pages => undef }, 'a small table has too few samples');

done_testing();
