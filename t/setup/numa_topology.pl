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
my $unconfined = sizing($node);

my ($cpu) = slurp_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
restart_under($node, [], 'taskset', '--cpu-list', $cpu);
is( sizing($node),
	'1|1|1|automatic: 1 CPU'
	  . ($problem ? ", assuming 1 NUMA node ($problem)" : ' on 1 NUMA node'),
	'only those that taskset allows');

my $log = restart_under($node,
	[ 'clocksweep_batch.numa_interleave=on', 'clocksweep_batch.prefault=on' ],
	@DOCKER);
is(sizing($node), $unconfined, 'nodes are counted where the NUMA calls are denied');
my $reason = $problem || 'get_mempolicy() failed: Operation not permitted';
like(
	$log,
	qr/WARNING: .* could not interleave the buffer pool: \Q$reason\E$/m,
	'interleaving says what stops it');
cmp_ok(resident_mb($node), '>=', 156, 'and prefaulting is done all the same');

SKIP:
{
	my $obstacle = interleave_problem();

	skip $obstacle, 3 if $obstacle;
	skip 'AddressSanitizer cannot start without /proc', 3 if $ENV{ASAN_OPTIONS};
	skip 'this system does not let users mount in a namespace', 3
	  unless run_log([ hiding('/proc'), 'true' ]);

	$log = restart_under($node, ['clocksweep_batch.numa_interleave=on'], hiding('/proc'));
	like($log, qr/LOG: .* interleaved the buffer pool/, 'interleaving needs no /proc');

	$log = restart_under(
		$node,
		['clocksweep_batch.numa_interleave=on'],
		hiding('/sys/devices/system/node'));
	$reason = 'libnuma finds no nodes in /sys';
	like(sizing($node), qr/assuming 1 NUMA node \($reason\)$/, 'without /sys, one node is assumed');
	like($log, qr/could not interleave the buffer pool: $reason$/m, 'and nothing is interleaved');
}

done_testing();
