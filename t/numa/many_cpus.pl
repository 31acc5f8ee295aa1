# One node, where the number of CPUs decides.
#
# Nodes: 24:1024
use strict;
use warnings FATAL => 'all';

use NumaTest;
use Test::More;

my $node = numa_node('main');
is(sizing($node), '24|1|32|automatic: 24 CPUs on 1 NUMA node',
	'24 CPUs on one node choose 32');

restart_under($node, [], qw(taskset --cpu-list 1-23:2));
is(sizing($node), '12|1|16|automatic: 12 CPUs on 1 NUMA node',
	'every second one of them chooses 16');

done_testing();
