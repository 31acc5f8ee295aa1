# Each fault once, under as much write load as the machine can make.
use strict;
use warnings FATAL => 'all';

use SweepAudit;
use SweepFaults;
use Test::More;

seed_random();
my $node = start_fault_node();

for my $fault (@GENTLE_FAULTS, @CRASHES)
{
	survives($node, $fault);
	amcheck_is_clean($node, "after $fault");
}
final_checks($node);

done_testing();
