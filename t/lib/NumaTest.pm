# Helpers for the tests of topology and placement, on the host and in guests.
package NumaTest;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use List::Util qw(sum0);
use PostgreSQL::Test::Utils;
use SweepTest;
use Test::More;

our @EXPORT = qw(
  numa_node restart_under sizing resident_mb policies
  pages_by_node spread_is libnuma_problem interleave_problem hiding @DOCKER
);

# For restart_under(): deny the NUMA calls, as Docker's default profile does.
our @DOCKER =
  map { ('t/lib/deny', $_, 'EPERM') } qw(get_mempolicy set_mempolicy mbind);

# A running node that sizes batches by itself.  Takes new_node()'s options.
sub numa_node
{
	my ($name, %options) = @_;
	my $node = new_node(
		$name, %options,
		conf => q{
clocksweep_batch.batch_size = 0
huge_pages = off
restart_after_crash = on
} . ($options{conf} // ''));

	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION clocksweep_batch');
	return $node;
}

# restart_under(NODE, [SETTING, ...], COMMAND...): restart with NAME=VALUE
# settings for this once, under a command like taskset.  Returns the new log.
sub restart_under
{
	my ($node, $settings, @wrapper) = @_;

	$node->stop;
	my $offset = -s $node->logfile;
	system_or_bail(
		@wrapper, $node->installed_command('pg_ctl'), 'start',
		'--pgdata' => $node->data_dir,
		'--log' => $node->logfile,
		map { ('--options' => "--$_") } @$settings);
	$node->_update_pid(1);
	return slurp_file($node->logfile, $offset);
}

sub sizing
{
	my ($node) = @_;

	return status($node,
		'cpus, numa_nodes, clocksweep_batch_size(), batch_size_reason');
}

# The shared memory that the postmaster has touched.  For huge pages, ask for
# the field HugetlbPages.
sub resident_mb
{
	my ($node, $field) = @_;
	my ($pid) = slurp_file($node->data_dir . '/postmaster.pid') =~ /^(\d+)/;

	$field //= 'RssShmem';
	slurp_file("/proc/$pid/status") =~ /^$field:\s*(\d+) kB/m
	  or die "the kernel does not report $field";
	return int($1 / 1024);
}

# The policies, other than the default, of a new backend's mappings.
sub policies
{
	my ($node) = @_;

	return $node->safe_psql(
		'postgres', q{
SELECT split_part(line, ' ', 2)
FROM string_to_table(pg_read_file('/proc/self/numa_maps'), E'\n') AS line
WHERE split_part(line, ' ', 2) NOT IN ('default', '')});
}

# A hash from NUMA node to its amount of 'blocks' or 'descriptors'.  Looking
# allocates whatever memory is still untouched.
sub pages_by_node
{
	my ($node, $what) = @_;
	my %queries = (
		blocks => q{
CREATE EXTENSION IF NOT EXISTS pg_buffercache;
SELECT coalesce(numa_node, -1), count(*) FROM pg_buffercache_numa GROUP BY 1},
		descriptors => q{
SELECT coalesce(numa_node, -1), size FROM pg_shmem_allocations_numa
WHERE name = 'Buffer Descriptors' AND size > 0});

	return { split /[|\n]/, $node->safe_psql('postgres', $queries{$what}) };
}

# Test that exactly the given NUMA nodes hold the blocks or descriptors, in
# equal shares give or take two percentage points.
sub spread_is
{
	my ($node, $what, $expected, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	my $pages = pages_by_node($node, $what);
	my @nodes = sort keys %$pages;
	my %percent =
	  map { $_ => 100 * $pages->{$_} / sum0(values %$pages) } @nodes;
	my $uneven = grep { abs($_ - 100 / @$expected) > 2 } values %percent;

	return ok(
		"@nodes" eq "@$expected" && !$uneven,
		"$name: $what are " . join ', ',
		map { sprintf '%.1f%% on node %d', $percent{$_}, $_ } @nodes);
}

# For restart_under(): a command under which a directory looks empty.
sub hiding
{
	my ($directory) = @_;

	return (
		qw(unshare --map-current-user --keep-caps --mount sh -c),
		'mount -t tmpfs tmpfs "$0" && exec "$@"', $directory);
}

# Why the extension cannot count this machine's nodes, if it cannot.
sub libnuma_problem
{
	return 'built without libnuma' if ($ENV{LIBNUMA} // '') eq 'no';
	return 'libnuma finds no nodes in /sys' unless -d '/sys/devices/system/node';
	return '';
}

# Likewise why it cannot interleave.
sub interleave_problem
{
	require 'syscall.ph';    ## no critic (RequireBarewordIncludes)

	return libnuma_problem()
	  || (syscall(SYS_get_mempolicy(), 0, 0, 0, 0, 0) < 0 ? "get_mempolicy() failed: $!" : '');
}

1;
