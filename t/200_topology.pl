# What the server sees of this machine.  See t/numa/ for other machines.
use strict;
use warnings FATAL => 'all';

use NumaTest;
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

my $problem = libnuma_problem();
my $node = numa_node('main');

delete @ENV{qw(OMP_NUM_THREADS OMP_THREAD_LIMIT)};    # nproc obeys them
my ($cpus) = run_command(['nproc']);
is(status($node, 'cpus'), $cpus, 'all CPUs are counted');

my ($cpu) = slurp_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
restart_under($node, [], 'taskset', '--cpu-list', $cpu);
is( sizing($node),
	'1|1|1|automatic: 1 CPU'
	  . ($problem ? ", assuming 1 NUMA node ($problem)" : ' on 1 NUMA node'),
	'only those that taskset allows');

$problem ||= 'libnuma is refused by the system';
my $log = restart_under(
	$node,
	[ 'clocksweep_batch.numa_interleave=on', 'clocksweep_batch.prefault=on' ],
	qw(t/lib/deny get_mempolicy EPERM));
like(
	sizing($node),
	qr/^$cpus\|1\|\d+\|automatic: .*, assuming 1 NUMA node \(\Q$problem\E\)$/,
	'one node is assumed where get_mempolicy is denied');
like(
	$log,
	qr/WARNING: .* could not interleave the buffer pool: \Q$problem\E$/m,
	'interleaving gives the same reason');
cmp_ok(resident_mb($node), '>=', 156, 'and prefaulting is done all the same');

done_testing();
