# Look for a workload that breaks the tenth promise: CASES seeded ones, which
# vary the pool, the batch size, and the loads that follow each other.
use strict;
use warnings FATAL => 'all';

use AdvisorTest;
use ProbationTest;
use SweepAudit;
use Test::More;

my $node = start_advised_node('main');

for my $case (cases(8))
{
	seed_case($case);
	my $buffers = pick(1009, 2003, 2003, 4099);
	my $batch_size = pick(1, 8, 64);
	my @patterns = map { [ pick(@PATTERNS), int $buffers * (0.3 + rand 1.2) ] } 1 .. pick(1, 1, 2, 3);
	my $scenario = changing(map { [ int 36 * $buffers / @patterns, page_of(@$_) ] } @patterns);

	reads_no_more(
		$node,
		{ %$scenario, buffers => $buffers, seed => $case },
		"case $case, $buffers buffers, batches of $batch_size, " . join(' then ', map { "@$_" } @patterns),
		batch_size => $batch_size);
}

done_testing();
