# Eviction is as good as the server's own, and seldom writes the hand, even
# when transactions are so short that each misses at most once.
use strict;
use warnings FATAL => 'all';

use HitRate;
use SweepTest;
use Test::More;

# A table of four pools
my $pages = 20_000;
my $node = start_turns_node($pages);
is(status($node, 'clocksweep_batch_size()'), 64, 'batching is in force');

# So many turns to count, after half as many.  The code is told which kind it
# is to make.
sub workload
{
	my ($sessions, $count, $turn) = @_;

	srand 1;
	return {
		sessions => $sessions,
		warm_up => [ map { $turn->(0) } 1 .. $count / 2 ],
		turns => [ map { $turn->(1) } 1 .. $count ]
	};
}

sub uniform { return map { int rand 7000 } 1 .. 12 }

my %workloads = (
	uniform => workload(4, 3000, sub { [ int rand 4, uniform() ] }),
	skewed => workload(
		4, 3000, sub { [ int rand 4, map { int $pages**rand() } 1 .. 12 ] }),
	moved => workload(
		4, 4000,
		sub { [ int rand 4, map { 10_000 * $_[0] + int rand 4400 } 1 .. 8 ] }),
	mixed => workload(
		12, 3000, sub { [ int(rand() < 0.01 ? 2 + rand 10 : rand 2), uniform() ] }));
$workloads{moved}{each} = 1;

for my $name (sort keys %workloads)
{
	my ($stock, $ours) = map { hit_rate($node, $workloads{$name}, $_) } qw(off on);
	my $per_claim = status($node, 'round(ticks::numeric / claims, 1)');

	note "$name: $stock% stock, $ours% batched, $per_claim ticks per claim";
	cmp_ok($stock, '<', 95, "$name: the workload evicts");
	cmp_ok($ours, '>=', $stock - 0.5, "$name: hit rate is as good");
	cmp_ok($per_claim, '>=', 32, "$name: claims are large");
	is(hit_rate($node, $workloads{$name}, 'on'), $ours, 'a run is exact')
	  if $name eq 'mixed';
}

done_testing();
