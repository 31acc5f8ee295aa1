# Pools of extreme and awkward sizes, side by side with a stock server.
use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use SweepAudit;
use SweepTest;
use Test::More;

# As few backends as will do, so that even 128 buffers leave room for batches.
# They share few locks then, too few by default to drop 100 partitions on 15.
my $conf = q{
max_connections = 5
superuser_reserved_connections = 0
max_worker_processes = 0
autovacuum_max_workers = 1
max_locks_per_transaction = 256
};
my $stock = new_node('stock', stock => 1, preload => '', conf => $conf);
my $ours = start_audited_node('ours',
	conf => $conf . 'clocksweep_batch.batch_size = 1024');

$stock->start;
$_->safe_psql('postgres', 'CREATE EXTENSION pg_buffercache') for $stock, $ours;

my $csv = PostgreSQL::Test::Utils::tempdir . '/rows.csv';
append_to_file($csv, join '', map { "$_," . 'x' x 200 . "\n" } 1 .. 5000);

# Each returns its result, and dies if the server raises an error.
my %workloads = (
	'concurrent COPY' => sub {
		my ($node) = @_;

		$node->safe_psql('postgres',
			'CREATE TABLE w (id int, filler text); CREATE INDEX ON w (id)');
		run_pgbench($node, "COPY w FROM '$csv' (FORMAT csv)",
			'--client=2', '--transactions=3');
		return $node->safe_psql('postgres', 'SELECT count(*), sum(id) FROM w');
	},
	'an SP-GiST build' => sub {
		my ($node) = @_;

		return $node->safe_psql(
			'postgres', q{
CREATE TABLE w AS SELECT point(i % 317, i / 317) AS p FROM generate_series(1, 50000) i;
CREATE INDEX ON w USING spgist (p);
SET enable_seqscan = off;
SELECT count(*) FROM w WHERE p <@ box '(10, 10), (109, 109)'});
	},
	'a table with many partitions' => sub {
		my ($node) = @_;

		return $node->safe_psql(
			'postgres', qq{
CREATE TABLE w (id int, filler text) PARTITION BY HASH (id);
SELECT format('CREATE TABLE w%s PARTITION OF w FOR VALUES WITH (MODULUS 100, REMAINDER %1\$s)', i)
FROM generate_series(0, 99) i \\gexec
INSERT INTO w SELECT i, 'x' FROM generate_series(1, 20000) i;
COPY w FROM '$csv' (FORMAT csv);
SELECT count(*), sum(id) FROM w});
	},);

# The workload's result, or undef if it ran out of buffers.
sub attempt
{
	my ($node, $workload) = @_;
	my $result = eval { $workloads{$workload}->($node) };

	die $@ if $@ && $@ !~ /no unpinned buffers available/;
	$node->safe_psql('postgres', 'DROP TABLE IF EXISTS w');
	return $result;
}

for my $buffers (16, 128, 1009, 20011)
{
	restart_with($_, "shared_buffers = $buffers") for $stock, $ours;
	is( $ours->safe_psql('postgres', 'SELECT clocksweep_batch_size() > 1'),
		$buffers > 16 ? 't' : 'f',
		"$buffers buffers: batches are used if they fit");

	for my $workload (sort keys %workloads)
	{
		my $expected = attempt($stock, $workload);

	  SKIP:
		{
			die "stock runs out of $buffers buffers" if !defined $expected && $buffers > 128;
			skip "$buffers buffers are too few for $workload on stock", 2
			  unless defined $expected;
			for my $probation ('off', 'on')
			{
				set_and_reload($ours, 'clocksweep_batch.probation', $probation);
				is(attempt($ours, $workload), $expected,
					"$buffers buffers, probation $probation: $workload works as on stock");
			}
		}
	}
	$ours->safe_psql('postgres', "SELECT probe_sweep(3 * $buffers)");
	stop_and_audit($ours, "with $buffers buffers");
}

# A table of more than a quarter of the pool is scanned through a ring.
my %cached;
for my $node ($stock, $ours)
{
	$node->restart;
	pgbench_init($node, 4);

	# From 19 on a first scan marks pages all-visible, and a ring gives up dirty ones.
	$node->safe_psql('postgres', 'SELECT FROM pgbench_accounts WHERE abalance <> 0');
	$node->restart;
	$cached{ $node->name } = $node->safe_psql(
		'postgres', q{
SELECT FROM pgbench_accounts WHERE abalance <> 0;
SELECT count(*) FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('pgbench_accounts')}
	);
}
cmp_ok($cached{stock}, '<', 1000, 'on stock, a scan of 6,558 pages leaves few');
is($cached{ours}, $cached{stock}, 'and just as many with batches');

# Real writes through the 200 buffers that are not pinned
my $pinner = $ours->background_psql('postgres');
$pinner->query_safe(
	'SELECT probe_pin_all(array(SELECT generate_series(100, 20011, 100)))');
for my $probation ('on', 'off')
{
	set_and_reload($ours, 'clocksweep_batch.probation', $probation);
	like(
		run_pgbench(
			$ours, 'SELECT probe_sweep(10)',
			'--builtin=tpcb-like', '--client=3', '--transactions=500'),
		qr{processed: 1500/1500},
		"pgbench runs with 99% of the pool pinned, and probation $probation");
}
$pinner->query_safe('SELECT probe_unpin_all()');
$pinner->quit;
stop_and_audit($ours, 'after that');

# So many slots that every few claims owe a look at one
restart_with($ours, "max_connections = 5000\nshared_buffers = 40009");
is($ours->safe_psql('postgres', 'SELECT clocksweep_batch_size()'),
	3, '5,000 connections cap the batches');
run_pgbench(
	$ours, 'SET clocksweep_batch.adaptive = off; SELECT probe_sweep(1)',
	'--connect', '--client=4', '--transactions=50');
wait_until_alone($ours);
is( $ours->safe_psql(
		'postgres', q{
SET clocksweep_batch.batch_size = 1;
SELECT probe_sweep(2 * 40009);
SELECT abandoned_buffers, adoptions > 0 FROM clocksweep_batch_status}),
	"0\n0|t",
	'and what their sessions leave is adopted');
stop_and_audit($ours, 'with 5,000 connections');

done_testing();
