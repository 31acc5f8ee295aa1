# A node that is only memory, like a CXL expander, does not count.
#
# Nodes: 8:1024 0:512
use strict;
use warnings FATAL => 'all';

use NumaTest;
use PostgreSQL::Test::Utils;
use Test::More;

is(slurp_file('/sys/devices/system/node/has_memory'),
	"0-1\n", 'the kernel has two nodes');

my $interleave = 'clocksweep_batch.numa_interleave=on';
my $node = numa_node('main', conf => $interleave);
is(sizing($node), '8|1|8|automatic: 8 CPUs on 1 NUMA node',
	'8 CPUs with a CPU-less second node choose 8');
spread_is($node, 'blocks', [0], 'interleaved');

like(
	restart_under($node, [], qw(numactl --membind=1)),
	qr/WARNING: .* could not interleave .*: no node has both CPUs and memory/,
	'memory bound to the CPU-less node draws a warning');
spread_is($node, 'blocks', [1], 'and stays bound');

done_testing();
