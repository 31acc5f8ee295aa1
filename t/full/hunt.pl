# Look for a workload on which batches cost hits: CASES seeded ones, which vary
# the sessions, their bursts and transactions, the pool and the batch size.
use strict;
use warnings FATAL => 'all';

use HitRate;
use SweepAudit;
use Test::More;

my @cases = cases(15);
my $node = start_turns_node($PAGES);

srand 1;
loses_no_hits(
	$node,
	bursts(
		buffers => 16384,
		sessions => 300,
		batch_size => 64,
		pattern => 'window',
		distance => 9000,
		burst => 100,
		style => 'open'));
loses_no_hits($node, random_bursts($_, 2003, 4099, 8191, 16384)) for @cases;

done_testing();
