# Two sockets and a third node that is only memory.  All three have huge pages.
#
# Nodes: 4:1280 4:1280 0:768
# Kernel: hugepages=600
use strict;
use warnings FATAL => 'all';

use NumaTest;
use SweepTest;
use Test::More;

my $interleave = 'clocksweep_batch.numa_interleave=on';
my $prefault = 'clocksweep_batch.prefault=on';

my $node = numa_node('main');
is(sizing($node), '8|2|64|automatic: 8 CPUs on 2 NUMA nodes',
	'4+4 CPUs choose 64');
is(policies($node), '', 'nothing is interleaved by default');

# Without prefault it is a backend that allocates the blocks.
restart_under($node, [$interleave]);
spread_is($node, $_, [ 0, 1 ], 'small pages') for qw(blocks descriptors);
is(policies($node), 'interleave:0-1', 'private memory stays local');

restart_under($node, [ $interleave, $prefault ]);
crash($node);
cmp_ok(resident_mb($node), '>=', 156, 'the pool is prefaulted after a crash');
spread_is($node, $_, [ 0, 1 ], 'after a crash') for qw(blocks descriptors);

# "try" leaves it to us to find out which kind of page the server got.
for my $settings ([], [$prefault])
{
	my $name = @$settings ? 'prefaulted huge pages' : 'huge pages';
	my $log = restart_under($node,
		[ $interleave, qw(huge_pages=try shared_buffers=512MB), @$settings ]);

	is($node->safe_psql('postgres', 'SHOW huge_pages_status'),
		'on', "$name are in use");
	unlike($log, qr/WARNING/, "$name draw no warning");
	cmp_ok(resident_mb($node, 'HugetlbPages'), '>=', 516, "$name are resident")
	  if @$settings;
	spread_is($node, 'blocks', [ 0, 1 ], $name);

	# They fill too few pages for even shares.
	is_deeply([ sort keys %{ pages_by_node($node, 'descriptors') } ],
		[ 0, 1 ], "$name: descriptors are on both nodes");
}

restart_under($node, [], qw(taskset --cpu-list), '3,4');
is(sizing($node), '2|2|64|automatic: 2 CPUs on 2 NUMA nodes',
	'taskset to one CPU of each node chooses 64');

restart_under($node, [$interleave], qw(numactl --cpunodebind=1));
is(sizing($node), '4|1|1|automatic: 4 CPUs on 1 NUMA node',
	'--cpunodebind to one node chooses 1');
is(policies($node), 'interleave:1', 'and keeps the pool there');

restart_under($node, [$interleave], qw(numactl --membind), '1,2');
spread_is($node, 'blocks', [1], '--membind is obeyed');

restart_under($node, [$interleave], qw(numactl --balancing --membind), '1,2');
spread_is($node, 'blocks', [1], 'also with --balancing');

restart_under($node, [$interleave], @DOCKER);
is(sizing($node), '8|2|64|automatic: 8 CPUs on 2 NUMA nodes',
	'nodes are counted where the NUMA calls are denied');

like(
	restart_under($node, [$interleave], qw(numactl --cpunodebind=0 --membind=1)),
	qr/could not interleave .*: no node has both CPUs and memory/,
	'a binding that leaves no node is blamed');

# Each transaction reads 40 blocks of a table that is twice the pool.
restart_under(
	$node,
	[
		$interleave,
		qw(shared_buffers=2503 max_connections=10 max_worker_processes=0
		  autovacuum_worker_slots=1 io_method=sync)
	]);
is(status($node, 'clocksweep_batch_size()'), 64, 'the limit is not capped');
$node->safe_psql(
	'postgres', q{
CREATE UNLOGGED TABLE wide (id int PRIMARY KEY, filler text) WITH (fillfactor = 10);
INSERT INTO wide SELECT generate_series(1, 5000), repeat('x', 500)});
my $before = status($node, 'complete_passes');
run_pgbench(
	$node, q{
\set id random(1, 4960)
SELECT max(filler) FROM wide WHERE id BETWEEN :id AND :id + 39;
}, qw(--client=8 --jobs=8 --transactions=150 --protocol=prepared));
wait_until_alone($node);

my ($passes, $ticks, $claims) = split /\|/,
  status($node, "complete_passes - $before, ticks, claims");
cmp_ok($passes, '>=', 10, "pgbench made $passes passes");
cmp_ok($ticks, '>', 4 * $claims, "$ticks ticks took $claims claims");
ticks_add_up($node, 'after pgbench on 8 CPUs');

# The same data directory, under an installation that differs in our library.
my $log = do
{
	local $ENV{PATH} = "$ENV{NO_LIBNUMA_PREFIX}/bin:$ENV{PATH}";
	restart_under($node, [ $interleave, $prefault ]);
};
is( sizing($node),
	'8|1|8|automatic: 8 CPUs, assuming 1 NUMA node (built without libnuma)',
	'one node is assumed without libnuma');
like(
	$log,
	qr/WARNING: .* could not interleave .*: built without libnuma/,
	'interleaving draws a warning');
cmp_ok(resident_mb($node), '>=', 156, 'and prefaulting works');

done_testing();
