# A node without memory, and then a gap in the node numbers.
#
# Nodes: 4:768 1:0 4:768
use strict;
use warnings FATAL => 'all';

use NumaTest;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = numa_node('main', conf => 'clocksweep_batch.numa_interleave = on');
is(sizing($node), '9|3|64|automatic: 9 CPUs on 3 NUMA nodes',
	'a node without memory counts');
spread_is($node, $_, [ 0, 2 ], 'but gets nothing') for qw(blocks descriptors);

# A node goes away with its last CPU, which the kernel removes in its own time.
append_to_file('/sys/devices/system/cpu/cpu4/firmware_node/eject', '1');
ok( $node->poll_query_until(
		'postgres',
		q{SELECT rtrim(pg_read_file('/sys/devices/system/node/online'), E'\n')},
		'0,2'),
	'the kernel has nodes 0 and 2');

restart_under($node, []);
is(sizing($node), '8|2|64|automatic: 8 CPUs on 2 NUMA nodes',
	'4+4 CPUs on sparse nodes choose 64');
spread_is($node, $_, [ 0, 2 ], 'sparse nodes') for qw(blocks descriptors);

done_testing();
