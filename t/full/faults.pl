# Each fault once without probation and once with it, under as much write load
# as the machine can make.
use strict;
use warnings FATAL => 'all';

use SweepAudit;
use SweepFaults;
use SweepTest;
use Test::More;

seed_random();
my $node = start_fault_node();

for my $probation ('off', 'on')
{
	set_and_reload($node, 'clocksweep_batch.probation', $probation);
	for my $fault (@GENTLE_FAULTS, @CRASHES)
	{
		survives($node, $fault);
		amcheck_is_clean($node, "after $fault, with probation $probation");
	}
}
is($node->safe_psql('postgres', 'SELECT in_use, proven_buffers > 0 FROM clocksweep_batch_probation'),
	't|t', 'probation was in use');
final_checks($node);

done_testing();
